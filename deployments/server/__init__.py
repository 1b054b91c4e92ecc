"""The Prefect server under the home folder, seen from outside: find it, start it, stop it."""

import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ...contracts.errors import BenchgateError, ServerError
from ...machine.processes import environment_without_prefect, start_detached
from ...machine.waiting import wait_until
from ...storage.caches import SERVER
from ...storage.files import is_locked, locked, stored_secret
from ...storage.home import check_writable, folder, home, unusable

WARM_SOCKET = "warm.sock"
START_SECONDS = 180
STOP_SECONDS = 15
REVIVAL_SECONDS = 10  # at least, between two, so that a server that cannot start does not hog the machine


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    @property
    def api_url(self) -> str:
        return f"{self.url}/api"


def server_file(name: str) -> Path:
    path = SERVER.claim(folder(SERVER.folder().name))  # a project's folder may have a prefect/ of its own
    if path.stat().st_mode & 0o077:
        path.chmod(0o700)  # its database holds the secrets of connections
    return path / name


def idle_seconds() -> float:
    """After which the server ends, and likewise the warm process."""
    return float(os.environ.get("BENCHGATE_SERVER_IDLE_SECONDS") or 600)


def password_file() -> Path:
    return server_file("password")


def credentials() -> str:
    return f"benchgate:{stored_secret(password_file())}"


def server_log() -> Path:
    return folder("logs") / "benchgate-server.log"


def running() -> Server | None:
    """The server, if it is ready."""
    if _alive():
        with suppress(OSError, ValueError):
            found = Server(**json.loads(server_file("address.json").read_text()))
            _check_on_this_machine(found)
            return found
    return None


def machine_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return "unknown"


def _check_on_this_machine(found: Server) -> None:
    """In a home on NFS, another machine's server would give us a port and a process id that mean nothing here."""
    with suppress(FileNotFoundError):
        pid, _, machine = server_file("machine").read_text().partition(" ")
        if pid == str(found.pid) and machine != machine_id():
            raise unusable(f"Another machine is using {home()}.", "The home is on a shared file system, such as NFS.")


@contextmanager
def in_use() -> Iterator[Server]:
    """The server, started if need be. It does not count as idle until the block ends."""
    with locked(server_file("users.lock"), shared=True):
        with locked(server_file("start.lock")):
            server = running() or _start()
        yield server


@contextmanager
def kept_alive() -> Iterator[None]:
    """Start the server again if it dies. It takes its old port, and Prefect's client retries for a minute."""
    over = threading.Event()

    def keep() -> None:
        while not over.wait(0.5):
            with suppress(OSError, BenchgateError):
                if not _alive() and launch():
                    over.wait(REVIVAL_SECONDS)

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        over.set()
        keeper.join()


def is_in_use() -> bool:
    with locked(server_file("users.lock"), wait=False) as unused:
        return not unused and running() is not None


def stop() -> bool:
    """Whether there was a server to stop. The warm process ends too, since its socket is gone."""
    server_file(WARM_SOCKET).unlink(missing_ok=True)
    if not (server := running()):
        return False
    for request in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.kill(server.pid, request)
        if wait_until(lambda: not _alive(), STOP_SECONDS):
            break
    return True


def launch() -> bool:
    """Start the server without waiting for it to be ready. False if there is one already."""
    with locked(server_file("start.lock"), wait=False) as ours:
        if ours and not _alive():
            _spawn()
            return True
    return False


def _alive() -> bool:
    return is_locked(server_file("alive.lock"))


def _spawn() -> None:
    check_writable(server_file(".").name, "logs")
    credentials()  # a damaged password is refused here, where the user hears of it
    server_file("address.json").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        server_log().replace(server_log().with_name("benchgate-server-before.log"))
    environment = {**environment_without_prefect(), "BENCHGATE_HOME": str(home())}
    with server_log().open("wb") as log:
        start_detached(f"{__package__}.process", server_file("."), environment, log, log)
    wait_until(_alive, STOP_SECONDS)


def _start() -> Server:
    # One that is on its way out must go first; one that was launched may yet come up.
    wait_until(lambda: running() or not _alive(), START_SECONDS)
    if not _alive():
        _spawn()
        wait_until(lambda: running() or not _alive(), START_SECONDS)
    if server := running():
        return server
    raise ServerError(
        "PREFECT_SERVER_FAILED",
        "The local Prefect server did not start.",
        "Its database is damaged, or the disk is full.",
        f"Read {server_log()}. Deleting {server_file('prefect.db')} resets the server: stored results stay, "
        "while Prefect's own history and any stored connections go.",
        log=str(server_log()),
    )
