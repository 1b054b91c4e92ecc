"""Give any exception the shape of a benchgate error."""

import errno
import os
import traceback
from contextlib import suppress
from pathlib import Path

from ..contracts.errors import BenchgateError, ExecutionError, ServerError, cancelled
from ..storage.home import home, unusable

REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ESTALE, errno.ENOTSUP, errno.ENOTDIR, errno.EISDIR, errno.EIO)


def structured(error: BaseException, log: Path) -> BenchgateError:
    """The traceback of an unforeseen error goes to the log."""
    if _is_full_disk(error):
        action = "Free some space, for instance with `benchgate data clean`, and retry."
        cause = error.message if isinstance(error, BenchgateError) else "Something filled it while benchgate wrote."
        return ExecutionError("DISK_FULL", "The disk is full.", cause, action)
    if isinstance(error, BenchgateError):
        return error
    if not isinstance(error, Exception) and type(error).__name__ != "PanicException":  # each Rust library has its own
        return cancelled()
    if _is_refused_by_home(error):
        cause = (
            "The home is read-only, belongs to another user, or is on a file system that lacks what benchgate needs."
        )
        return unusable(f"Cannot use the home folder: {str(error)[:300]}", cause)
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a") as file:
            traceback.print_exception(error, file=file)
    return ServerError(
        "INTERNAL_ERROR",
        f"Unexpected {type(error).__name__}: {str(error)[:300]}",
        "A fault in benchgate or Prefect.",
        f"Retry once. If it happens again, report it with the log: {log}",
        log=str(log),
    )


def _is_refused_by_home(error: BaseException) -> bool:
    """Libraries written in other languages give the path and the system's words only in their message."""
    said = f"{error} {getattr(error, 'filename', '')}"
    in_home = any(str(path) in said for path in (home(), os.path.realpath(home())))
    return in_home and any(os.strerror(number) in said for number in REFUSALS)


def _is_full_disk(error: BaseException) -> bool:
    """Engines and generators pass on the system's words, but not its error number."""
    if isinstance(error, BenchgateError) and (error.category == "CLIENT" or error.code == "DISK_FULL"):
        return False
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))
