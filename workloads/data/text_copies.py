"""Rewrite delimited text that DuckDB does not read as CSV that it does. Lines come with their endings as they are."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _csv import Reader

COPY_NULL = r"\N"
CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
ESCAPE = re.compile(r"(?s)\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))")


def tidied(lines: Iterable[str], delimiter: str, quote: str, escape: str | None) -> Iterator[str]:
    """Every row ends in LF, and a line of spaces is left empty. Line breaks within quotes stay as they are."""
    row: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            row.append(line)
            yield line.replace(delimiter, "\x1f")

    for _ in row_reader(noted(), quote, escape):
        text = "".join(row).rstrip("\r\n")
        row.clear()
        yield f"{text}\n" if text.strip(" \t") or delimiter in text else "\n"


def row_reader(lines: Iterable[str], quote: str, escape: str | None) -> "Reader":
    """For lines whose delimiter, which may be longer than one character, has been replaced by \\x1f."""
    csv.field_size_limit(2**31 - 1)  # DuckDB judges the length
    return csv.reader(
        lines,
        delimiter="\x1f",
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        escapechar=escape if escape and escape != quote else None,
        skipinitialspace=True,
    )


def from_copy_text(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """PostgreSQL's COPY text, MySQL's OUTFILE and ClickHouse's TSV have no quotes, and escape with a backslash."""
    field = re.compile(rf"(?s)((?:\\.|(?!{re.escape(delimiter)}).)*){re.escape(delimiter)}")
    row = ""
    for line in lines:
        row += line
        text = row.rstrip("\r\n")
        if (len(text) - len(text.rstrip("\\"))) % 2 and text != row:  # MySQL escapes a line break itself
            continue
        row = ""
        if '"' not in text and "\\" not in text:
            yield f"{text}\n"
        elif text != "\\.":  # which ends the data of a dump
            yield delimiter.join(map(_as_csv, field.findall(text + delimiter))) + "\n"
    yield row


def _as_csv(field: str) -> str:
    return field if field == COPY_NULL else '"' + ESCAPE.sub(_unescaped, field).replace('"', '""') + '"'


def _unescaped(escape: re.Match[str]) -> str:
    octal, hexadecimal, other = escape.groups()
    if other:
        return CONTROLS.get(other, other)
    return bytes([int(octal, 8) % 256 if octal else int(hexadecimal, 16)]).decode(errors="surrogateescape")
