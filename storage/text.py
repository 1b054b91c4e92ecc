"""Turn the bytes of a user's file into text."""

import logging
from pathlib import Path

from ..contracts.errors import invalid

# Tried in this order, after any byte-order mark. The last takes every byte, so that no statistical guess is ever made.
ENCODINGS = ["utf-8", "windows-1252", "mac-roman"]
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns that an empty file could not be decoded


def decoded(content: bytes) -> tuple[str, str]:
    """The text, and the name of the encoding that it was in."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(content, user_encodings=ENCODINGS)
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def read_text(path: Path, largest: int, field: str, action: str) -> str:
    """Refuses a file that cannot be read, or has more than `largest` bytes, as an invalid `field`."""
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(largest + 1)
    except OSError as error:
        raise invalid(field, f"Cannot read {path}: {error.strerror}.", action) from None
    if len(content) > largest:
        size = f"{largest // 10**6} MB" if largest >= 10**6 else f"{largest // 1000} kB"
        raise invalid(field, f"{path} is larger than {size}.", action)
    return decoded(content)[0]
