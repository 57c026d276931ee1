"""Checks the arguments of the hand-written classes against the catalog's facts for the version."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from inspect import Parameter, Signature
from typing import Any

from dagcheck.catalog import Catalog, ClassFacts
from dagcheck.fakes.placeholder import unknown_of
from dagcheck.fakes.sandbox import current
from dagcheck.model.spelling import nearest
from dagcheck.model.versions import SUPPORTED
from dagcheck.standin.exceptions import AirflowException, mistake
from dagcheck.standin.importing import catalog

Init = Callable[..., None]

MAX_ID_LENGTH = 250

# What to write instead of an argument that Airflow dropped or renamed.
SUCCESSORS = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "task_concurrency": "max_active_tis_per_dag",
    "fail_stop": "fail_fast",
    "xcom_push": "do_xcom_push",
}


def parameters(path: str) -> Mapping[str, Any]:
    return _parameters(catalog(), path)


@cache
def _parameters(source: Catalog, path: str) -> Mapping[str, Any]:
    facts = source.find(path)
    return facts.parameters if isinstance(facts, ClassFacts) else {}


def with_catalog_signature(path: str) -> Callable[[Init], Init]:
    """Declare that a constructor takes what the class at `path` takes. A worker serves one version."""

    def declare(init: Init) -> Init:
        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=Parameter.empty if facts.required else None)
            for name, facts in parameters(path).items()
        ]
        init.__dict__["__signature__"] = Signature(
            [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords, Parameter("kwargs", Parameter.VAR_KEYWORD)]
        )
        return init

    return declare


def reject_unknown(path: str, given: Iterable[str]) -> None:
    accepted = parameters(path)
    for name in given:
        if name not in accepted:
            raise unknown_argument(path.rpartition(".")[2], name, accepted, path)
        if name in SUCCESSORS and SUCCESSORS[name] in accepted:
            owner = path.rpartition(".")[2]
            current().observe("deprecated", f"{owner}({name}=)", f"use {SUCCESSORS[name]}=")


def unknown_argument(owner: str, name: str, accepted: Iterable[str], path: str) -> Exception:
    """The error for a keyword that `owner` does not take. `path` is where other versions may have it."""
    airflow = current().airflow
    message = f"{owner} has no argument {name!r}"
    having = [version for version in SUPPORTED if name in _parameters(Catalog(version, {}), path)]
    if having or name == "provide_context":
        message += f" in Airflow {airflow}"
    if having and having[0] > airflow:
        former = [old for old, new in SUCCESSORS.items() if new == name and old in accepted]
        hint = f"it was added in {having[0]}" + "".join(f"; use {old!r}" for old in former[:1])
    elif SUCCESSORS.get(name) in accepted:
        hint = f"use {SUCCESSORS[name]!r}"
    elif near := [] if having else nearest(name, accepted):
        message, hint = f"{message}; did you mean {near[0]!r}?", f"write {near[0]}="
    else:
        hint = "remove it"
    return mistake(TypeError(message), "unknown-argument", hint, subject=name)


def validate_id(value: Any, what: str, dots: bool = True) -> str:
    if unknown := unknown_of(value):
        current().observe("shaped-by-unknown", unknown.name)
        return f"{value}"
    allowed = "letters, digits, dashes, dots and underscores" if dots else "letters, digits, dashes and underscores"
    if not isinstance(value, str):
        problem = f"must be text, not {type(value).__name__}"
    elif len(value) > MAX_ID_LENGTH:
        problem = f"is longer than {MAX_ID_LENGTH} characters"
    elif not re.match(r"[\w.-]+$" if dots else r"[\w-]+$", value):
        problem = f"may hold only {allowed}"
    else:
        return value
    hint = "ids are fixed when the file is parsed, so they cannot be templates" if "{{" in str(value) else None
    raise mistake(AirflowException(f"{what} {value!r} {problem}"), "invalid-id", hint)


def check_types(owner: str, values: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    for name, value in values.items():
        kind = expected.get(name)
        if kind and value is not None and not isinstance(value, kind) and not unknown_of(value):
            wanted = (kind if isinstance(kind, tuple) else (kind,))[0].__name__
            message = f"{name} of {owner} must be of type {wanted}, not {type(value).__name__} ({value!r:.60})"
            hint = "a stray comma makes a tuple" if isinstance(value, tuple) and len(value) == 1 else None
            raise mistake(TypeError(message), "invalid-argument", hint, subject=name)
