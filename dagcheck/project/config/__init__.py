"""Everything that reads what users write: settings, layout, worlds, scenarios and dates."""

from dagcheck.project.config.configuration import Configuration, configure, is_scenario_file
from dagcheck.project.config.dates import parse_day, parse_period, parse_when
from dagcheck.project.config.days import holidays_in
from dagcheck.project.config.scenarios import read_scenarios
from dagcheck.project.config.settings import Options
from dagcheck.project.config.starter import initialise

__all__ = [
    "Configuration",
    "Options",
    "configure",
    "holidays_in",
    "initialise",
    "is_scenario_file",
    "parse_day",
    "parse_period",
    "parse_when",
    "read_scenarios",
]
