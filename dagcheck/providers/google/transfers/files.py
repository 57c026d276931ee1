"""Operators that copy files and objects to and from Google Cloud Storage."""

import posixpath
from glob import glob

from dagcheck.fakes.objects import store
from dagcheck.providers.amazon.operators.s3 import S3ListOperator
from dagcheck.providers.google import versions
from dagcheck.providers.google.hooks.gcs import gcs_hook, parse_gcs_url
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException

MAX_XCOM_SIZE = 49344


class LocalFilesystemToGCSOperator(BaseOperator):
    src: str | list[str]
    dst: str
    bucket: str
    gzip: bool

    def execute(self, context: Context) -> list[str] | None:
        paths = self.src if isinstance(self.src, list) else glob(self.src)
        into_folder = not posixpath.basename(self.dst)
        if not paths:
            raise FileNotFoundError(self.src)
        if len(paths) > 1 and not into_folder:
            raise ValueError("'dst' names one file. End it with a slash to upload several.")
        names = {path: self.dst + posixpath.basename(path) if into_folder else self.dst for path in paths}
        for path, name in names.items():
            gcs_hook(self).upload(self.bucket, name, path, gzip=self.gzip)
        urls = [f"gs://{self.bucket}/{name}" for name in names.values()]
        return urls if versions.COPIES_RETURN_THEIR_URLS else None


class GCSToLocalFilesystemOperator(BaseOperator):
    bucket: str
    object_name: str
    filename: str | None
    store_to_xcom_key: str | None

    def execute(self, context: Context) -> None:
        if not self.store_to_xcom_key:
            gcs_hook(self).download(self.bucket, self.object_name, self.filename)
            return
        if gcs_hook(self).get_size(self.bucket, self.object_name) >= MAX_XCOM_SIZE:
            raise AirflowException("The size of the downloaded file is too large to push to XCom!")
        data = gcs_hook(self).download_as_byte_array(self.bucket, self.object_name)
        text = data.decode(vars(self).get("file_encoding", "utf-8"))
        context["ti"].xcom_push(key=self.store_to_xcom_key, value=text)


class S3ToGCSOperator(S3ListOperator):
    dest_gcs: str
    replace: bool
    gzip: bool

    def execute(self, context: Context) -> list[str]:
        bucket, folder = parse_gcs_url(self.dest_gcs)
        if folder and not folder.endswith("/"):
            raise AirflowException(
                'The destination Google Cloud Storage path must end with a slash "/" or be empty.'
            )
        dropped = self.prefix if vars(self).get("apply_gcs_prefix") else ""
        copied = {}
        for key in super().execute(context):
            name = folder + key.removeprefix(dropped)
            if self.replace or not store().peek(f"gs://{bucket}/{name}"):
                data = store().read(f"s3://{self.bucket}/{key}")
                gcs_hook(self).upload(bucket, name, data=data, gzip=self.gzip)
                copied[key] = f"gs://{bucket}/{name}"
        return list(copied.values() if vars(self).get("return_gcs_uris") else copied)
