"""One run at a time uses a machine."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...machine.waiting import wait_until
from ...storage.caches import ready_work_folder, work_folder
from ...storage.files import locked
from ...storage.home import folder


@contextmanager
def machine_lock(who: str, waiting_for: Callable[[str], None]) -> Iterator[Path]:
    """Wait for our turn, and yield an empty scratch folder."""
    across_homes = Path(tempfile.gettempdir()) / "benchgate-machine.lock"
    with ExitStack() as held:
        for lock, mode in ((folder() / "machine.lock", 0o644), (across_homes, 0o666)):
            held.enter_context(_in_turn(lock, mode, who, waiting_for))
        if not work_folder().parent.exists():
            held.callback(_remove_if_empty, work_folder().parent)
        shutil.rmtree(work_folder(), ignore_errors=True)
        held.callback(shutil.rmtree, work_folder(), ignore_errors=True)
        yield ready_work_folder()


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


@contextmanager
def _in_turn(lock: Path, mode: int, who: str, waiting_for: Callable[[str], None]) -> Iterator[None]:
    def take() -> bool:
        held.close()
        return held.enter_context(locked(lock, wait=False, mode=mode))

    def say_who_has_it() -> None:
        waiting_for(lock.read_text(errors="replace")[:200] or "another user's run")

    with ExitStack() as held:
        wait_until(take, pause=0.5, meanwhile=say_who_has_it)
        _sign(lock, f"{who} (process {os.getpid()})")
        held.callback(_sign, lock, "")
        yield


def _sign(lock: Path, text: str) -> None:
    # A lock file that we may only read can still be held, and so can a user's file of that name.
    with suppress(OSError), os.fdopen(os.open(lock, os.O_RDWR | os.O_NOFOLLOW), "r+b") as file:
        if re.fullmatch(rb"(.* \(process \d+\))?", file.read(1000)):
            file.truncate(file.seek(0))
            file.write(text.encode())
