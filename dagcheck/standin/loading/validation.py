"""What Airflow checks, and does, when it takes a finished DAG into its DagBag."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from dagcheck.model.cause import Cause
from dagcheck.sandbox import current
from dagcheck.standin import importing, versions
from dagcheck.standin.definition.assets import Asset
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.operator import BaseOperator, template_fields_of
from dagcheck.standin.definition.params import ParamsDict
from dagcheck.standin.definition.signatures import BASE_OPERATOR, parameters
from dagcheck.standin.definition.task_settings import as_list
from dagcheck.standin.exceptions import AirflowException, ParamValidationError, mistake

FAIL_FAST_RULES = ("all_success", "all_done_setup_success")
PEELS = 2  # Most tasks are defined in their order, and a second round takes a join that was defined early.


def accept(dag: DAG) -> list[DAG]:
    """Give the DAG and its SubDAGs, or nothing if a cluster policy skips it. Raise what Airflow raises."""
    dag.dagcheck_validate_schedule()
    _check_acyclic(dag)
    _check_params(dag)
    with current().only_searching():
        for task in dag.tasks:
            if task.downstream_task_ids and not dag.task_dict.keys() >= task.downstream_task_ids:
                raise _renamed(task)
            _check_trigger_rule(task)
            _check_template_fields(task)
            if task.outlets:
                _check_outlets(task)
            task.resolve_template_files()
    if not _apply_policies(dag):
        return []
    subdags: list[DAG] = [
        vars(task)["subdag"] for task in dag.tasks if isinstance(vars(task).get("subdag"), DAG)
    ]
    for subdag in subdags:
        vars(subdag).update(fileloc=dag.fileloc, parent_dag=dag, is_subdag=True)
    return [dag, *(member for subdag in subdags for member in accept(subdag))]


def _check_acyclic(dag: DAG) -> None:
    """Only what is left after peeling off the roots can hold a cycle, and that is nearly always nothing."""
    left = {task_id: task.upstream_task_ids for task_id, task in dag.task_dict.items()}
    for _ in range(PEELS):
        for task_id, parents in list(left.items()):
            if left.keys().isdisjoint(parents):
                del left[task_id]
    try:
        TopologicalSorter({task_id: sorted(parents) for task_id, parents in left.items()}).prepare()
    except CycleError as error:
        raise _cycle(dag, error.args[1][:-1]) from None


def _cycle(dag: DAG, members: list[str]) -> Exception:
    """Build the error, which starts at the cycle's earliest task and points at the edge that closed it."""
    start = members.index(next(task_id for task_id in dag.task_dict if task_id in members))
    path = [*members[start:], *members[: start + 1]]
    edges = set(pairwise(path))
    closing = next((edge for edge in reversed(dag.dagcheck_edges) if edge in edges), None)
    message = f"DAG {dag.dag_id!r} has a cycle: {' -> '.join(map(repr, path))}"
    if closing is None:
        return mistake(AirflowException(message), Cause.CYCLE)
    hint = f"remove one of these dependencies; this line adds {closing[0]!r} >> {closing[1]!r}"
    return mistake(AirflowException(message), Cause.CYCLE, hint, location=dag.dagcheck_edges[closing])


def _renamed(parent: BaseOperator) -> Exception:
    lost = min(parent.downstream_task_ids - parent.dag.task_dict.keys())
    error = AirflowException(f"task {parent.task_id!r} leads to {lost!r}, which its DAG does not have")
    hint = "a task's id cannot change once the task is made, also not in a copy of it"
    return mistake(error, Cause.INVALID_DEPENDENCY, hint, location=parent.dagcheck_origin.location)


def _check_params(dag: DAG) -> None:
    if not (isinstance(dag.params, ParamsDict) and dag.params):
        return
    airflow, is_scheduled = current().airflow, dag.timetable.can_be_scheduled
    if is_scheduled or versions.VALIDATES_UNSCHEDULED_PARAMS[airflow]:
        try:
            dag.params.validate()
        except ParamValidationError as error:
            reason = "has a schedule" if is_scheduled else f"is on Airflow {airflow}"
            message = f"DAG {dag.dag_id!r} {reason}, so each param needs a valid default: {error}"
            raise mistake(AirflowException(message), Cause.INVALID_ARGUMENT, subject="params") from None


def _check_trigger_rule(task: BaseOperator) -> None:
    rule = str.__str__(task.trigger_rule)
    if rule == "all_success":
        return
    group = task.task_group
    sources = group and group.expand_input and group.expand_input.sources
    if (task.dag.fail_fast or task.dag.fail_stop) and rule not in FAIL_FAST_RULES:
        problem = "its DAG stops at the first failure"
    elif not task.is_teardown and any(parent.is_setup for parent in task.upstream_list):
        problem = "it follows a setup task"
    elif rule == "always" and sources and versions.FORBIDS_MAPPING_BEFORE_SOURCES[current().airflow]:
        problem = "its group is mapped over a task's output"
    else:
        return
    error = ValueError(f"task {task.task_id!r} cannot have the trigger rule {rule!r}, since {problem}")
    where = task.dagcheck_origin.location
    raise mistake(
        error, Cause.INVALID_TRIGGER_RULE, "use 'all_success'", subject="trigger_rule", location=where
    )


def _check_template_fields(task: BaseOperator) -> None:
    """Airflow cannot serialise a DAG whose operator renders an argument of BaseOperator, except `email`."""
    cls = task.dagcheck_class
    if cls.dagcheck_is_airflows or not versions.FORBIDS_TEMPLATED_SETTINGS[current().airflow]:
        return
    # A provider's fields are merged from all its releases, so those that are inherited prove nothing.
    inherited = next(base for base in cls.__mro__ if vars(base).get("dagcheck_is_airflows")).template_fields
    for name in template_fields_of(task):
        if name in parameters(BASE_OPERATOR) and name != "email" and name not in inherited:
            message = f"{task.task_type} lists {name!r} in template_fields, which Airflow refuses"
            where = task.dagcheck_origin.location
            raise mistake(AirflowException(message), Cause.INVALID_ARGUMENT, location=where)


def _check_outlets(task: BaseOperator) -> None:
    """Airflow 3 makes an asset of any URI, but cannot store a DAG that updates one which is not ASCII."""
    for asset in as_list(task.outlets):
        if isinstance(asset, Asset) and not asset.uri.isascii():
            error = ValueError(f"the asset URI {asset.uri!r} may hold only ASCII characters")
            hint = "the name may hold any: give the asset an ASCII uri= beside it"
            raise mistake(error, Cause.INVALID_ARGUMENT, hint, location=task.dagcheck_origin.location)


def _apply_policies(dag: DAG) -> bool:
    policies = importing.cluster_policies()
    try:
        for name, subjects in ("dag_policy", [dag]), ("task_policy", dag.tasks):
            for subject in subjects if name in policies else ():
                policies[name](subject)
    except AirflowException as error:
        if type(error).__name__ == "AirflowClusterPolicySkipDag":
            return False
        raise mistake(error, Cause.CLUSTER_POLICY, location=dag.dagcheck_location) from None
    return True
