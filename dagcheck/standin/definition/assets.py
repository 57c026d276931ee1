"""Assets, which Airflow 2 calls datasets: what tasks update and DAGs are scheduled on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from dagcheck.model.cause import Cause
from dagcheck.sandbox import current
from dagcheck.standin import versions
from dagcheck.standin.definition.asset_uris import checked_uri
from dagcheck.standin.definition.signatures import check_types, is_known_text, reject_unknown
from dagcheck.standin.exceptions import mistake
from dagcheck.unknowns.placeholder import unknown_of

RESERVED_NAMES = ("self", "context")


class BaseAsset:
    def __or__(self, other: BaseAsset) -> AssetAny:
        return AssetAny(*self._parts(AssetAny), other) if _is_asset(other) else NotImplemented

    def __and__(self, other: BaseAsset) -> AssetAll:
        return AssetAll(*self._parts(AssetAll), other) if _is_asset(other) else NotImplemented

    def _parts(self, kind: type[_Condition]) -> tuple[BaseAsset, ...]:
        return self.objects if isinstance(self, kind) else (self,)

    def dagcheck_asset_names(self) -> list[str]:
        raise NotImplementedError


def _is_asset(value: object) -> bool:
    return isinstance(value, BaseAsset) or unknown_of(value) is not None


def _check_text(what: str, text: object, reserved: tuple[str, ...] = ()) -> None:
    check_types("an asset", {what: text}, {what: str})
    longest = versions.LONGEST_ASSET_TEXT[current().airflow]
    if not is_known_text(text):
        return
    if not str(text).strip():
        problem = "cannot be blank"
    elif len(str(text)) > longest:
        problem = f"is longer than {longest} characters"
    elif text in reserved:
        problem = f"cannot be {text!r}, which is reserved"
    else:
        return
    raise mistake(ValueError(f"the {what} of an asset {problem}"), Cause.INVALID_ARGUMENT)


class _Condition(BaseAsset):
    def __init__(self, *objects: BaseAsset) -> None:
        self.objects = objects

    def dagcheck_asset_names(self) -> list[str]:
        return [name for part in self.objects for name in part.dagcheck_asset_names()]


class AssetAny(_Condition):
    dagcheck_needs_all = False


class AssetAll(_Condition):
    dagcheck_needs_all = True


class Asset(BaseAsset):
    """An asset that is given only a name, or only a URI, uses it for both."""

    def __init__(self, name: Any = None, uri: Any = None, *, extra: Any = None, **details: Any) -> None:
        if name is None and uri is None:
            raise mistake(TypeError(f"{type(self).__name__} needs a name or a URI"), Cause.MISSING_ARGUMENT)
        reject_unknown("Asset", details)
        name, uri = str(uri) if name is None else name, name if uri is None else uri
        if versions.ASSETS_HAVE_NAMES[current().airflow]:
            _check_text("name", name, RESERVED_NAMES)
            if details.get("group"):
                _check_text("group", details["group"])
        else:
            check_types("a dataset", {"uri": uri}, {"uri": str})
        self.name, self.uri = str(name), checked_uri(str(uri))
        _check_text("URI", self.uri)
        self._is_named = self.name != str(uri)
        self.extra = extra or {}
        self.__dict__.update({"group": "asset", "watchers": [], **details})

    @staticmethod
    def ref(*, name: str | None = None, uri: str | None = None) -> Asset:
        return Asset(name or None, uri or None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Asset) and (self.name, self.uri) == (other.name, other.uri)

    def __hash__(self) -> int:
        return hash(self.uri)

    def __fspath__(self) -> str:
        return self.uri

    def __repr__(self) -> str:
        return f"{type(self).__name__}(uri={self.uri!r})"

    def dagcheck_asset_names(self) -> list[str]:
        return [self.name if self._is_named else self.uri]


class Dataset(Asset):
    def __init__(self, *args: Any, **details: Any) -> None:
        reject_unknown("Asset", details)
        if versions.ASSETS_HAVE_NAMES[current().airflow]:
            super().__init__(*args, **details)
        else:
            super().__init__(**dict(zip(("uri", "extra"), args, strict=False)), **details)


@dataclass(frozen=True)
class AssetAlias(BaseAsset):
    name: str
    group: str = "asset"

    def __post_init__(self) -> None:
        if versions.ASSETS_HAVE_NAMES[current().airflow]:
            _check_text("alias", self.name)

    def dagcheck_asset_names(self) -> list[str]:
        return [self.name]


class Metadata:
    """A task yields this to describe its update of an asset."""

    def __init__(
        self, asset: Any = None, extra: Any = None, alias: Any = None, *, target: Any = None
    ) -> None:
        self.asset, self.extra, self.alias = asset or target, extra or {}, alias

    def dagcheck_apply(self, outlet_events: Any) -> None:
        outlet_events[self.asset].extra.update(self.extra)
        if self.alias:
            outlet_events[self.alias].add(self.asset, self.extra)
