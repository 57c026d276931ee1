"""A bucket's keys, as S3 and GCS list them."""

import re
from typing import NamedTuple

from dagcheck.fakes.objects.store import store

GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


class Listing(NamedTuple):
    keys: list[str]
    prefixes: list[str]  # the keys that hold the delimiter, cut after it


def listing(bucket_url: str, prefix: str | None = None, delimiter: str | None = None) -> Listing:
    root, prefix = f"{bucket_url}/", prefix or ""
    keys, prefixes = [], set()
    for url in store().under(root + prefix):
        rest = url[len(root + prefix) :]
        if delimiter and delimiter in rest:
            prefixes.add(prefix + rest.partition(delimiter)[0] + delimiter)
        else:
            keys.append(prefix + rest)
    return Listing(keys, sorted(prefixes))


def glob_pattern(glob: str) -> re.Pattern[str]:
    """`*` stays within a folder, `**` crosses folders, and `{a,b}` is either."""

    def translated(part: re.Match[str]) -> str:
        if part[0].startswith("[") and len(part[0]) > 1:
            return part[0].replace("[!", "[^")
        in_braces = glob.count("{", 0, part.start()) > glob.count("}", 0, part.start())
        return "|" if part[0] == "," and in_braces else GLOB_PARTS.get(part[0], re.escape(part[0]))

    return re.compile(re.sub(r"\*\*/?|\[[^]]+]|.", translated, glob))
