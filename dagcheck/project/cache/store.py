"""The cache's folder: an encrypted file for each entry, and claims that keep processes from the same work.

Answers and worlds hold secrets, and cache folders get uploaded. So entries are encrypted, and named by a
keyed hash, under a key that stays in the user's home. A damaged or planted entry fails to decrypt.
"""

import hmac
import os
import shutil
import time
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from tempfile import mkstemp
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from dagcheck.worker.host.launcher import user_cache

KEY_SIZE, NONCE_SIZE = 32, 12
MOMENT = 0.02  # seconds
IDLE = ("stopped", "zombie")  # as psutil names a process after Ctrl-Z, and after a kill
LIFETIME = 30 * 86400  # seconds. Each edit of the world leaves a whole set of entries behind
GENERATIONS_KEPT = 8  # each Airflow version or choice of rules is one
MARKERS = {
    ".gitignore": "*\n",
    "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n",  # tells backup tools to pass it over
}


class Claim(NamedTuple):
    name: str
    made_ns: int  # by the file system's clock


class Taken(Exception):
    """Another process is working on that entry."""


class Store:
    def __init__(self, folder: Path, generation: bytes) -> None:
        """`generation` is what all entries depend on. Raises `OSError` if there is no place for a key."""
        key = _users_key()
        self._naming_key = hmac.digest(key, b"names", "sha256")
        self._cipher = AESGCM(hmac.digest(key, b"entries", "sha256"))
        self._root = folder
        self._is_prepared = False
        self._generation = self.name(generation)
        self._folder = os.path.join(folder, f"answers-{self._generation}", "")

    def name(self, identity: bytes) -> str:
        return blake2b(identity, key=self._naming_key, digest_size=16).hexdigest()

    def read(self, name: str) -> bytes | None:
        try:
            with open(self._folder + name, "rb", buffering=0) as file:
                sealed = memoryview(file.read())
            return self._cipher.decrypt(sealed[:NONCE_SIZE], sealed[NONCE_SIZE:], self._label(name))
        except (OSError, ValueError, InvalidTag):
            return None

    def claim(self, name: str, *, by_force: bool = False) -> Claim | None:
        """The right to write an entry. None if the cache cannot be written."""
        draft = self._draft(name)
        try:
            if not self._is_prepared:
                self._make_folder()
                self._sweep()
                self._is_prepared = True
            if os.path.lexists(draft) and (by_force or _is_abandoned(draft)):
                os.remove(draft)
            with open(draft, "xb", buffering=0) as file:
                file.write(b"%d" % os.getpid())
                return Claim(name, os.fstat(file.fileno()).st_ctime_ns)
        except FileExistsError:
            if by_force or not os.path.isdir(self._folder):
                return None
            raise Taken from None
        except OSError:
            return None

    def fulfil(self, claim: Claim, content: bytes) -> None:
        nonce = os.urandom(NONCE_SIZE)
        try:
            with open(self._draft(claim.name), "r+b") as file:
                file.write(nonce + self._cipher.encrypt(nonce, content, self._label(claim.name)))
            os.replace(self._draft(claim.name), self._folder + claim.name)
        except OSError:
            self.release(claim)

    def release(self, claim: Claim) -> None:
        with suppress(OSError):
            os.remove(self._draft(claim.name))

    def _draft(self, name: str) -> str:
        return f"{self._folder}{name}.draft"

    def _label(self, name: str) -> bytes:
        return (self._generation + name).encode()

    def _sweep(self) -> None:
        """Remove old entries. Their age counts from the newest entry, since a test may freeze the clock."""
        with suppress(OSError), os.scandir(self._folder) as entries:
            ages = {each.path: each.stat().st_mtime for each in entries if each.name not in MARKERS}
            oldest_kept = max(ages.values(), default=0) - LIFETIME
            for path in (path for path, written in ages.items() if written < oldest_kept):
                os.remove(path)

    def _make_folder(self) -> None:
        if os.path.isdir(self._folder):
            return
        is_ours = not self._root.exists() or not any(self._root.iterdir())
        os.makedirs(self._folder, exist_ok=True)
        for folder in (self._root, Path(self._folder)) if is_ours else (Path(self._folder),):
            for name, text in MARKERS.items():
                (folder / name).write_text(text)
        generations = sorted(self._root.glob("answers-" + "[0-9a-f]" * 32), key=os.path.getmtime)
        for old in generations[:-GENERATIONS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)


def _is_abandoned(draft: str) -> bool:
    import psutil

    for _ in range(2):
        try:
            pid = int(Path(draft).read_bytes()[:20])
            return pid == os.getpid() or psutil.Process(pid).status() in IDLE
        except psutil.Error:
            return True
        except (OSError, ValueError, OverflowError):
            time.sleep(MOMENT)  # a claim holds no process id while it is being made or fulfilled
    return os.path.lexists(draft)


def _users_key() -> bytes:
    file = Path(user_cache(), "key")
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = mkstemp(dir=file.parent)  # which only the user can read
        with open(descriptor, "wb") as stream:
            stream.write(os.urandom(KEY_SIZE))
        with suppress(FileExistsError):  # of processes that race, all use the first one's
            os.link(draft, file)
        os.remove(draft)
    return file.read_bytes()
