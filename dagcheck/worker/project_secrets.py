"""Finds the secrets that the project's own files hand to its code, as a git-ignored `.env` file does.

The files themselves are searched, so it does not matter which library the code reads them with.
"""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from io import StringIO
from os import access  # bound before it is patched
from pathlib import Path
from types import ModuleType

from dagcheck.fakes import outside
from dagcheck.model.regex import regex
from dagcheck.model.secret_values import (
    SIGNS_OF_SECRETS,
    Secrecy,
    is_plain_words,
    is_sensitive,
    labelled_secrets,
    secrecy_of,
    secrets_in,
)
from dagcheck.source.module import held

LARGEST_FILE = 1024 * 1024
DOTENV = regex(r"\.env(\..+|rc)?|.+\.env")
SETTINGS = (".cfg", ".conf", ".ini", ".json", ".properties", ".toml", ".yaml", ".yml")
KEYS = (".key", ".pem", ".p8")
ENTRY = regex(r"""(?<![\w.-])([\w.-]++)["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s|>#]\S*))""")
KEY_TABLE = regex(r"(?i:(?:keys?|credentials?|creds|secrets?|passwords?|logins|connections)\.csv$)")
RANDOM_KEY = regex(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}")


def in_files(paths: Iterable[str]) -> Iterator[str]:
    """Each errand outside the guard waits for another thread, so one errand reads all the files."""
    wanted = list(filter(_may_hold_secrets, paths))
    texts = {path: source.text for path in wanted if (source := held(path))}
    if unread := [path for path in wanted if path not in texts and access(path, os.F_OK)]:
        texts |= outside.call(lambda: {path: read_text(path) for path in unread})
    for path, text in texts.items():
        yield from _in_file(path, text) if text else ()


def in_modules(modules: Iterable[ModuleType]) -> Iterator[str]:
    """The secrets among their globals. Ordinary words there are mostly the names of Airflow variables."""
    for module in modules:
        for name, value in vars(module).items():
            if type(value) is str and secrecy_of(name) is Secrecy.CERTAIN:
                yield from (each for each in secrets_in(value, hidden=True) if _is_literal_key(each))


@lru_cache(maxsize=1024)
def _may_hold_secrets(path: str) -> bool:
    name = os.path.basename(path)
    is_known_kind = name.endswith((".py", *SETTINGS)) or DOTENV.fullmatch(name) or KEY_TABLE.search(name)
    return bool(is_known_kind) or _is_a_key(path)


def _is_a_key(path: str) -> bool:
    """Whether the file's name says that it holds nothing but a credential."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    is_named_so = Secrecy.CERTAIN in (secrecy_of(stem), secrecy_of(os.path.basename(os.path.dirname(path))))
    return suffix in KEYS or (suffix in ("", ".txt") and is_named_so)


def read_text(path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) <= LARGEST_FILE:
            return Path(path).read_text("utf-8-sig", errors="replace")
    return ""


@lru_cache(maxsize=2048)
def _in_file(path: str, text: str) -> list[str]:
    if path.endswith(".py"):
        return list(labelled_secrets(text, quoted_only=True))
    if DOTENV.fullmatch(os.path.basename(path)):
        from dotenv import dotenv_values

        values = dotenv_values(stream=StringIO(text), interpolate=False)
        keys = (value for value in values.values() if value and RANDOM_KEY.fullmatch(value))
        return [
            *secrets_in(dict(values)),
            *(key for key in keys if "/" not in key and not is_plain_words(key)),
        ]
    if KEY_TABLE.search(os.path.basename(path)):
        return list(_in_table(text))
    if _is_a_key(path):
        return [text, *text.splitlines()]
    if not any(map(text.lower().__contains__, SIGNS_OF_SECRETS)):  # Most large files are only data.
        return []
    entries = [(name, "".join(value)) for name, *value in dict.fromkeys(ENTRY.findall(text))]
    # Settings often name a secret that is kept elsewhere. So a word counts only if it is called a password.
    passwords = (value for name, value in entries if name.lower().endswith("password") and value.isalnum())
    found = secrets_in([text, *({name: value} for name, value in entries)])
    return [*filter(_is_literal_key, found), *(each for each in passwords if not is_sensitive(each))]


def _in_table(text: str) -> Iterator[str]:
    """AWS hands out keys as a CSV file with a header."""
    with suppress(csv.Error):
        for row in csv.DictReader(StringIO(text)):
            yield from secrets_in({str(name).replace(" ", "_"): value for name, value in row.items()})


def _is_literal_key(text: str) -> bool:
    is_words = is_plain_words(text) and not any(map(str.isdigit, text))
    return not is_words and "{{" not in text and not text.startswith(("$", "<", "{", "[", "!"))
