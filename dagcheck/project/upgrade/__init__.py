"""`upgrade`: rewrites a project for a later Airflow, and compares the result with what it was."""

from dagcheck.project.upgrade.problems import Problem
from dagcheck.project.upgrade.report import Upgrade, upgrade
from dagcheck.project.upgrade.verdicts import Status, Verdict
from dagcheck.project.upgrade.writing import write

__all__ = ["Problem", "Status", "Upgrade", "Verdict", "upgrade", "write"]
