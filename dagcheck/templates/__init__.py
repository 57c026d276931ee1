"""Airflow's Jinja: the environment, the context, the macros and the filters of each version."""

from dagcheck.templates.context import PreviousSuccess, RunContext, build_context, run_context, written_dates
from dagcheck.templates.keys import context_keys, why_missing
from dagcheck.templates.options import TemplateOptions
from dagcheck.templates.pendulums import airflow_date
from dagcheck.templates.problems import TemplateProblem, problem_of
from dagcheck.templates.renderer import LiteralValue, Renderer

__all__ = [
    "LiteralValue",
    "PreviousSuccess",
    "Renderer",
    "RunContext",
    "TemplateOptions",
    "TemplateProblem",
    "airflow_date",
    "build_context",
    "context_keys",
    "problem_of",
    "run_context",
    "why_missing",
    "written_dates",
]
