"""Call the command without paying for a new process."""

import gc
import io
import os
import signal
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pkgutil import resolve_name
from subprocess import CompletedProcess
from unittest.mock import patch

from benchgate.__main__ import CLI


def call(*arguments, input="", cwd="."):
    command, out, err = ["benchgate", *map(str, arguments)], io.StringIO(), io.StringIO()
    handlers = {name: signal.getsignal(name) for name in (signal.SIGTERM, signal.SIGHUP)}
    try:
        with (
            patch.object(sys, "argv", command),
            patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode()), encoding="utf-8")),
            patch.object(gc, "set_threshold"),
            patch.dict(os.environ),
            chdir(cwd),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            exit_code = resolve_name(CLI)()
    finally:
        for name, handler in handlers.items():
            signal.signal(name, handler)
    return CompletedProcess(command, exit_code or 0, out.getvalue(), err.getvalue())
