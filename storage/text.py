"""Turn the bytes of a user's file into text."""

import logging

from bs4 import UnicodeDammit

# Tried in this order, after any byte-order mark. The last takes every byte, so that no statistical guess is ever made.
ENCODINGS = ["utf-8", "windows-1252", "mac-roman"]
# Text in which every backslash is an escape that PostgreSQL's COPY, MySQL's OUTFILE or ClickHouse's TSV writes.
COPY_TEXT = r"[^\\]*(?:\\[\\tnrbfv0'][^\\]*)*"
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns that an empty file could not be decoded


def decoded(content: bytes) -> tuple[str, str]:
    """The text, and the name of the encoding that it was in."""
    found = UnicodeDammit(content, user_encodings=ENCODINGS)
    return found.unicode_markup or "", found.original_encoding or "utf-8"
