"""`SFTPOperator`."""

import os
import posixpath
from typing import Any

from dagcheck.providers.releases import exception_class
from dagcheck.providers.sftp import versions
from dagcheck.providers.sftp.hooks import SFTPHook, sftp_hook
from dagcheck.standin.definition.operator import BaseOperator, Context
from dagcheck.standin.exceptions import AirflowException

TRANSFER_ERROR = "airflow.providers.sftp.exceptions.SFTPOperationError"


def _paths(given: str | list[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


class SFTPOperator(BaseOperator):
    local_filepath: str | list[str] | None
    remote_filepath: str | list[str]
    operation: str | None
    create_intermediate_dirs: bool

    def execute(self, context: Context) -> Any:
        operation = (self.operation or "put").lower()
        local, remote = _paths(self.local_filepath), _paths(self.remote_filepath)
        if operation not in ("get", "put", "delete"):
            raise TypeError(f"Unsupported operation value {self.operation}, expected get, put or delete")
        if len(local) != (0 if operation == "delete" else len(remote)):
            raise ValueError(f"{len(local)} paths in local_filepath, {len(remote)} in remote_filepath")
        hook = sftp_hook(self)
        try:
            for place, path in enumerate(remote):
                if operation == "delete":
                    _delete(hook, path)
                else:
                    (self._get if operation == "get" else self._put)(hook, path, local[place])
        except (OSError, AirflowException) as error:
            message = f"Error while processing {operation.upper()} operation, error: {error}"
            raise exception_class(TRANSFER_ERROR, AirflowException)(message) from error
        return self.local_filepath

    def _get(self, hook: SFTPHook, remote: str, local: str) -> None:
        if self.create_intermediate_dirs:
            os.makedirs(os.path.dirname(local) or ".", exist_ok=True)
        if hook.get_conn().is_folder(remote):
            hook.retrieve_directory(remote, local)
        else:
            hook.retrieve_file(remote, local)

    def _put(self, hook: SFTPHook, remote: str, local: str) -> None:
        if self.create_intermediate_dirs:
            hook.create_directory(posixpath.dirname(remote))
        if os.path.isdir(local):
            hook.store_directory(remote, local)
        else:
            hook.store_file(remote, local)


def _delete(hook: SFTPHook, path: str) -> None:
    if hook.get_conn().is_folder(path):
        hook.delete_directory(path, include_files=True)
    else:
        try:
            hook.delete_file(path)
        except FileNotFoundError:
            if not versions.DELETING_A_MISSING_FILE_SUCCEEDS:
                raise
