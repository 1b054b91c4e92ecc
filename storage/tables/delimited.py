"""Split delimited text into rows, and find its delimiter and the row at which its table begins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..text import decoded
from .finder import compression_of

DELIMITERS = ",|;\t"
HEAD_BYTES, HEAD_LINES = 2**20, 2000
MAX_LINE_BYTES = 2_000_000
ROWS_COMPARED = 200  # below a row that may be the first


class Row(NamedTuple):
    line: int  # the number of lines above it
    cells: list[str]
    text: str


@dataclass(frozen=True)
class Layout:
    delimiter: str
    rows: list[Row]  # the header or else the first row of data, and some that follow. What is above them is a title


def opened(path: Path) -> io.BufferedReader:
    """Its bytes, decompressed."""
    import pyarrow as pa

    return io.BufferedReader(pa.input_stream(path, compression_of(path)))


def read_head(path: Path, encoding: str | None = None) -> tuple[list[str], str]:
    """The first lines of a file that may be too large for memory, and their encoding."""
    with opened(path) as file:
        head, rest = file.read(HEAD_BYTES), file.readline(MAX_LINE_BYTES)
    head += rest[: len(rest) // 2 * 2] if rest.endswith(b"\n") else rest  # whole characters, in UTF-16 too
    text, encoding = (head.decode(encoding, "replace"), encoding) if encoding else decoded(head)
    return list(islice(io.StringIO(text.removeprefix("\ufeff"), newline=None), HEAD_LINES)), encoding


def split_rows(
    lines: Iterable[str], delimiter: str, quote: str = '"', escape: str | None = None, *, strict: bool = False
) -> Iterator[Row]:
    """With `strict`, a misplaced quote raises csv.Error."""
    mark, taken = delimiter if len(delimiter) == 1 else "\x1f", []  # the csv module takes only one character

    def noted() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line.replace(delimiter, mark)

    csv.field_size_limit(2**31 - 1)  # callers have their own limits
    reader = csv.reader(
        noted(),
        delimiter=mark,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        escapechar=escape if escape and escape != quote else None,
        skipinitialspace=True,
        strict=strict,
    )
    for cells in reader:
        own = cells if mark == delimiter else [cell.replace(mark, delimiter) for cell in cells]
        yield Row(reader.line_num - len(taken), own, "".join(taken))
        taken.clear()


def find_layout(
    lines: Sequence[str],
    fit: Callable[[list[str]], bool | tuple[int, ...]] = lambda cells: False,
    within: int = 50,
    delimiters: Sequence[str] = DELIMITERS,
    quote: str = '"',
    escape: str | None = None,
) -> Layout:
    """The table begins at one of the first `within` rows. `fit` ranks a row's cells by what the caller knows of it.

    Of rows that fit alike, the best has the delimiter that is in most lines, and is the first that fits at all or
    is wide. Within one row, a delimiter wins by the lines of the same width, then by standing next to quotes, then
    by its number, and last by its place in `delimiters`.
    """
    bare, ranked = unquoted("".join(lines[: within + ROWS_COMPARED])), []
    for mark in (mark for mark in delimiters if mark in bare or mark == delimiters[0]):
        filled = (row for row in split_rows(lines, mark, quote, escape) if row.cells[1:] or "".join(row.cells).strip())
        rows = list(islice(filled, within + ROWS_COMPARED)) or [Row(0, [""], "")]
        counts = Counter(line.count(mark) for line in bare.split("\n") if mark in line)
        at_quotes = sum(map(bare.count, (f'"{mark}', f'{mark}"', f'{mark} "')))
        for at, (line, cells, text) in enumerate(rows[:within]):
            own = fit(cells)
            if count := unquoted(text).count(mark):
                rank = own, counts.total(), bool(own) or is_wide(cells), -line, counts[count], at_quotes, count
            else:
                rank = own, 0, False, -line
            ranked.append((rank, mark, rows, at))
    _, mark, rows, at = max(ranked, key=lambda each: each[0])
    return Layout(mark, rows[at:])


def is_wide(cells: Sequence[str]) -> bool:
    """A spreadsheet pads a title with empty cells. pandas writes ",name" above an index and one column."""
    return any(cell.strip() for cell in cells[1:])


def unquoted(text: str) -> str:
    """With each quoted part left empty."""
    return re.sub(r'"[^"]*"', '""', text)
