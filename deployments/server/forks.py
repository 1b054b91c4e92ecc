"""The warm process's side: fork for each caller, and make the fork as the caller's own process would have been."""

import fcntl
import json
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...storage.digests import TICK_SECONDS
from . import WARM_SOCKET, idle_seconds
from .warm import MOST_BYTES, MOST_FILES, is_same_user

Stamps = dict[str, tuple[int, int] | None]


def fork_for_callers(state: str, imports_began: int, settings: list[str]) -> str:
    """Returns only in a fork, with the name of the function to call there.

    This process listens in the current folder, until it is idle, stopped or replaced, or its code has changed.
    `imports_began` is in nanoseconds, and `settings` are files that the imports read.
    """
    modules = [vars(module).get("__file__") for module in list(sys.modules.values())]
    sources = [*sys.path, *filter(None, modules), *settings]
    imported, draft = _stamps(sources), Path(f"{WARM_SOCKET}.{os.getpid()}")
    if any(stamp and stamp[1] >= imports_began - TICK_SECONDS * 1e9 for stamp in imported.values()):
        os._exit(0)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(draft.name)
    listener.listen()
    listener.settimeout(1)
    draft.replace(WARM_SOCKET)
    ours, last_used = _stamps([WARM_SOCKET]), time.monotonic()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # lets our starter go on
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while _stamps([WARM_SOCKET]) == ours and time.monotonic() - last_used < idle_seconds():
        try:
            caller, _ = listener.accept()
        except TimeoutError:
            continue
        if _stamps(sources) != imported:
            break
        if is_same_user(caller) and os.fork() == 0:
            listener.close()
            return _serve(caller, state)
        caller.close()
        last_used = time.monotonic()
    os._exit(0)


def _stamps(paths: list[str]) -> Stamps:
    """Each one's inode and change time. A folder's changes when a package is installed in it."""
    stamps: Stamps = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            stamps[path] = status.st_ino, status.st_ctime_ns
    return stamps


def _serve(caller: socket.socket, state: str) -> str:
    """Returns in a further fork. This one waits for it, and tells the caller how it ended."""
    message, files, *_ = socket.recv_fds(caller, MOST_BYTES, MOST_FILES)
    if not message or (request := json.loads(message))["state"] != state:
        os._exit(0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (fork := os.fork()):
        _stand_in(caller, request, files)
        return request["function"]
    for file in files:
        os.close(file)
    code = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
    with suppress(OSError):
        caller.send(b"%d" % code)
    os._exit(0)


def _stand_in(caller: socket.socket, request: dict[str, Any], files: list[int]) -> None:
    os.setsid()
    os.fchdir(files[0])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.argv[:] = request["argv"]
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        usual = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
        signal.signal(number, signal.SIG_IGN if number in request["ignored"] else usual)
    signal.pthread_sigmask(signal.SIG_SETMASK, request["blocked"])

    # The caller sends nothing more, so the next event on its socket is its death. The kernel then kills us.
    fcntl.fcntl(caller, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(caller, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(caller, fcntl.F_SETFL, os.O_ASYNC)
    caller.send(b"%d" % os.getpid())
    caller.close()

    out_of_the_way = [fcntl.fcntl(file, fcntl.F_DUPFD, max(request["files"]) + 1) for file in files[1:]]
    for file in files:
        os.close(file)
    for file, number in zip(out_of_the_way, request["files"], strict=True):
        os.dup2(file, number)
        os.close(file)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old, by_line = getattr(sys, name), name == "stderr" or bool(os.environ.get("PYTHONUNBUFFERED"))
        new = os.fdopen(number, old.mode, 1 if by_line else -1, old.encoding, old.errors, "\n", closefd=False)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
