"""boto3's S3 client, on the store. Its arguments keep boto3's names."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import IO, Any

from dagcheck.catalog.aws import has_operation
from dagcheck.fakes.objects.listing import listing
from dagcheck.fakes.objects.missing import StoreClient, content_of, content_of_file
from dagcheck.fakes.objects.store import StoredObject, store
from dagcheck.fakes.partial import unmodelled
from dagcheck.model.regex import regex
from dagcheck.providers.amazon.clients.answers import PAGE_SIZE, Answer, Paginator, StreamingBody, answer
from dagcheck.providers.amazon.clients.service import (
    ServiceClient,
    check_request,
    invalid_parameter,
    service_error,
)
from dagcheck.unknowns.placeholder import unknown_of

BUCKET_NAME = regex(r"[a-zA-Z0-9.\-_]{1,255}|arn:aws.*")
FIELD_NAME = regex(r"[A-Z][A-Za-z0-9]*")
MOST_DELETED_AT_ONCE = 1000
LARGEST_SINGLE_UPLOAD = 8 * 1024 * 1024
# What S3 keeps with an object, and gives back with it.
HEADERS = (
    *("CacheControl", "ContentDisposition", "ContentEncoding", "ContentLanguage", "ContentType", "Metadata"),
    *("ServerSideEncryption", "StorageClass", "WebsiteRedirectLocation"),
)


def operation(method: Callable[..., Answer]) -> Callable[..., Answer]:
    """Check the request as botocore does before the method sees it."""

    @wraps(method)
    def call(client: Client, /, *positional: object, **request: Any) -> Answer:
        bucket = request.get("Bucket", "bucket")
        if not unknown_of(bucket) and not BUCKET_NAME.fullmatch(bucket):
            raise invalid_parameter(
                f"Invalid bucket name {bucket!r}: give the name alone, with no s3:// or folder"
            )
        if isinstance(source := request.get("CopySource"), dict):
            request["CopySource"] = "{Bucket}/{Key}".format_map(source)
        if isinstance(metadata := request.get("Metadata"), dict):
            request["Metadata"] = {_ascii(name).lower(): _ascii(value) for name, value in metadata.items()}
        check_request("s3", method.__name__, positional, request)
        return method(client, **request)

    return call


def _ascii(text: str) -> str:
    if not text.encode().isascii():
        raise invalid_parameter(f"S3 metadata can only contain ASCII characters, and {text!r} has others")
    return text


def _existing(bucket: str, key: str, method: str) -> StoredObject:
    if found := store().find(f"s3://{bucket}/{key}"):
        return found
    if method == "head_object":  # the answer to HEAD has no body in which to name the error
        raise service_error(method, 404, "404", "Not Found")
    raise service_error(method, 404, "NoSuchKey", "The specified key does not exist.", has_class=True)


def _headers_in(request: Mapping[str, Any]) -> dict[str, Any]:
    return {name: request[name] for name in HEADERS if name in request}


def _date_and_etag(found: StoredObject) -> dict[str, Any]:
    return {"LastModified": found.modified, "ETag": f'"{found.etag}"'}


def _description(found: StoredObject, **fields: Any) -> Answer:
    usual = {"AcceptRanges": "bytes", "ContentLength": len(found.data), "ContentType": "binary/octet-stream"}
    return answer(**{**usual, "Metadata": {}, **_date_and_etag(found), **found.headers, **fields})


def _entry(bucket: str, key: str) -> Answer:
    found = _existing(bucket, key, "list_objects")
    storage_class = found.headers.get("StorageClass", "STANDARD")
    return Answer(Key=key, Size=len(found.data), StorageClass=storage_class, **_date_and_etag(found))


def _content(body: Any) -> bytes:
    if hasattr(body, "read") and not unknown_of(body):
        data = body.read()  # As in boto3, a file that gives text is a `TypeError`.
        return content_of(data if unknown_of(data) else memoryview(data))
    if not (unknown_of(body) or isinstance(body, str | bytes | bytearray)):
        raise invalid_parameter(f"Invalid type for parameter Body: {type(body)}")
    return content_of(body)


def _extra(arguments: Mapping[str, Any] | None) -> Mapping[str, Any]:
    for name in arguments or ():
        if not FIELD_NAME.fullmatch(name):
            raise ValueError(f"Invalid extra_args key {name!r}: it must be a field such as 'ContentType'")
    return arguments or {}


def _page(bucket: str, prefix: str, delimiter: str, after: str, size: int) -> tuple[Answer, list[str]]:
    """Give one page of a listing, and the keys and common prefixes on it."""
    keys, prefixes = listing(f"s3://{bucket}", str(prefix), delimiter)
    left = sorted(name for name in (*keys, *prefixes) if name > after)
    names = left[: min(size, PAGE_SIZE)]
    only_if_any = {
        "Contents": [_entry(bucket, name) for name in names if name not in prefixes],
        "CommonPrefixes": [{"Prefix": name} for name in names if name in prefixes],
        "Delimiter": delimiter,
    }
    is_truncated = bool(names) and names != left
    page = answer(Name=bucket, Prefix=prefix, MaxKeys=size, EncodingType="url", IsTruncated=is_truncated)
    page.update({name: value for name, value in only_if_any.items() if value})
    return page, names


class Client(ServiceClient, StoreClient):
    def __init__(self) -> None:
        super().__init__("s3")

    @operation
    def put_object(self, *, Bucket: str, Key: str, Body: Any = b"", **request: Any) -> Answer:
        url = f"s3://{Bucket}/{Key}"
        if request.get("IfNoneMatch") == "*" and store().peek(url):
            raise service_error("put_object", 412, "PreconditionFailed", "The object exists already")
        store().write(url, _content(Body), _headers_in(request))
        return answer(ETag=_date_and_etag(_existing(Bucket, Key, "put_object"))["ETag"])

    @operation
    def head_object(self, *, Bucket: str, Key: str, **_: object) -> Answer:
        return _description(_existing(Bucket, Key, "head_object"))

    @operation
    def get_object(self, *, Bucket: str, Key: str, Range: str | None = None, **_: object) -> Answer:
        found = _existing(Bucket, Key, "get_object")
        first, _dash, last = (Range or "0-").removeprefix("bytes=").partition("-")
        start = int(first) if first else max(len(found.data) - int(last), 0)
        data = found.data[start : int(last) + 1 if first and last else None]
        part = {"ContentRange": f"bytes {start}-{start + len(data) - 1}/{len(found.data)}"} if Range else {}
        return _description(
            found, status=206 if Range else 200, Body=StreamingBody(data), ContentLength=len(data), **part
        )

    @operation
    def delete_object(self, *, Bucket: str, Key: str, **_: object) -> Answer:
        store().remove(f"s3://{Bucket}/{Key}")
        return answer(204)

    @operation
    def delete_objects(self, *, Bucket: str, Delete: dict[str, Any], **_: object) -> Answer:
        keys = [entry["Key"] for entry in Delete["Objects"]]
        if not 0 < len(keys) <= MOST_DELETED_AT_ONCE:
            message = f"It takes from 1 to {MOST_DELETED_AT_ONCE} objects, not {len(keys)}"
            raise service_error("delete_objects", 400, "MalformedXML", message)
        for key in keys:
            store().remove(f"s3://{Bucket}/{key}")
        return answer() if Delete.get("Quiet") else answer(Deleted=[Answer(Key=key) for key in keys])

    @operation
    def copy_object(self, *, Bucket: str, Key: str, CopySource: str, **request: Any) -> Answer:
        bucket, _slash, key = str(CopySource).removeprefix("/").partition("/")
        if not BUCKET_NAME.fullmatch(bucket):
            message = f"CopySource is written as bucket/key, not as {CopySource!r}"
            raise service_error("copy_object", 404, "NoSuchBucket", message, has_class=True)
        found, changes = _existing(bucket, key, "copy_object"), _headers_in(request)
        replaces = request.get("MetadataDirective") == "REPLACE"
        if (bucket, key) == (Bucket, Key) and not (replaces or changes):
            message = "An object cannot be copied onto itself without a change to its metadata or storage"
            raise service_error("copy_object", 400, "InvalidRequest", message, has_class=True)
        kept = {**found.headers, **{name: changes[name] for name in changes.keys() & {"StorageClass"}}}
        store().write(f"s3://{Bucket}/{Key}", found.data, changes if replaces else kept)
        return answer(CopyObjectResult=Answer(_date_and_etag(found)))

    @operation
    def list_objects_v2(
        self, *, Bucket: str, Prefix: str = "", Delimiter: str = "", MaxKeys: int = PAGE_SIZE, **request: Any
    ) -> Answer:
        after = request.get("ContinuationToken") or request.get("StartAfter", "")
        page, names = _page(Bucket, Prefix, Delimiter, after, MaxKeys)
        page["KeyCount"] = len(names)
        if page["IsTruncated"]:
            page["NextContinuationToken"] = names[-1]
        return page

    @operation
    def list_objects(
        self, *, Bucket: str, Prefix: str = "", Delimiter: str = "", MaxKeys: int = PAGE_SIZE, **request: Any
    ) -> Answer:
        page, names = _page(Bucket, Prefix, Delimiter, request.get("Marker", ""), MaxKeys)
        page["Marker"] = request.get("Marker", "")
        if page["IsTruncated"]:
            page["NextMarker"] = names[-1]
        return page

    @operation
    def create_bucket(self, *, Bucket: str, **_: object) -> Answer:
        store().make_folder(f"s3://{Bucket}")
        return answer(Location=f"/{Bucket}")

    @operation
    def head_bucket(self, *, Bucket: str, **_: object) -> Answer:
        if not store().has_bucket(f"s3://{Bucket}"):
            raise service_error("head_bucket", 404, "404", "Not Found")
        return answer()

    def get_paginator(self, operation_name: str) -> Any:
        token_names = {"list_objects": "Marker", "list_objects_v2": "ContinuationToken"}
        if not (unknown_of(operation_name) or has_operation("s3", operation_name)):
            raise KeyError(operation_name)
        if operation_name not in token_names:
            return unmodelled(f"{self.stands_for}.{operation_name}")
        return Paginator(getattr(self, operation_name), token_names[operation_name])

    def copy(
        self,
        CopySource: Any,
        Bucket: str,
        Key: str,
        ExtraArgs: Any = None,
        Callback: Any = None,
        SourceClient: Any = None,
        Config: Any = None,
    ) -> None:
        if not (isinstance(CopySource, dict) or unknown_of(CopySource)):
            raise TypeError("Expecting dictionary formatted: {'Bucket': bucket_name, 'Key': key}")
        self.head_object(Bucket=CopySource["Bucket"], Key=CopySource["Key"])
        self.copy_object(Bucket=Bucket, Key=Key, CopySource=CopySource, **_extra(ExtraArgs))

    def upload_file(
        self,
        Filename: str,
        Bucket: str,
        Key: str,
        ExtraArgs: Any = None,
        Callback: Any = None,
        Config: Any = None,
    ) -> None:
        self.put_object(Bucket=Bucket, Key=Key, Body=content_of_file(Filename), **_extra(ExtraArgs))

    def upload_fileobj(
        self,
        Fileobj: IO[bytes],
        Bucket: str,
        Key: str,
        ExtraArgs: Any = None,
        Callback: Any = None,
        Config: Any = None,
    ) -> None:
        if not hasattr(Fileobj, "read"):
            raise ValueError("Fileobj must implement read")
        data = _content(Fileobj)
        self.put_object(Bucket=Bucket, Key=Key, Body=data, **_extra(ExtraArgs))
        if len(data) < LARGEST_SINGLE_UPLOAD and getattr(Fileobj, "seekable", bool)():
            Fileobj.close()  # boto3 sends such a file as it is, and closes it afterwards

    def download_file(
        self,
        Bucket: str,
        Key: str,
        Filename: str,
        ExtraArgs: Any = None,
        Callback: Any = None,
        Config: Any = None,
    ) -> None:
        self.head_object(Bucket=Bucket, Key=Key, **_extra(ExtraArgs))
        Path(Filename).write_bytes(store().read(f"s3://{Bucket}/{Key}"))

    def download_fileobj(
        self,
        Bucket: str,
        Key: str,
        Fileobj: IO[bytes],
        ExtraArgs: Any = None,
        Callback: Any = None,
        Config: Any = None,
    ) -> None:
        if not hasattr(Fileobj, "write"):
            raise ValueError("Fileobj must implement write")
        self.head_object(Bucket=Bucket, Key=Key, **_extra(ExtraArgs))
        Fileobj.write(store().read(f"s3://{Bucket}/{Key}"))
