"""`diff`: what a change, or another Airflow version, does to behaviour."""

from dagcheck.project.diff.changes import Change, Kind
from dagcheck.project.diff.report import Diff, diff

__all__ = ["Change", "Diff", "Kind", "diff"]
