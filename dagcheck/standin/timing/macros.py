"""`airflow.macros`, as DAG files import it."""

from datetime import datetime, timedelta

from dagcheck.templates.macros import datetime_diff_for_humans, ds_add, ds_format, ds_format_locale

__all__ = ["datetime", "datetime_diff_for_humans", "ds_add", "ds_format", "ds_format_locale", "timedelta"]
