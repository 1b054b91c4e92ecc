"""The text format of COPY, which DuckDB does not read."""

import re
from collections.abc import Iterable, Iterator

# Text in which every backslash is an escape that PostgreSQL's COPY, MySQL's OUTFILE or ClickHouse's TSV writes.
COPY_TEXT = r"[^\\]*(?:\\[\\tnrbfv0'][^\\]*)*"
COPY_NULL = r"\N"
CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
ESCAPE = re.compile(r"(?s)\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))")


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
