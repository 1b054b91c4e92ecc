"""Standard output and error, through which all that a command prints must pass.

Text from a user's file, an engine or a result cannot control the terminal, and a reader that has gone away, as
`head` does, changes neither what the command does nor its exit code.
"""

import errno
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, TextIO, cast

# Control characters but for tabs and line ends, and the marks that make text read in another order.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EIO, errno.EBADF)


def escaped(text: str) -> str:
    """In JSON's notation, so that a JSON document keeps its values."""
    return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


@dataclass(eq=False)
class Output:
    """A stream that discards its output once writing fails. With `essential`, a full disk is still an error."""

    stream: TextIO
    essential: bool
    escaping: bool = True

    def write(self, text: str) -> int:
        with self._tolerating():
            self.stream.write(escaped(text) if self.escaping else text)
        return len(text)

    def flush(self) -> None:
        with self._tolerating():
            self.stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())
            if self.essential and error.errno not in READER_GONE:
                raise


def for_styles(stream: TextIO) -> TextIO:
    """The same stream for a writer that adds colours, and that escapes the text between them itself."""
    return cast(TextIO, replace(stream, escaping=False)) if isinstance(stream, Output) else stream


@contextmanager
def guarded_output(*, utf8: bool) -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character must not cost the result
        sys.stdout.reconfigure(encoding="utf-8" if utf8 else None, errors="replace")
    with ExitStack() as stack:
        for redirect, stream in ((redirect_stdout, sys.stdout), (redirect_stderr, sys.stderr)):
            opened = stream or stack.enter_context(open(os.devnull, "w"))  # noqa: PTH123
            output = Output(opened, essential=redirect is redirect_stdout)
            stack.enter_context(redirect(cast(TextIO, output)))
        yield
