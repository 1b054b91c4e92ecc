"""Start and stop a database server that belongs to one run, from the programs that are installed on this machine."""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ...contracts.errors import PlatformError
from ..engine import Engine

FOLDER = "{server-folder}"  # in a launch's commands and files, it becomes a short name for the server's folder
SHOWN_LINES = 4


def own_schema(url: str | None) -> str:
    """The schema that holds our tables. On a user's server no other run has it; a private one finds it again."""
    return f"benchgate_{secrets.token_hex(8)}" if url else "benchgate_private"


def find_program(title: str, name: str, install: str, places: Iterable[str] = (), but_not: str = "") -> Path:
    """Looks on the PATH, then in `places`: patterns of folders below the root, of which the newest version wins.

    A link to the program `but_not` is passed over.
    """
    folders = [str(folder) for pattern in places for folder in sorted(Path("/").glob(pattern), key=_version)[::-1]]
    for folder in (*os.get_exec_path(), *folders):
        if (found := shutil.which(name, path=folder)) and Path(found).resolve().name != but_not:
            return Path(found).resolve()
    raise PlatformError(
        "PLATFORM_NOT_INSTALLED",
        f"{title}'s server program, {name}, was not found.",
        "The server is not installed, or its programs are not on the PATH.",
        f"Run: {install}. Or use a server by connection.",
    )


def _version(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", str(folder))]


class ServerEngine(Engine):
    """It starts a private server, unless a connection names the user's."""

    restartable = True
    program: ClassVar["staticmethod[[], Path]"]  # finds the server's, or raises PLATFORM_NOT_INSTALLED

    @classmethod
    def installed_build(cls) -> object:
        return cls.program().stat().st_mtime_ns

    @classmethod
    def check_installed(cls, url: str | None = None) -> None:
        super().check_installed(url)
        if url is None:
            cls.program()


@dataclass(frozen=True)
class Launch:
    command: Sequence[str | Path]  # runs the server in the foreground
    initialize: Sequence[str | Path] = ()  # runs first, unless the folder was kept
    files: Mapping[str, str] = field(default_factory=dict, repr=False)  # a path in the folder -> its text
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)
    unprivileged: bool = False  # root runs it as the user nobody, who reaches the folder only by its short name
    works_in_folder: bool = False  # for a server that looks for its files by relative paths
    clean_stop: int = signal.SIGTERM  # after `keep`
    quick_stop: int = signal.SIGKILL


class PrivateServer:
    """Creates `folder` and serves from it. Server and folder go when this object closes or its process dies.

    After `keep` the folder stays, and the next object serves from it again. The server's output goes to the run's log.
    """

    short_folder: Path  # by which this process reaches a socket in the folder, however long the real path is

    def __init__(self, title: str, folder: Path) -> None:
        self.title = title
        self.folder = folder.absolute()
        self.kept = self.folder / "kept"
        self.reopened = self.kept.exists()
        self.password = self.kept.read_text() if self.reopened else secrets.token_hex(16)

    def start(self, launch: Launch, is_ready: Callable[[], bool], seconds: float = 120) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-I", Path(__file__).with_name("supervisor.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        order = {**vars(launch), "folder": self.folder, "placeholder": FOLDER}
        print(json.dumps(order, default=str), file=self.process.stdin, flush=True)
        started = self.process.stdout.readline().strip()
        self.short_folder = Path(started)
        deadline = time.monotonic() + seconds
        while started and self.process.poll() is None and time.monotonic() < deadline:
            if is_ready():
                return
            time.sleep(0.05)
        lines = self.close().replace(self.password, "***").strip().splitlines()
        errors = [line for line in lines if re.search(r"\b(error|fatal|panic)\b", line, re.IGNORECASE)]
        said = " ".join(line.strip()[:300] for line in errors[:SHOWN_LINES] or lines[-SHOWN_LINES:])
        raise PlatformError(
            "PLATFORM_START_FAILED",
            f"A private {self.title} server could not be started from {launch.command[0]}: {said or 'no message'}",
            "A setting is unknown or too large, the disk or memory is full, or the server's user may not run it.",
            "Act on the server's message, which is whole in the run's log. Or use a server by connection.",
        )

    def keep(self) -> None:
        self.kept.write_text(self.password)  # only the server's owner may enter the folder

    def close(self) -> str:
        """Returns the last lines of the server's log."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.close()
        tail = "" if self.process.stdout.closed else self.process.stdout.read()
        self.process.stdout.close()
        self.process.wait()
        return tail
