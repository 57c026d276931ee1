"""Patches and replaces libraries at the moment they are imported, so that unused ones cost nothing."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from importlib.abc import Loader
else:
    Loader = object  # importing the real one would slow every worker's start

Patch = Callable[[ModuleType], None]

_patches: dict[str, list[Patch]] = {}
_substitutes: dict[str, Patch] = {}
_fallbacks: dict[str, Patch] = {}


def when_imported(name: str, patch: Patch) -> None:
    """Call `patch` with the module once it has been executed, or at once if it has been already."""
    _watch()
    _patches.setdefault(name, []).append(patch)
    if name in sys.modules:
        patch(sys.modules[name])


def supply(name: str, fill: Patch, *, even_if_installed: bool = False) -> None:
    """Make `import name` work without the library: `fill` is given an empty module to fill.

    Each submodule is supplied by a call of its own. `when_imported` leaves supplied modules alone.
    """
    _watch()
    (_substitutes if even_if_installed else _fallbacks)[name] = fill


def deferred(target: str) -> Patch:
    """Give the patch named `module:function`. Its module is imported only when the patch is applied."""
    module, _, function = target.partition(":")
    return lambda library: getattr(import_module(module), function)(library)


def _watch() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _substitutes:
            return ModuleSpec(name, _Supplier(_substitutes[name]), is_package=True)
        if name not in _patches and name not in _fallbacks:
            return None
        spec = _installed(name, path, target)
        if spec and spec.loader and name in _patches:
            spec.loader = _Patcher(spec.loader, _patches[name])
        if spec is None and name in _fallbacks:
            return ModuleSpec(name, _Supplier(_fallbacks[name]), is_package=True)
        return spec if name in _patches else None


def _installed(name: str, path: Sequence[str] | None, target: ModuleType | None) -> ModuleSpec | None:
    """Find the module without dagcheck's own finders, which would offer a placeholder."""
    others = (finder for finder in sys.meta_path if not finder.__module__.startswith("dagcheck."))
    return next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)


class _Supplier(Loader):
    def __init__(self, fill: Patch) -> None:
        self._fill = fill

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ModuleType(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        self._fill(module)


class _Patcher(Loader):
    def __init__(self, loader: Loader, patches: list[Patch]) -> None:
        self._loader = loader
        self._patches = patches

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        for patch in self._patches:
            patch(module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)
