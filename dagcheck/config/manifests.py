"""Finds the files in which a project names its packages and images, the most trusted first."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dagcheck.config.walk import names_in, searchable_bytes
from dagcheck.model.regex import regex

LOCK_FILE = r"(uv|poetry|pdm|Pipfile)\.lock|pylock\.toml"
REQUIREMENTS_FILE = r".*(requirements|constraints).*\.(txt|in)"
MANIFESTS = (  # the most trusted first
    LOCK_FILE,
    REQUIREMENTS_FILE,
    r"pyproject\.toml|setup\.(cfg|py)|Pipfile",
    r"(.*\.)?(Docker|Container)file(\..*)?|.*\.dockerfile",
    r"(docker-)?compose.*\.ya?ml|\.env(\..*)?",
    r".*\.tf(vars)?|(values|cloudbuild|environment).*\.ya?ml|Makefile",
    r"(?i:.*(template|cloudformation|cfn|stack|mwaa|serverless).*)\.(ya?ml|json)|.*\.template",
)
MANIFEST = regex("|".join(MANIFESTS))
MANIFEST_FOLDER = regex(
    r"(?i)requirements|docker.*|deploy.*|infra.*|terraform|helm|composer|mwaa|airflow|\.devcontainer|cloudformation|cfn"
)
STACK_FOLDER = regex(r"cloudformation|cfn|infra.*|mwaa")  # Here a template may have any name.
INSTALL_SCRIPT = regex(r".*(install|setup|bootstrap|provision).*\.sh")
SCRIPT_FOLDER = regex(r"scripts?|bin|install|setup|bootstrap|provision|deploy.*|docker|infra.*")
FOR_DEVELOPERS = regex(r"(?<![a-z])(dev|develop(ment)?|devcontainer|tests?|testing|lint|docs?|ci)(?![a-z])")
REQUIREMENT = regex(r"^([A-Za-z][\w.-]*)[ \t]*(?:$|[\[=~<>!;@])", re.MULTILINE)
COMMENT = regex(r"(?:^|[ \t])#.*", re.MULTILINE)


class Manifest(NamedTuple):
    file: Path
    text: str  # without comments


def read_manifests(folders: Iterable[Path]) -> list[Manifest]:
    """Read the manifests in these folders, in the order of the folders."""
    return _read(file for folder in folders for file in _manifests_in(folder))


def read_install_scripts(folders: Iterable[Path]) -> list[Manifest]:
    """The shell scripts that set up a machine, which may be all that names its Airflow."""
    return _read(file for folder in folders for file in _install_scripts_in(folder))


def _read(files: Iterable[Path]) -> list[Manifest]:
    # pip reads UTF-16, which is what `pip freeze >` writes in PowerShell.
    texts = {file: searchable_bytes(file).decode("utf-8-sig", "ignore") for file in dict.fromkeys(files)}
    return [Manifest(file, COMMENT.sub("", "\n".join(text.splitlines()))) for file, text in texts.items()]


def required_packages(manifests: Iterable[Manifest]) -> list[str]:
    """List the distributions in the requirements files, with the `_` that their modules mostly have."""
    texts = (each.text for each in manifests if each.file.suffix in (".txt", ".in"))
    return sorted({name.lower().replace("-", "_") for text in texts for name in REQUIREMENT.findall(text)})


def _manifests_in(folder: Path) -> list[Path]:
    names = names_in(folder)
    files = [folder / name for name in names if MANIFEST.fullmatch(name)]
    subfolders = [folder / name for name in names if MANIFEST_FOLDER.fullmatch(name)]
    nested = (each / name for each in subfolders for name in names_in(each) if "airflow" in name.lower())
    for subfolder in (*subfolders, *nested):
        inside = names_in(subfolder)
        endings = (".txt", ".yml", ".yaml", ".json") if STACK_FOLDER.fullmatch(subfolder.name) else (".txt",)
        files += [subfolder / name for name in inside if MANIFEST.fullmatch(name) or name.endswith(endings)]
    return sorted(filter(os.path.isfile, files), key=lambda file: _rank(file.relative_to(folder)))


def _install_scripts_in(folder: Path, depth: int = 2) -> list[Path]:
    names = names_in(folder)
    files = [folder / name for name in names if INSTALL_SCRIPT.fullmatch(name)]
    for subfolder in filter(SCRIPT_FOLDER.fullmatch, names if depth else ()):
        files += _install_scripts_in(folder / subfolder, depth - 1)
    return list(filter(os.path.isfile, files))


def _rank(file: Path) -> tuple[bool, int, int]:
    """What is deployed comes before what only developers install, and then the kind of file decides."""
    # A name such as `base.txt` says nothing: the file was taken for the folder that it lies in.
    by_folder = REQUIREMENTS_FILE if file.suffix == ".txt" else MANIFESTS[-1]
    kind = next((names for names in MANIFESTS if re.fullmatch(names, file.name)), by_folder)
    return bool(FOR_DEVELOPERS.search(str(file).lower())), MANIFESTS.index(kind), len(str(file))
