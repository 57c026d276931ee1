"""paramiko's SSH client. Its commands are recorded, not run."""

from typing import Any, Self

from dagcheck.fakes.partial import PartialFake, unmodelled
from dagcheck.providers.ssh.clients.sftp import SftpClient
from dagcheck.sandbox import current


class SshClient(PartialFake):
    stands_for = "paramiko.SSHClient"
    only_others = (
        *("connect", "get_host_keys", "get_transport", "invoke_shell", "load_host_keys"),
        *("load_system_host_keys", "save_host_keys", "set_log_channel", "set_missing_host_key_policy"),
    )

    def __init__(self, host: str) -> None:
        self._host = host

    def exec_command(self, command: str, *_: object, **__: object) -> tuple[Any, Any, Any]:
        current().record("ssh", command, command=command, remote_host=self._host)
        outcome = unmodelled("the outcome of a command over SSH")
        return outcome, outcome, outcome

    def open_sftp(self) -> SftpClient:
        return SftpClient(self._host)

    def close(self) -> None:
        """There is no connection to close."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
