"""Give any exception the shape of a benchgate error."""

import errno
import traceback
from contextlib import suppress
from pathlib import Path

from ..contracts.errors import BenchgateError, ExecutionError, ServerError, cancelled


def structured(error: BaseException, log: Path) -> BenchgateError:
    """The traceback of an unforeseen error goes to the log."""
    if isinstance(error, BenchgateError):
        return error
    if not isinstance(error, Exception):
        return cancelled()
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        action = "Free some space, for instance with `benchgate data clean`, and retry."
        return ExecutionError(
            "DISK_FULL", "The disk is full.", "Something filled it while benchgate was writing.", action
        )
    with suppress(OSError), log.open("a") as file:
        traceback.print_exception(error, file=file)
    return ServerError(
        "INTERNAL_ERROR",
        f"Unexpected {type(error).__name__}: {str(error)[:300]}",
        "A fault in benchgate or Prefect.",
        f"Retry once. If it happens again, report it with the log: {log}",
        log=str(log),
    )
