"""`S3Hook`, on top of the fake of boto3."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatch
from gzip import compress
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from dagcheck.fakes.objects import store
from dagcheck.fakes.objects.listing import listing
from dagcheck.fakes.objects.missing import content_of, content_of_file
from dagcheck.providers.amazon import versions
from dagcheck.providers.amazon.clients.answers import PAGE_SIZE, Answer
from dagcheck.providers.amazon.clients.s3_client import Client
from dagcheck.providers.amazon.clients.s3_resource import Bucket, Object, Resource
from dagcheck.providers.amazon.clients.service import error_class
from dagcheck.providers.amazon.hooks.aws import AwsHook
from dagcheck.providers.releases import exception_class
from dagcheck.sandbox import current
from dagcheck.standin.exceptions import AirflowException, AirflowNotFoundException
from dagcheck.unknowns.placeholder import unknown_of

S3_URLS = (
    r"(?i:s3[an]?)://([^/?]+)/*([^?]*).*",
    r"https://s3\.[^/]+/([^/]+)/(.*)",
    r"https://([^./]+)\.s3\.[^/]+/(.*)",
)
BAD_URL_ERROR = "airflow.providers.amazon.aws.exceptions.S3HookUriParseFailure"


def before_wildcard(pattern: str) -> str:
    return re.split(r"[\[*?]", pattern, maxsplit=1)[0]


class S3Hook(AwsHook):
    @property
    def resource(self) -> Resource:
        return Resource()

    def get_conn(self) -> Client:
        return Client()

    @staticmethod
    def parse_s3_url(s3url: str) -> tuple[str, str]:
        for pattern in S3_URLS:
            if match := re.fullmatch(pattern, str(s3url), re.DOTALL):
                return match[1], match[2]
        error = exception_class(BAD_URL_ERROR, AirflowException)
        raise error(f"Please provide a bucket name, or a URL like s3://bucket/key, not {s3url!r}")

    @staticmethod
    def get_s3_bucket_key(
        bucket: str | None, key: str, bucket_param_name: str = "bucket", key_param_name: str = "key"
    ) -> tuple[str, str]:
        if bucket is None:
            return S3Hook.parse_s3_url(key)
        if urlsplit(key).netloc:
            raise TypeError(
                f"If `{bucket_param_name}` is provided, {key_param_name} must not be a full s3:// URL"
            )
        return bucket, key

    def _bucket(self, bucket_name: str | None) -> Any:
        """Give the named bucket or the connection's. With neither, boto3 is given None and refuses it."""
        if bucket_name:
            return bucket_name
        with suppress(AirflowNotFoundException):
            connection = self.get_connection(vars(self).get("aws_conn_id") or "aws_default")
            settings = connection.extra_dejson.get("service_config", {}).get("s3", {})
            return settings.get("bucket_name") or connection.schema or bucket_name
        return bucket_name

    def _place(self, key: str, bucket_name: str | None) -> tuple[str, str]:
        is_url = not bucket_name and "://" in key
        return self.parse_s3_url(key) if is_url else (self._bucket(bucket_name), key)

    def check_for_bucket(self, bucket_name: str | None = None) -> bool:
        with suppress(error_class("ClientError")):
            return bool(Client().head_bucket(Bucket=self._bucket(bucket_name)))
        return False

    def get_bucket(self, bucket_name: str | None = None) -> Bucket:
        return Bucket(self._bucket(bucket_name))

    def create_bucket(self, bucket_name: str | None = None, *_: object, **__: object) -> None:
        Client().create_bucket(Bucket=self._bucket(bucket_name))

    def check_for_prefix(self, prefix: str, delimiter: str, bucket_name: str | None = None) -> bool:
        """The real hook looks only at the level above a last part of letters, digits and underscores."""
        folder = prefix.removesuffix(delimiter) + delimiter
        if not listing(f"s3://{self._bucket(bucket_name)}", folder).keys:
            return False
        above = re.sub(rf"\w+{re.escape(delimiter)}$", "", folder)
        return folder in (self.list_prefixes(bucket_name, above, delimiter) or ())

    def list_prefixes(
        self,
        bucket_name: str | None = None,
        prefix: str | None = None,
        delimiter: str | None = None,
        page_size: int | None = None,
        max_items: int | None = None,
    ) -> Any:
        found = self._list("CommonPrefixes", bucket_name, prefix, None, Delimiter=delimiter or "")
        return _as_listed([entry["Prefix"] for entry in found][:max_items])

    def list_keys(
        self,
        bucket_name: str | None = None,
        prefix: str | None = None,
        delimiter: str | None = None,
        page_size: int | None = None,
        max_items: int | None = None,
        start_after_key: str | None = None,
        from_datetime: datetime | None = None,
        to_datetime: datetime | None = None,
        object_filter: Callable[..., list[str]] | None = None,
        apply_wildcard: bool = False,
    ) -> Any:
        start, star, _ = (prefix or "").partition("*") if apply_wildcard else (prefix, "", "")
        options = {"Delimiter": delimiter or "", "StartAfter": start_after_key or ""}
        found = self._list("Contents", bucket_name, start, max_items, **options)
        entries = [entry for entry in found if not star or fnmatch(entry["Key"], prefix or "")]
        if object_filter:
            return object_filter(entries, from_datetime, to_datetime)
        entries = [entry for entry in entries if not from_datetime or entry["LastModified"] > from_datetime]
        return _as_listed([e["Key"] for e in entries if not to_datetime or e["LastModified"] <= to_datetime])

    def get_file_metadata(
        self,
        prefix: str,
        bucket_name: str | None = None,
        page_size: int | None = None,
        max_items: int | None = None,
    ) -> list[Answer]:
        return self._list("Contents", bucket_name, prefix, max_items)

    def iter_file_metadata(self, *args: Any, **kwargs: Any) -> Iterator[Answer]:
        return iter(self.get_file_metadata(*args, **kwargs))

    def _list(
        self, part: str, bucket: str | None, prefix: str | None, limit: int | None, **more: Any
    ) -> list[Answer]:
        request = {"Bucket": self._bucket(bucket), "Prefix": prefix or "", **more}
        pages = Client().get_paginator("list_objects_v2").pages({"MaxItems": limit}, request)
        return [entry for page in pages for entry in page.get(part, ())]

    def head_object(self, key: str, bucket_name: str | None = None) -> Answer | None:
        bucket, key = self._place(key, bucket_name)
        with suppress(error_class("ClientError")):
            return Client().head_object(Bucket=bucket, Key=key)
        return None

    def check_for_key(self, key: str, bucket_name: str | None = None) -> bool:
        return self.head_object(key, bucket_name) is not None

    def get_key(self, key: str, bucket_name: str | None = None) -> Object:
        found = Object(*self._place(key, bucket_name))
        found.load()
        return found

    def read_key(self, key: str, bucket_name: str | None = None) -> str:
        data: bytes = self.get_key(key, bucket_name).get()["Body"].read()
        return data.decode()

    def check_for_wildcard_key(
        self, wildcard_key: str, bucket_name: str | None = None, delimiter: str = ""
    ) -> bool:
        return self.get_wildcard_key(wildcard_key, bucket_name, delimiter) is not None

    def get_wildcard_key(
        self, wildcard_key: str, bucket_name: str | None = None, delimiter: str = ""
    ) -> Object | None:
        bucket, pattern = self._place(wildcard_key, bucket_name)
        keys = self.list_keys(bucket, before_wildcard(pattern), delimiter) or ()
        return next((Object(bucket, key) for key in keys if fnmatch(key, pattern)), None)

    def load_file_obj(
        self,
        file_obj: IO[bytes],
        key: str,
        bucket_name: str | None = None,
        replace: bool = False,
        encrypt: bool = False,
        acl_policy: str | None = None,
    ) -> None:
        bucket, key = self._place(key, bucket_name)
        if not replace and store().peek(f"s3://{bucket}/{key}"):
            raise ValueError(f"The key {key} already exists.")
        extra = dict(vars(self).get("extra_args") or {})
        if encrypt:
            extra["ServerSideEncryption"] = "AES256"
        Client().upload_fileobj(file_obj, bucket, key, extra)

    def load_bytes(self, bytes_data: bytes, *args: Any, **kwargs: Any) -> None:
        data = content_of(bytes_data) if unknown_of(bytes_data) else bytes_data
        self.load_file_obj(BytesIO(data), *args, **kwargs)

    def load_string(
        self,
        string_data: str,
        key: str,
        bucket_name: str | None = None,
        replace: bool = False,
        encrypt: bool = False,
        encoding: str | None = None,
        acl_policy: str | None = None,
        compression: str | None = None,
    ) -> None:
        if compression not in (None, "gzip"):
            raise NotImplementedError(f"Received {compression} compression type. Only gzip is supported.")
        data = content_of(string_data.encode(encoding or "utf-8"))
        self.load_bytes(compress(data) if compression else data, key, bucket_name, replace, encrypt)

    def load_file(
        self,
        filename: str | Path,
        key: str,
        bucket_name: str | None = None,
        replace: bool = False,
        encrypt: bool = False,
        gzip: bool = False,
        acl_policy: str | None = None,
    ) -> None:
        data = content_of_file(filename if unknown_of(filename) else str(filename))
        self.load_bytes(compress(data) if gzip else data, key, bucket_name, replace, encrypt)

    def copy_object(
        self,
        source_bucket_key: str,
        dest_bucket_key: str,
        source_bucket_name: str | None = None,
        dest_bucket_name: str | None = None,
        source_version_id: str | None = None,
        acl_policy: str | None = None,
        meta_data_directive: str | None = None,
        kms_key_id: str | None = None,
        kms_encryption_type: str | None = None,
        **request: Any,
    ) -> Answer:
        bucket, key = self.get_s3_bucket_key(dest_bucket_name, dest_bucket_key, "dest_bucket_name", "the key")
        source = self.get_s3_bucket_key(
            source_bucket_name, source_bucket_key, "source_bucket_name", "the key"
        )
        options = {"MetadataDirective": meta_data_directive, "ServerSideEncryption": kms_encryption_type}
        request |= {name: value for name, value in options.items() if value}
        return Client().copy_object(Bucket=bucket, Key=key, CopySource="{}/{}".format(*source), **request)

    def delete_objects(self, bucket: str, keys: str | list[str]) -> None:
        entries = [{"Key": key} for key in ([keys] if isinstance(keys, str) else keys)]
        for start in range(0, len(entries), PAGE_SIZE):
            Client().delete_objects(Bucket=bucket, Delete={"Objects": entries[start : start + PAGE_SIZE]})

    def download_file(
        self,
        key: str,
        bucket_name: str | None = None,
        local_path: str | None = None,
        preserve_file_name: bool = False,
        use_autogenerated_subdir: bool = True,
    ) -> str:
        found, folder = self.get_key(key, bucket_name), local_path or tempfile.gettempdir()
        if preserve_file_name:
            os.makedirs(folder, exist_ok=True)
            if use_autogenerated_subdir:
                folder = tempfile.mkdtemp(prefix="airflow_tmp_dir_", dir=folder)
            file: IO[bytes] = Path(folder, found.key.rpartition("/")[2]).open("xb")  # noqa: SIM115
        else:
            file = tempfile.NamedTemporaryFile(dir=folder, prefix="airflow_tmp_", delete=False)  # noqa: SIM115
        with file:
            found.download_fileobj(file)
        return file.name


def _as_listed(names: list[str]) -> list[str] | None:
    return None if not names and versions.EMPTY_S3_LISTING_IS_NONE[current().airflow] else names
