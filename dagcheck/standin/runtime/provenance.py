"""Decides whether a task or its templates can depend on a value that was made up during the load."""

import ast
import os
from typing import Any

from dagcheck.model.cause import Cause
from dagcheck.model.dag import Task
from dagcheck.model.location import Location
from dagcheck.model.unknown import Unknown
from dagcheck.sandbox import current
from dagcheck.source.body import text_of
from dagcheck.source.module import Source
from dagcheck.standin.definition.dag import DAG
from dagcheck.standin.definition.task_settings import SETTINGS
from dagcheck.standin.exceptions import NO_FAILURES, AirflowTaskTimeout
from dagcheck.standin.loading.bag import Bag, LoadedDag
from dagcheck.templates import problem_of
from dagcheck.templates.problems import NOT_FOUND, TemplateProblem
from dagcheck.unknowns.blame import Blame, is_certain_by_kind
from dagcheck.unknowns.errors import user_frames
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT, unknown_of, unknown_text


def supplier_of(error: BaseException, task: Task, loaded: LoadedDag) -> Unknown | None:
    """Find an unknown that may hold an argument which the call of the task's function lacks."""
    if vars(error).get("dagcheck_cause") != Cause.CALL_MISMATCH:
        return None
    given = [task.arguments.get(name) or [] for name in ("op_args", "op_kwargs")]
    # An XCom may stand for all the arguments, and an item or a key for any number of them.
    is_open = any(not isinstance(each, list | dict) or UNKNOWN_TEXT.search(str(list(each))) for each in given)
    unknowns = [*loaded.bag.unknowns, *current().journal.unknowns.values()] if is_open else []
    return unknowns[-1] if unknowns else loaded.bag.spread_into(task.location, SETTINGS)


def open_keywords(task: Any, bag: Bag) -> Unknown | None:
    """Find an unknown that may give the rendered task's function any keyword."""
    origin = task.dagcheck_origin
    given = (origin.arguments.get("op_kwargs"), vars(task).get("op_kwargs"))
    return _in_keys(*given) or bag.spread_into(origin.location, SETTINGS)


def open_defaults(dag: DAG, bag: Bag) -> Unknown | None:
    """Find an unknown that may give the DAG's `default_args` any key."""
    given = dag.dagcheck_arguments
    others = given.keys() - {"default_args"}
    return _in_keys(given.get("default_args")) or bag.spread_into(dag.dagcheck_location, others)


def _in_keys(*mappings: object) -> Unknown | None:
    """Find an unknown that stands for one of the mappings, or for a key of one."""
    keys = (key for each in mappings if type(each) is dict for key in each)
    return next(filter(None, map(unknown_of, (*mappings, *keys))), None)


def inherit_marks(task: Task, rendered: dict[str, Any], bag: Bag) -> None:
    """Mark the attempt with the values that were made up while the file loaded, if it can depend on them."""
    if not bag.made_up_values:
        return
    seen = _shown_in([rendered, task.arguments.get("conn_id")], bag.made_up_values)
    if not seen and bag.influences(task.location, SETTINGS):
        seen = bag.made_up_values
    current().inherit(seen)
    current().journal.follow(bag.journal if seen else None)


def inherit_on_failure(error: BaseException, task: Task, loaded: LoadedDag) -> None:
    """Mark what only a failure makes relevant: fields that were never rendered, and the task's settings."""
    bag = loaded.bag
    is_failure = isinstance(error, Exception | AirflowTaskTimeout) and not isinstance(error, NO_FAILURES)
    if not (is_failure and bag.journal.unknowns):
        return
    if problem := problem_of(error):
        current().inherit(_made_up_in_field(problem, user_frames(error)[-1:], task, bag))
    elif vars(error).get("dagcheck_cause") == Cause.BRANCH_TARGET:
        if _may_be_defined_on_another_side(vars(error).get("dagcheck_subject"), loaded):
            current().inherit(bag.made_up_values)
    elif isinstance(error, AirflowTaskTimeout):
        if bag.influence.reaches(task.location, task.arguments.keys() - {"execution_timeout"}):
            current().inherit(bag.made_up_values)
    else:
        given = [*loaded.model.arguments.items(), *task.arguments.items(), ("task_id", task.task_id)]
        sources = (Source.of(frame.file) for frame in user_frames(error)[-1:])
        read = {*task.template_fields, *(node.attr for each in sources for node in each.all(ast.Attribute))}
        current().inherit(_shown_in([value for name, value in given if name in read], bag.unknowns))
        if defaults := open_defaults(loaded.dag, bag):
            current().inherit([defaults])


def with_condition_of_load(verdict: Blame, error: BaseException, bag: Bag) -> Blame:
    """No search follows what the load made up into a callback, so a line that it reaches gets a warning."""
    is_open = verdict == Blame() and bag.journal.has_placeholder and bag.made_up_values
    if is_open and not is_certain_by_kind(error) and any(map(bag.influence.reaches, user_frames(error)[-1:])):
        return Blame(condition=f"the {bag.made_up_values[-1]}, which is made up")
    return verdict


def _made_up_in_field(
    problem: TemplateProblem, macros: list[Location], task: Task, bag: Bag
) -> list[Unknown]:
    others = {*task.arguments, *SETTINGS} - {problem.field or "", "params"}
    is_reached = bag.influence.reaches(task.location, others) or any(map(bag.influence.reaches, macros))
    if problem.cause == NOT_FOUND:
        name = str(problem.name)
        if " " in name or os.path.isabs(name):
            return []  # It is a command, and no value makes it the name of a template.
        is_built = name not in Source.of(task.location.file).strings
        is_reached = is_reached and is_built and bag.journal.has_placeholder
    return _shown_in(problem.text, bag.unknowns) or (bag.made_up_values if is_reached else [])


def _may_be_defined_on_another_side(task_id: object, loaded: LoadedDag) -> bool:
    keywords = (each for file in loaded.bag.sources for each in Source.of(file).all(ast.keyword))
    written = {text_of(each.value) for each in keywords if each.arg == "task_id"}
    return not loaded.model.certain and task_id is not None and task_id in written


def _shown_in(value: object, unknowns: list[Unknown]) -> list[Unknown]:
    shown = {match[0] for match in UNKNOWN_TEXT.finditer(str(value))}
    return [unknown for unknown in unknowns if unknown_text(unknown) in shown]


def has_known_params(context: dict[str, Any]) -> bool:
    """Say whether no unknown can have added a key to the task's `params`, or changed one."""
    ti = context["ti"]
    task, bag = ti.task, ti.dagcheck_run.loaded.bag
    if type(context["params"]) is not dict:
        return False
    places = (
        (task.dag.dagcheck_location, task.dag.dagcheck_arguments),
        (task.dagcheck_origin.location, task.dagcheck_origin.arguments),
    )
    if open_defaults(task.dag, bag) or _in_keys(task.dag.default_args.get("params")):
        return False
    return not bag.made_up_values or not any(
        bag.influence.reaches(place, given.keys() - {"params"})
        for place, given in places
        if "params" in given
    )
