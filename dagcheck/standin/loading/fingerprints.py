"""Takes a fingerprint of each argument and attribute of a file's DAGs and tasks, for `diff`."""

from __future__ import annotations

import inspect
import os
from collections.abc import Mapping
from typing import Any

from dagcheck.model.fingerprint import Bearing, DagFingerprints, Fingerprint
from dagcheck.model.jobs import TakeFingerprints
from dagcheck.model.location import Location
from dagcheck.sandbox import Journal, current
from dagcheck.standin import importing
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.defaults import accepted_by
from dagcheck.standin.definition.operator import BaseOperator, template_fields_of
from dagcheck.standin.definition.signatures import parameters
from dagcheck.standin.definition.task_settings import TaskSettings
from dagcheck.standin.loading.bag import Bag
from dagcheck.standin.loading.reachable import Reachable
from dagcheck.standin.supervisor import Supervisor

# These do not bear on behaviour, or they are compared as a part of the graph or of the schedule.
LEFT_OUT = frozenset(
    {
        *("dag", "dag_id", "task_id", "task_group", "default_args", "upstream_task_ids"),
        *("downstream_task_ids", "schedule", "schedule_interval", "timetable", "provide_context"),
        *("description", "doc", "doc_md", "doc_rst", "doc_json", "doc_yaml", "tags", "default_view"),
        *("dag_display_name", "task_display_name", "orientation", "owner_links", "ui_color", "ui_fgcolor"),
    }
)
INPUTS = frozenset(
    {
        *("params", "python_callable", "multiple_outputs", "operator class"),
        *("template_searchpath", "user_defined_macros", "user_defined_filters"),
    }
)
# The stand-in keeps these on a task for its own use.
INTERNAL = ("dagcheck_", "_dag", "_log", "partial_kwargs", "expand_input", "operator_class")


def fingerprints(
    bag: Bag, supervisor: Supervisor, job: TakeFingerprints, environment: Mapping[str, str]
) -> dict[str, DagFingerprints]:
    """`environment` has the variables as they were before the file was loaded.

    The result is empty if a module that a task would import hangs or crashes.
    """
    current().journal = Journal()
    if supervisor.begin("importing what the tasks import", Location(bag.file)):
        return {}
    # The name of a DAG file's module is made from its path.
    reachable = Reachable(job.edited, [*job.roots, *(module.__name__ for module in bag.modules[:1])])
    set_by_file = os.environ.copy().items() - {**environment, **job.world.env}.items()
    with supervisor.captured():
        # A plugin's module has no file, so only its members lead to the user's code.
        macros = {
            name: vars(m) if inspect.ismodule(m) else m for name, m in importing.plugin_macros().items()
        }
        shared = {"environment": dict(sorted(set_by_file)), "plugin macros": macros}
        return {
            dag_id: DagFingerprints(
                _of_dag(loaded.dag, shared, reachable),
                {task.task_id: _of_task(task, reachable) for task in loaded.dag.tasks},
                [task.task_id for task in loaded.dag.tasks if task.dagcheck_opaque],
            )
            for dag_id, loaded in bag.dags.items()
        }


def _of_dag(dag: DAG, shared: Mapping[str, Any], reachable: Reachable) -> dict[str, Fingerprint]:
    settable = parameters("DAG").keys() | dag.dagcheck_arguments.keys()
    values = {**dag.dagcheck_arguments, **{name: v for name, v in vars(dag).items() if name in settable}}
    del values["params"]  # Each task has them.
    inputs = {
        f"expand of {name}": g.expand_input.value for name, g in dag.task_group_dict.items() if g.expand_input
    }
    if reachable.is_users(type(dag.timetable)):
        inputs["custom timetable"] = dag.timetable
    return _fingerprints_of(values | inputs | dict(shared), DAG, INPUTS.union(inputs, shared), reachable)


def _of_task(task: BaseOperator, reachable: Reachable) -> dict[str, Fingerprint]:
    """Attributes go on top of arguments, since a subclass, a policy or a later line may have set them."""
    cls: type = task.dagcheck_class
    given, fields = task.dagcheck_origin.arguments, template_fields_of(task)
    known = accepted_by(cls).union(given, fields)
    attributes = {name: value for name, value in vars(task).items() if not name.startswith(INTERNAL)}
    values = given | {name: value for name, value in attributes.items() if name in known}
    if task.expand_input:
        values["expand"] = task.expand_input.value
    if reachable.is_users(cls):
        own = {name: attributes[name] for name in sorted(attributes.keys() - known - LEFT_OUT)}
        values["operator class"] = [cls, own]
    return _fingerprints_of(values, TaskSettings, INPUTS.union(fields), reachable)


def _fingerprints_of(
    values: Mapping[str, Any], defaults: type, inputs: frozenset[str], reachable: Reachable
) -> dict[str, Fingerprint]:
    """A value that is empty or the default is left out, so that spelling it out is no change."""
    found = {}
    for name, value in values.items():
        if name in LEFT_OUT or value is None:
            continue
        fingerprint = reachable.fingerprint(value, Bearing.INPUT if name in inputs else Bearing.SETTING)
        default = vars(defaults).get(name)
        if fingerprint.value not in ([], {}) and not (type(value) is type(default) and value == default):
            found[name] = fingerprint
    return found
