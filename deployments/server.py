"""The Prefect server under the home folder, seen from outside: find it, start it, stop it."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..contracts.errors import ServerError
from ..contracts.files import is_locked, locked, stored_secret
from ..contracts.home import folder, home

START_SECONDS = 180
STOP_SECONDS = 15


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    @property
    def api_url(self) -> str:
        return f"{self.url}/api"


def server_file(name: str) -> Path:
    path = folder("prefect")
    path.chmod(0o700)  # its database holds the secrets of connections
    return path / name


def password_file() -> Path:
    return server_file("password")


def credentials() -> str:
    return f"benchgate:{stored_secret(password_file())}"


def server_log() -> Path:
    return folder("logs") / "server.log"


def running() -> Server | None:
    """The server, if it is ready."""
    if is_locked(server_file("alive.lock")):
        with suppress(OSError, ValueError):
            return Server(**json.loads(server_file("address.json").read_text()))
    return None


@contextmanager
def in_use() -> Iterator[Server]:
    """The server, started if need be. It does not count as idle until the block ends."""
    with locked(server_file("users.lock"), shared=True):
        with locked(server_file("start.lock")):
            server = running() or _start()
        yield server


def is_in_use() -> bool:
    with locked(server_file("users.lock"), wait=False) as unused:
        return not unused and running() is not None


def stop() -> bool:
    """Whether there was a server to stop."""
    if not (server := running()):
        return False
    for request in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.kill(server.pid, request)
        if _wait_until_gone():
            break
    return True


def _wait_until_gone() -> bool:
    deadline = time.monotonic() + STOP_SECONDS
    while is_locked(server_file("alive.lock")) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not is_locked(server_file("alive.lock"))


def _start() -> Server:
    deadline = time.monotonic() + START_SECONDS
    # One that is on its way out must go first; one whose starter was interrupted may yet come up.
    while is_locked(server_file("alive.lock")) and time.monotonic() < deadline:
        if server := running():
            return server
        time.sleep(0.05)
    server_file("address.json").unlink(missing_ok=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    with server_log().open("wb") as log:
        # Through a shell that exits at once, so that the server is no child of ours.
        subprocess.run(
            ["/bin/sh", "-c", '"$0" -P -m "$1" &', sys.executable, f"{__package__}.server_process"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=server_file("."),
            env={**environment, "BENCHGATE_HOME": str(home())},
            start_new_session=True,
            check=True,
        )
    born_by = time.monotonic() + STOP_SECONDS
    while not (server := running()):
        now = time.monotonic()
        if now > deadline or (now > born_by and not is_locked(server_file("alive.lock"))):
            raise ServerError(
                "PREFECT_SERVER_FAILED",
                "The local Prefect server did not start.",
                "Its database is damaged, or the disk is full.",
                f"Read {server_log()}. Deleting {server_file('prefect.db')} resets the server: stored results stay, "
                "while Prefect's own history and any stored connections go.",
                log=str(server_log()),
            )
        time.sleep(0.05)
    return server
