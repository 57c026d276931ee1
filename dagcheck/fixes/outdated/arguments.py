"""Arguments of DAGs, operators and hooks that were renamed, removed, or take other values now."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache, partial

from dagcheck.catalog import Catalog, ClassFacts
from dagcheck.fixes.editor import CannotEdit, Editor
from dagcheck.fixes.outdated.codebase import Argument, Callee
from dagcheck.fixes.outdated.report import Consequence, Outdated, outdated
from dagcheck.fixes.outdated.successors import as_asset, earlier_classes, succession_of
from dagcheck.fixes.outdated.target import Target
from dagcheck.model.fix import Edit
from dagcheck.model.versions import BASE_OPERATOR_PATH, DAG_PATH, ByVersion
from dagcheck.source.body import last_name, text_of
from dagcheck.source.module import Source

DROP = ""  # the successor of an argument that can simply go
# The renames that no deprecation warning in the catalog names.
SUCCESSORS = {
    **dict.fromkeys(("provide_context", "default_view", "orientation", "full_filepath"), DROP),
    **dict.fromkeys(("bigquery_conn_id", "google_cloud_storage_conn_id", "datastore_conn_id"), "gcp_conn_id"),
    **dict.fromkeys(("schedule_interval", "timetable"), "schedule"),
    **dict.fromkeys(("use_task_execution_day", "use_task_execution_date"), "use_task_logical_date"),
    "execution_date": "logical_date",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
    "task_concurrency": "max_active_tis_per_dag",
    "xcom_push": "do_xcom_push",
    "resources": "container_resources",
    "use_dill": "serializer",
    "is_delete_operator_pod": "on_finish_action",
}
# The warnings of these name another argument, which does not take the same values.
NO_PLAIN_RENAME = frozenset(
    {
        *("delegate_to", "delimiter", "hook_params", "wait_for_completion", "wait_policy"),
        *("waiter_countdown", "reattach_on_restart", "resume_glue_job_on_retry"),
    }
)
# What true and false became, by the argument's new name.
FLAGS = {
    "on_finish_action": ("delete_pod", "keep_pod"),
    "if_exists": ("ignore", "fail"),
    "serializer": ("dill", "pickle"),
    "auto_remove": ("success", "never"),
}
TRIGGER_RULES = {"none_failed_or_skipped": "none_failed_min_one_success", "dummy": "always"}
# Airflow 1.10 let any operator be given these, and later releases of the pod operator ignore the last.
NEVER_NEEDED = frozenset({"provide_context", "xcom_push", "is_delete_operator_pod"})
# The weekday operators had this, and it is easily given to the one that had `use_task_execution_date`.
MISTAKEN = "use_task_execution_day"
# The provider refuses it from its release 5, which Airflow 2.5 was the first to come with.
PODS_TAKE_RESOURCES = ByVersion({"1.10": True, "2.5": False})
RESOURCE_KEYS = {
    "request_memory": ("requests", "memory"),
    "request_cpu": ("requests", "cpu"),
    "limit_memory": ("limits", "memory"),
    "limit_cpu": ("limits", "cpu"),
    "limit_gpu": ("limits", "nvidia.com/gpu"),
}
DECORATED = {"virtualenv": "PythonVirtualenvOperator", "external_python": "ExternalPythonOperator"}
SLA_ADVICE = "remove it, and from Airflow 3.1 on give the DAG a deadline=DeadlineAlert(...) instead"


def outdated_arguments(target: Target, source: Source) -> Iterator[Outdated]:
    for call in source.all(ast.Call):
        if (call.keywords or call.args) and (callee := target.code.callee(source, call)):
            yield from _of_positions(target, source, call, callee.path) if callee.is_direct else ()
            yield from _of_app_builder(target, source, call, callee.path) if callee.is_direct else ()
            yield from _of_call(target, source, call, callee)
            yield from _of_new_requirements(target, source, call, callee.path) if callee.is_direct else ()
    for keyword in source.all(ast.keyword):
        if keyword.arg == "default_args":
            yield from _of_default_args(target, target.code.entries(source, keyword.value)[0])


def successor_of_argument(old: ClassFacts, new: ClassFacts, name: str) -> str | None:
    """The argument of the new class that takes this one's place, or `DROP`. None if there is none."""
    deprecation = old.parameters[name].deprecation if name in old.parameters else None
    warned_of = deprecation.replacement if deprecation and name not in NO_PLAIN_RENAME else None
    candidates = (SUCCESSORS.get(name), warned_of, as_asset(name))
    return next(
        (each for each in candidates if each == DROP or (each != name and each in new.parameters)), None
    )


def is_dag(catalog: Catalog, path: str) -> bool:
    """Whether it is the class `DAG` or the decorator `dag`."""
    facts = classes_of(catalog, path)
    return facts is not None and facts[0] == catalog.find_class(DAG_PATH[catalog.airflow])


@cache
def classes_of(catalog: Catalog, path: str) -> tuple[ClassFacts, list[ClassFacts]] | None:
    """The class whose constructor gets a call's keywords, and what it was in earlier versions."""
    match path.split(".")[1:]:
        case ["decorators" | "sdk", "dag"] | ["models", "dag", "dag"]:
            path = DAG_PATH[catalog.airflow]
        case ["decorators" | "sdk", "task", *kind]:
            homes = catalog.homes(DECORATED.get("".join(kind), ""), "apache-airflow-providers-standard")
            path = next(iter(homes), BASE_OPERATOR_PATH[catalog.airflow])
    succession = succession_of(catalog, path)
    new = catalog.find_class(path)
    # A class that has only moved is looked up in its new place.
    if (
        succession
        and succession.successor
        and (new is None or succession.successor.endswith(path[path.rindex(".") :]))
    ):
        new = catalog.find_class(succession.successor)
    if new is None:
        return None
    paths = dict.fromkeys([path, new.path])
    return new, [facts for each in paths for _, facts in earlier_classes(catalog, each)]


def _of_call(target: Target, source: Source, call: ast.Call, callee: Callee) -> Iterator[Outdated]:
    if not (classes := classes_of(target.catalog, callee.path)):
        return
    new, earlier = classes
    arguments = [each for each in target.code.arguments(source, call)[0] if each.name not in callee.own]
    names = {each.name for each in arguments}
    owner = callee.path.rpartition(".")[2]
    is_replaced = not target.catalog.route(callee.path) and not new.path.endswith(owner)
    for argument in arguments:
        yield from _of_value(target, new, argument)
        if argument.name == "resources" and PODS_TAKE_RESOURCES[target.airflow]:
            continue
        old = next((facts for facts in earlier if argument.name in facts.parameters), None)
        successor = successor_of_argument(old or new, new, argument.name)
        effect = _effect(new, argument, successor, was_known=old is not None)
        if effect and not (is_replaced and successor is None):
            is_needless = successor in names and _is_none(argument)
            yield _report(target, argument, owner, effect, DROP if is_needless else successor)


def _of_positions(target: Target, source: Source, call: ast.Call, path: str) -> Iterator[Outdated]:
    """Airflow 3 takes only the first argument of a DAG by position, and an asset's second is its URI."""
    classes, later = classes_of(target.catalog, path), call.args[1:]
    if not classes or not later or any(isinstance(each, ast.Starred) for each in call.args):
        return
    is_extra = classes[0].path.endswith(".Asset") and _is_dict(source.resolved(later[0]))
    if target.airflow.major >= 3 and len(later) == 1 and (is_extra or is_dag(target.catalog, path)):
        name, editor = "extra" if is_extra else "description", target.code.editor(source)
        message = f"Airflow {target.airflow} takes {name} only by keyword"
        edits = partial(editor.wrap, later[0], f"{name}=", "")
        yield outdated(
            source, later[0], Consequence.FAILS, "invalid-argument", message, f"write {name}=", edits
        )


def _of_app_builder(target: Target, source: Source, call: ast.Call, path: str) -> Iterator[Outdated]:
    """Airflow 3 passes a positional argument on to `LoggingMixin`, so the manager gets no app builder."""
    given = call.args[0] if call.args and path.endswith(".FabAuthManager") else None
    if given and target.airflow.major >= 3 and not isinstance(given, ast.Constant | ast.Starred):
        message = f"the argument 'appbuilder' of FabAuthManager is ignored by Airflow {target.airflow}"
        hint = "set the attribute appbuilder instead"
        yield outdated(source, given, Consequence.DIFFERS, "ineffective-setting", message, hint)


def _is_dict(node: ast.expr) -> bool:
    return isinstance(node, ast.Dict | ast.DictComp) or (
        isinstance(node, ast.Call) and last_name(node.func) == "dict"
    )


def _of_new_requirements(target: Target, source: Source, call: ast.Call, path: str) -> Iterator[Outdated]:
    """Find a hook's arguments that have become required. An operator may get those from `default_args`."""
    classes, (arguments, open_spreads) = classes_of(target.catalog, path), target.code.arguments(source, call)
    if not classes or call.args or open_spreads or "task_id" in classes[0].parameters:
        return
    new, earlier = classes
    given = {each.name for each in arguments}
    given.update(filter(None, [successor_of_argument(old, new, name) for old in earlier for name in given]))
    for name, facts in new.parameters.items():
        was_optional = any(name in old.parameters and not old.parameters[name].required for old in earlier)
        if facts.required and was_optional and name not in given:
            message = f"{path.rpartition('.')[2]} needs the argument {name!r} in Airflow {target.airflow}"
            yield outdated(source, call, Consequence.FAILS, "missing-argument", message, f"pass {name}=")


def _effect(
    new: ClassFacts, argument: Argument, successor: str | None, was_known: bool
) -> Consequence | None:
    name, facts = argument.name, new.parameters.get(argument.name)
    if facts is None:
        is_operator = "task_id" in new.parameters
        takes_any = not is_operator and new.constructor is not None and new.constructor.takes_keywords
        is_gone = was_known or (name in (*NEVER_NEEDED, MISTAKEN) and is_operator)
        return None if not is_gone else Consequence.DIFFERS if takes_any else Consequence.FAILS
    if name == "resources":  # Every operator has one, but the pod operator's was for its container.
        return Consequence.FAILS if successor else None
    return Consequence.WARNS if successor is not None and (facts.deprecation or name in SUCCESSORS) else None


def _report(
    target: Target, argument: Argument, owner: str, effect: Consequence, successor: str | None
) -> Outdated:
    name, editor = argument.name, target.code.editor(argument.source)
    message = f"the argument {name!r} of {owner} {effect.value} Airflow {target.airflow}"
    rule = "unknown-argument" if effect is Consequence.FAILS else None
    report = partial(outdated, argument.source, argument.key, effect, rule, message)
    if successor == DROP or (successor is None and _is_none(argument)):
        return report("remove it", lambda: [_removed(editor, argument)])
    if successor is None:
        return report("remove it, and see the provider's changelog for what replaces it")
    # On Airflow 3 the same cron expression fires at other times, which only `upgrade` makes up for.
    is_safe = name != "schedule_interval" or effect is Consequence.WARNS or _is_none(argument)
    hint = f"use {successor!r}" + ("" if is_safe else "; `dagcheck upgrade` also keeps the data intervals")
    return report(hint, lambda: _renamed(editor, argument, successor), is_safe=is_safe)


def _is_none(argument: Argument) -> bool:
    return isinstance(argument.value, ast.Constant) and argument.value.value is None


def _removed(editor: Editor, argument: Argument) -> Edit:
    return editor.remove_item(
        argument.key, argument.key if isinstance(argument.key, ast.keyword) else argument.value
    )


def _renamed(editor: Editor, argument: Argument, successor: str) -> Iterator[Edit]:
    if not isinstance(argument.key, ast.keyword) and _is_read_by_key(argument):
        raise CannotEdit(f"use {successor!r}, also where the dict is read by this key")
    yield editor.rename(argument.key, successor)
    mapping = argument.source.resolved(argument.value)
    if successor in FLAGS:
        yield from _as_word(editor, argument.value, *FLAGS[successor])
    elif successor == "container_resources" and isinstance(mapping, ast.Dict):
        yield from _as_requirements(editor, mapping)


def _is_read_by_key(argument: Argument) -> bool:
    source = argument.source
    uses = (source.parent(each) for each in source.all(ast.Constant) if each.value == argument.name)
    return any(isinstance(use, ast.Subscript | ast.Call) for use in uses)


def _as_word(editor: Editor, flag: ast.expr, if_true: str, if_false: str) -> list[Edit]:
    yes, no = editor.quoted(if_true, flag), editor.quoted(if_false, flag)
    if isinstance(flag, ast.Constant):
        return [editor.replace(flag, yes if flag.value else no)]
    return [editor.replace(flag, f"{yes} if {editor.operand(flag)} else {no}")]


def _as_requirements(editor: Editor, mapping: ast.Dict) -> Iterator[Edit]:
    """The pod operator took a flat dict, and now takes Kubernetes's own object."""
    groups: dict[str, list[str]] = {}
    for key, value in zip(mapping.keys, mapping.values, strict=True):
        if (name := text_of(key) or "") in ("requests", "limits"):
            groups[name] = [f"**{editor.operand(value)}"]
        elif name in RESOURCE_KEYS:
            group, resource = RESOURCE_KEYS[name]
            groups.setdefault(group, []).append(
                f"{editor.quoted(resource, mapping)}: {editor.text_of(value)}"
            )
        else:
            raise CannotEdit("pass container_resources=V1ResourceRequirements(requests=..., limits=...)")
    name, edits = editor.imported("kubernetes.client.V1ResourceRequirements", mapping)
    keywords = ", ".join(f"{group}={{{', '.join(entries)}}}" for group, entries in groups.items())
    yield from [*edits, editor.replace(mapping, f"{name}({keywords})")]


def _of_value(target: Target, owner: ClassFacts, argument: Argument) -> Iterator[Outdated]:
    """An argument that is still there, but no longer takes this value or no longer acts on it."""
    source, name = argument.source, argument.name
    home, value = target.code.value(source, argument.value)
    editor, is_3 = target.code.editor(source), target.airflow.major >= 3
    old_rule, is_flag = text_of(value) or "", isinstance(getattr(value, "value", None), bool)
    if name == "trigger_rule" and old_rule in TRIGGER_RULES and target.airflow >= (2, 2):
        new_rule = TRIGGER_RULES[old_rule]
        effect = Consequence.FAILS if is_3 else Consequence.WARNS
        message = f"the trigger rule {old_rule!r} {effect.value} Airflow {target.airflow}"
        edit = partial(target.code.editor(home).rename, value, new_rule)
        yield outdated(
            home, value, effect, "invalid-trigger-rule", message, f"use {new_rule!r}", lambda: [edit()]
        )
    elif name == "auto_remove" and is_flag and _takes_words(owner, name):
        message = "auto_remove takes a word now, and no longer true or false"
        hint = "pass 'success' or 'never'"
        edits = partial(_as_word, editor, argument.value, *FLAGS[name])
        effect = Consequence.FAILS if target.before else Consequence.WARNS
        yield outdated(source, argument.key, effect, "invalid-argument", message, hint, edits)
    elif name in ("sla", "sla_miss_callback") and is_3 and not _is_none(argument):
        message = f"Airflow {target.airflow} has no SLAs, and ignores {name}"
        yield outdated(source, argument.key, Consequence.DIFFERS, "ineffective-setting", message, SLA_ADVICE)


def _takes_words(owner: ClassFacts, name: str) -> bool:
    return name in owner.parameters and isinstance(owner.parameters[name].default, str)


def _of_default_args(target: Target, entries: list[Argument]) -> Iterator[Outdated]:
    """An operator ignores the keys that it does not know, so these stop working with no error."""
    base = target.catalog.find_class(BASE_OPERATOR_PATH[target.airflow])
    if base is None:
        return
    names = {entry.name for entry in entries}
    for entry in entries:
        yield from _of_value(target, base, entry)
        successor = SUCCESSORS.get(entry.name)
        is_lost = entry.name in ("task_concurrency", "is_delete_operator_pod") and target.airflow.major >= 3
        if is_lost and successor not in names:
            yield _report(target, entry, "default_args", Consequence.DIFFERS, successor)
        elif entry.name == "provide_context" and target.before:
            yield _report(target, entry, "default_args", Consequence.WARNS, DROP)
