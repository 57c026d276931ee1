"""The `log` attribute of operators, hooks and DAGs."""

import logging
from typing import Any


class LoggingMixin:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Subclasses pass a context or a logger's name, and neither matters here."""

    @classmethod
    def logger(cls) -> logging.Logger:
        return logging.getLogger(f"airflow.task.{cls.__name__}")

    @property
    def log(self) -> logging.Logger:
        return self.logger()
