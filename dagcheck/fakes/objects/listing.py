"""A bucket's keys, as S3 and GCS list them."""

from typing import NamedTuple

from dagcheck.fakes.objects.store import store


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
