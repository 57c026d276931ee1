"""Notices an import that gets one of the project's modules, where another has the same name."""

import os
import sys

from dagcheck.fakes.files import overlay
from dagcheck.model.observation import Observed
from dagcheck.model.setup import Setup
from dagcheck.sandbox import Sandbox, current
from dagcheck.sandbox.user_code import candidates


def report(sandbox: Sandbox, module: str, chosen: str) -> None:
    """Note it if another module of that name lies beside the importing file, or further on the path."""
    chosen = os.path.normpath(chosen)  # files often put `../..` on the path
    importer = place.file if (place := sandbox.caller()) else ""
    home, judged = os.path.dirname(importer), sandbox.service(_judged)
    is_inside = chosen.endswith(os.sep + "__init__.py") and importer.startswith(
        chosen.removesuffix("__init__.py")
    )
    if home == os.path.dirname(chosen) or is_inside or (home, module) in judged:
        return  # the nearest one is the one that was meant
    judged.add((home, module))
    for rival in sandbox.once_in_job(_rivals_of, chosen, module, home, *map(str, sys.path)):
        if rival != importer:  # A DAG file may be named after its package.
            used, unused = (os.path.relpath(file, sandbox.setup.root) for file in (chosen, rival))
            sandbox.observe(Observed.SHADOWED_MODULE, module, f"it is {used}, not {unused}")


def _rivals_of(chosen: str, module: str, *folders: str) -> list[str]:
    """Find the project's other modules of that name in these folders."""
    sandbox, found = current(), list[str]()
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        if os.path.join(folder, "") in sandbox.user_code and not _is_distribution(folder, sandbox.setup):
            rivals = candidates(folder, module)[:2]
            sandbox.inputs.files.update(rivals)
            found += [] if chosen in rivals else filter(overlay().is_file, rivals)
    return found


def _judged(sandbox: Sandbox) -> set[tuple[str, str]]:
    """The imports that have been looked at, each as the importer's folder and the module's name."""
    return set()


def _is_distribution(folder: str, setup: Setup) -> bool:
    """Whether it is one of the repository's own packages, which a deployment need not install."""
    holds_the_dags = os.path.join(setup.dag_folder, "").startswith(os.path.join(folder, ""))
    if folder not in setup.pythonpath or holds_the_dags:
        return False
    if os.path.basename(folder) == "src":
        return True
    return any(overlay().is_file(os.path.join(folder, name)) for name in ("pyproject.toml", "setup.py"))
