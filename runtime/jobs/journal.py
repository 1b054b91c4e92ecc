"""Runs under way. Each leaves word of its progress, and the result to store should it be killed."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...contracts.errors import BenchgateError, ClientError, ExecutionError
from ...contracts.progress import Progress
from ...results import store
from ...results.signing import own_key
from ...results.stored import Stored
from ...storage.files import locked, write_atomically
from ...storage.home import check_writable, folder, home
from ...storage.signed_json import hmac_signer


class Journal:
    def __init__(self, run_id: str) -> None:
        self.folder = folder("active") / run_id
        self.lock = self.folder / "lock"

    @contextmanager
    def kept(self) -> Iterator[None]:
        """The run counts as alive while any process holds the lock."""
        self.folder.mkdir(exist_ok=True)
        with locked(self.lock, shared=True):
            yield

    def write_draft(self, rejected: Callable[[BenchgateError], Stored]) -> None:
        killed = ExecutionError(
            "RUN_INTERRUPTED",
            "The run's process ended before it could finish.",
            "It was killed, ran out of memory, or the machine went down.",
            "Run it again.",
        )
        write_atomically(self.folder / "if_killed.json", rejected(killed).model_dump_json())

    def write_progress(self, progress: Progress) -> None:
        write_atomically(self.folder / "progress.json", progress.model_dump_json(), durable=False)

    def progress(self) -> Progress | None:
        with suppress(OSError, ValueError):
            return Progress.model_validate_json((self.folder / "progress.json").read_bytes())
        return None

    def so_far(self) -> Stored | None:
        with suppress(ClientError):
            return store.read(self.folder / "if_killed.json")
        return None

    def request_cancellation(self) -> None:
        with suppress(FileNotFoundError):  # it has just ended
            (self.folder / "cancel").touch()

    def cancellation_requested(self) -> bool:
        return (self.folder / "cancel").exists()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def check_home() -> None:
    """Refuse a home that could not take a run's result, before the run does any work."""
    check_writable("results", "active", "logs")
    own_key()
    hmac_signer()


def journals() -> list[Journal]:
    return [Journal(lock.parent.name) for lock in folder("active").glob("*/lock") if lock.is_file()]


def store_killed_runs() -> None:
    """Store as rejected each run whose process is gone."""
    for journal in journals():
        with suppress(FileNotFoundError), locked(journal.lock, wait=False) as dead:
            if dead and (result := journal.so_far()):
                with suppress(FileExistsError):
                    store.save(result, as_latest=True)
                    (folder("unreported") / result.run.id).touch()
                journal.discard()


def unreported() -> list[Path]:
    """A file named after each killed run that Prefect has yet to hear about."""
    return [file for file in folder("unreported").iterdir() if store.find_file(file.name) and not file.lstat().st_size]


def log_path(run_id: str) -> Path:
    """Works even if the home does not, so that a failure can always be reported."""
    return home() / "logs" / f"{run_id}.log"


def log_file(run_id: str) -> Path:
    """Ready to be written to."""
    return folder("logs") / log_path(run_id).name
