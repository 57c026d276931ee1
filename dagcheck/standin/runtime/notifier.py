"""`BaseNotifier`: a callback with templated fields."""

from collections.abc import Mapping, Sequence
from typing import Any

from dagcheck.standin.definition.logs import LoggingMixin


class BaseNotifier(LoggingMixin):
    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()

    def notify(self, context: dict[str, Any]) -> None:
        raise NotImplementedError

    def render_template_fields(self, context: Mapping[str, Any], jinja_env: Any = None) -> None:
        renderer = context["dag"].dagcheck_renderer()
        renderer.render_fields(self, self.template_fields, context, self.template_ext, jinja_env)

    def __call__(self, context: dict[str, Any]) -> None:
        """Renders a copy, since in Airflow each task gets a notifier from its own parse of the file."""
        notifier = object.__new__(type(self))
        vars(notifier).update(vars(self))
        context = {**context, **{name: getattr(self, name) for name in self.template_fields}}
        notifier.render_template_fields(context)
        notifier.notify(context)
