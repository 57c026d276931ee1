"""`GCSHook` and its forerunner in Airflow 1.10, on top of the fake of Google's client."""

from __future__ import annotations

import builtins
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from gzip import compress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from dagcheck.fakes.objects import store
from dagcheck.fakes.objects.listing import glob_pattern, listing
from dagcheck.fakes.objects.missing import content_of, content_of_file
from dagcheck.providers.google.clients.storage import Blob, Bucket, Client
from dagcheck.providers.google.hooks.base import keywords_only
from dagcheck.providers.hook import FakeHook
from dagcheck.sandbox import current
from dagcheck.standin.exceptions import AirflowException
from dagcheck.standin.runtime.connections import need_connection

Names = builtins.list[str]
CONNECTION_NAMES = ("gcp_conn_id", "google_cloud_conn_id", "google_cloud_storage_conn_id")


def parse_gcs_url(url: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(?i:gs)://([^/]+)/*(.*)", str(url))):
        raise AirflowException(f"Please provide a URL like gs://bucket/object, not {url!r}")
    return match[1], match[2]


def gcs_hook(owner: object) -> GCSHook:
    """Give the hook of an operator, a sensor or an old hook, whichever name it has for its connection."""
    need_connection(next(filter(None, map(vars(owner).get, CONNECTION_NAMES)), None))
    return GCSHook()


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class GCSHook(FakeHook):
    def get_conn(self) -> Client:
        need_connection(vars(self).get("gcp_conn_id"))
        return Client()

    def get_bucket(self, bucket_name: str) -> Bucket:
        return self.get_conn().bucket(bucket_name)

    def _blob(self, bucket_name: str, object_name: str) -> Blob:
        return self.get_bucket(bucket_name).blob(object_name)

    def _get_blob(self, bucket_name: str, object_name: str) -> Blob:
        if blob := self.get_bucket(bucket_name).get_blob(object_name):
            return blob
        raise ValueError(f"Object ({object_name}) not found in Bucket ({bucket_name})")

    @keywords_only
    def create_bucket(self, bucket_name: str, *_: object, **__: object) -> str:
        self.get_bucket(bucket_name).create()
        return bucket_name

    def exists(self, bucket_name: str, object_name: str, *_: object, **__: object) -> bool:
        return self._blob(bucket_name, object_name).exists()

    def list(
        self,
        bucket_name: str,
        versions: bool | None = None,
        max_results: int | None = None,
        prefix: str | Names | None = None,
        delimiter: str | None = None,
        match_glob: str | None = None,
        user_project: str | None = None,
    ) -> Names:
        """With a delimiter, the names that hold it are cut after it, and only those are returned."""
        if match_glob and delimiter and delimiter != "/":
            raise AirflowException("'match_glob' param cannot be used with 'delimiter' that differs than '/'")
        names, url = [], self.get_bucket(bucket_name).dagcheck_url()
        for start in prefix if isinstance(prefix, builtins.list) else [prefix or ""]:
            keys, prefixes = listing(url, str(start), None if match_glob else delimiter)
            names += prefixes or keys
        return [name for name in names if not match_glob or glob_pattern(match_glob).fullmatch(name)]

    def download(
        self, bucket_name: str, object_name: str, filename: str | None = None, *_: object, **__: object
    ) -> str | bytes:
        data = self._blob(bucket_name, object_name).download_as_bytes()
        if filename:
            Path(filename).write_bytes(data)
        return filename or data

    def download_as_byte_array(self, bucket_name: str, object_name: str, *_: object, **__: object) -> bytes:
        return self._blob(bucket_name, object_name).download_as_bytes()

    def upload(
        self,
        bucket_name: str,
        object_name: str,
        filename: str | None = None,
        data: Any = None,
        mime_type: str | None = None,
        gzip: bool = False,
        encoding: str = "utf-8",
        *_: object,
        **options: Any,
    ) -> None:
        if (filename is None) == (data is None):
            raise ValueError("Specify either 'filename' or 'data' to upload, and not both")
        if filename is not None:
            data = content_of_file(filename)
        blob = self._blob(bucket_name, object_name)
        blob.metadata, blob.cache_control = options.get("metadata"), options.get("cache_control")
        content_type = mime_type or ("text/plain" if filename is None else "application/octet-stream")
        blob.upload_from_string(compress(content_of(data, encoding)) if gzip else data, content_type)

    @keywords_only
    @contextmanager
    def provide_file(
        self, bucket_name: str = "", object_name: str = "", object_url: str | None = None, **_: object
    ) -> Iterator[IO[bytes]]:
        bucket, name = parse_gcs_url(object_url) if object_url else (bucket_name, object_name)
        with NamedTemporaryFile(suffix=name.rpartition("/")[2]) as file:
            self.download(bucket, name, file.name)
            yield file

    @keywords_only
    @contextmanager
    def provide_file_and_upload(
        self, bucket_name: str = "", object_name: str = "", object_url: str | None = None, **_: object
    ) -> Iterator[IO[bytes]]:
        bucket, name = parse_gcs_url(object_url) if object_url else (bucket_name, object_name)
        with NamedTemporaryFile(suffix=name.rpartition("/")[2]) as file:
            yield file
            file.flush()
            self.upload(bucket, name, file.name)

    def copy(
        self,
        source_bucket: str,
        source_object: str,
        destination_bucket: str | None = None,
        destination_object: str | None = None,
        **_: object,
    ) -> None:
        destination = destination_bucket or source_bucket, destination_object or source_object
        if destination == (source_bucket, source_object):
            raise ValueError(
                f"The source and the destination must differ, but both are {'/'.join(destination)}"
            )
        self._blob(*destination).rewrite(self._blob(source_bucket, source_object))

    rewrite = copy

    def compose(self, bucket_name: str, source_objects: Names, destination_object: str) -> None:
        if not source_objects:
            raise ValueError("source_objects cannot be empty.")
        self._blob(bucket_name, destination_object).compose(
            [self._blob(bucket_name, name) for name in source_objects]
        )

    def delete(self, bucket_name: str, object_name: str, ignore_error: bool = False) -> None:
        if ignore_error:
            store().remove(f"gs://{self.get_bucket(bucket_name).name}/{object_name}")
        else:
            self._blob(bucket_name, object_name).delete()

    def get_size(self, bucket_name: str, object_name: str) -> Any:
        return self._get_blob(bucket_name, object_name).size

    def get_md5hash(self, bucket_name: str, object_name: str) -> Any:
        return self._get_blob(bucket_name, object_name).md5_hash

    def get_metadata(self, bucket_name: str, object_name: str) -> Any:
        return self._get_blob(bucket_name, object_name).metadata

    def get_blob_update_time(self, bucket_name: str, object_name: str) -> datetime:
        updated: datetime = self._get_blob(bucket_name, object_name).updated
        return updated

    def is_updated_between(
        self, bucket_name: str, object_name: str, min_ts: datetime, max_ts: datetime
    ) -> bool:
        return _aware(min_ts) <= self.get_blob_update_time(bucket_name, object_name) < _aware(max_ts)

    def is_updated_after(self, bucket_name: str, object_name: str, ts: datetime) -> bool:
        return self.get_blob_update_time(bucket_name, object_name) > _aware(ts)

    def is_updated_before(self, bucket_name: str, object_name: str, ts: datetime) -> bool:
        return self.get_blob_update_time(bucket_name, object_name) < _aware(ts)

    def is_older_than(self, bucket_name: str, object_name: str, seconds: float) -> bool:
        return self.is_updated_before(
            bucket_name, object_name, current().clock.now - timedelta(seconds=seconds)
        )


class GoogleCloudStorageHook(FakeHook):
    """The hook of Airflow 1.10, which has other names for the arguments and works on the same store."""

    def get_conn(self) -> Client:
        return gcs_hook(self).get_conn()

    def exists(self, bucket: str, object: str) -> bool:
        return gcs_hook(self).exists(bucket, object)

    def list(
        self, bucket: str, versions: Any = None, maxResults: Any = None, *args: Any, **kwargs: Any
    ) -> Names:
        return gcs_hook(self).list(bucket, versions, maxResults, *args, **kwargs)

    def download(self, bucket: str, object: str, filename: str | None = None) -> str | bytes:
        return gcs_hook(self).download(bucket, object, filename)

    def upload(
        self, bucket: str, object: str, filename: str, mime_type: Any = None, gzip: bool = False, **_: Any
    ) -> None:
        gcs_hook(self).upload(bucket, object, filename, gzip=gzip)

    def copy(self, *args: Any, **kwargs: Any) -> None:
        gcs_hook(self).copy(*args, **kwargs)

    rewrite = copy

    def delete(self, bucket: str, object: str, generation: Any = None) -> None:
        gcs_hook(self).delete(bucket, object)
