"""`params`: values with a JSON Schema that a run's `conf` may override."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from dagcheck.model.cause import Cause
from dagcheck.model.plain import brief
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.sentinel import NOTSET
from dagcheck.standin.exceptions import AirflowException, ParamValidationError, mistake
from dagcheck.unknowns.placeholder import UNKNOWN_TEXT
from dagcheck.unknowns.recovery import is_loading

# These keys only shape the trigger form, so a schema with no others accepts any value.
FORM_KEYS = frozenset(
    {"title", "section", "description_md", "description_html", "values_display", "examples"}
)
SIMPLE_TYPES = {"string": str, "boolean": bool, "integer": int, "array": list, "object": dict}


class Param:
    def __init__(self, default: Any = NOTSET, description: str | None = None, **schema: Any) -> None:
        if type(default) not in (str, int, bool) and default is not NOTSET:
            _require_json(default)
        self.value = default
        self.description = description
        self.schema: dict[str, Any] = schema.get("schema", schema)

    @property
    def has_value(self) -> bool:
        return self.value is not NOTSET and self.value is not None

    def resolve(self, value: Any = NOTSET, suppress_exception: bool = False) -> Any:
        value = self.value if value is NOTSET else value
        problem = "it has no default and was given no value" if value is NOTSET else self._violation(value)
        if problem and not suppress_exception:
            raise ParamValidationError(problem)
        return None if problem else value

    def dump(self) -> dict[str, Any]:
        value = None if self.value is NOTSET else self.value
        return {"value": value, "description": self.description, "schema": self.schema}

    def _violation(self, value: Any) -> str | None:
        rules = self.schema.keys() - FORM_KEYS
        plainly_fits = rules == {"type"} and type(value) is SIMPLE_TYPES.get(str(self.schema["type"]))
        if not rules or plainly_fits or UNKNOWN_TEXT.search(repr([value, self.schema])):
            return None
        from jsonschema import (
            FormatChecker,
            exceptions,
            validators,
        )  # This takes 70 ms, and is seldom needed.

        kind = validators.validator_for(self.schema)
        if (text := repr(self.schema)) not in (sound := current().once_in_job(_sound_schemas)):
            kind.check_schema(self.schema)
            sound.add(text)
        error = exceptions.best_match(kind(self.schema, format_checker=FormatChecker()).iter_errors(value))
        return error.message if error else None


def _sound_schemas() -> set[str]:
    """Each task validates its params again, and checking a schema takes far longer than checking a value."""
    return set()


def _require_json(default: Any) -> None:
    if not (versions.PARAMS_MUST_BE_JSON[current().airflow] and is_loading()):
        return
    try:
        json.dumps(default)
    except (TypeError, ValueError):
        if not UNKNOWN_TEXT.search(repr(default)):
            message = f"Airflow 3 takes only JSON values as params, not {brief(default)}"
            hint = "give text, numbers, lists or dicts, and convert them inside the task"
            raise mistake(
                ParamValidationError(message), Cause.INVALID_ARGUMENT, hint, subject="params"
            ) from None


class ParamsDict(MutableMapping[str, Any]):
    def __init__(self, dict_obj: Mapping[str, Any] | None = None, suppress_exception: bool = False) -> None:
        self._params: dict[str, Param] = {}
        self.suppress_exception = suppress_exception
        if dict_obj:
            self.update(dict_obj)

    def __getitem__(self, key: str) -> Any:
        return self._resolve(key, self._params[key])

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(value, Param):
            known = self._params.get(key)
            value = Param(value, known.description, schema=known.schema) if known else Param(value)
            self._resolve(key, value)
        self._params[key] = value

    def __delitem__(self, key: str) -> None:
        del self._params[key]

    def __contains__(self, key: object) -> bool:
        return key in self._params

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def __repr__(self) -> str:
        return repr(self.dump())

    def __eq__(self, other: object) -> bool:
        return self.dump() == (other.dump() if isinstance(other, ParamsDict) else other)

    def __copy__(self) -> ParamsDict:
        return ParamsDict(self, self.suppress_exception)

    def update(self, other: Any = (), /, **more: Any) -> None:
        if isinstance(other, ParamsDict):
            self._params.update(other._params)
        elif other or more:
            super().update(other, **more)

    def get_param(self, key: str) -> Param:
        return self._params[key]

    def items(self) -> Any:
        return self._params.items()

    def values(self) -> Any:
        return self._params.values()

    def dump(self) -> dict[str, Any]:
        return {key: param.resolve(suppress_exception=True) for key, param in self._params.items()}

    def validate(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def _resolve(self, key: str, param: Param) -> Any:
        try:
            return param.resolve(suppress_exception=self.suppress_exception)
        except ParamValidationError as error:
            raise ParamValidationError(f"invalid value for param {key!r}: {error}") from None


def declared(params: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give the params in a form that `**` can copy. It would ask a `ParamsDict` for values that it lacks."""
    return dict(params.items()) if isinstance(params, ParamsDict) else params


class DagParam:
    """An argument of a `@dag` function, which has its value only in a run."""

    def __init__(self, current_dag: Any, name: str, default: Any = NOTSET) -> None:
        if default is not NOTSET:
            current_dag.params[name] = default
        self._name = name
        self._default = default

    def __repr__(self) -> str:
        return f"DagParam({self._name!r})"

    def dagcheck_resolve(self, context: Mapping[str, Any]) -> Any:
        given = dict(context["dag_run"].conf or {})
        if self._name in given:
            return given[self._name]
        if self._default is not NOTSET and not isinstance(self._default, Param):
            return self._default
        if self._name in context["params"]:
            return context["params"][self._name]
        raise AirflowException(f"parameter {self._name!r} has no value")

    resolve = dagcheck_resolve
