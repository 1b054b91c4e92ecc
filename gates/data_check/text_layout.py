"""Work out from its first lines how a delimited file is laid out."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from ...contracts.tables import Table
from ...storage.text import decoded

SEPARATORS = "|,\t;\x01"  # the last is Hive's
SAMPLE_BYTES = 65_536


@dataclass(frozen=True)
class Layout:
    encoding: str
    separator: str
    lines_above: int  # lines before the first row of data, including the header
    titles: int  # those of them that are neither blank nor the header
    header: list[str] | None
    width: int  # fields in a row of data
    has_data: bool
    spaced: bool  # a blank follows every separator


def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def detect_layout(sample: bytes, table: Table) -> Layout:
    text, found = decoded(sample)
    encoding = "utf-16" if found.startswith("utf-16") else "utf8"  # the only two that data files may have
    lines = re.split(r"\r\n|\r|\n", text)
    whole = lines[:-1] if len(sample) == SAMPLE_BYTES else lines
    layouts = (_layout(whole[:100], encoding, separator, table) for separator in SEPARATORS)
    return min(layouts, key=lambda layout: (layout.width < 2, abs(layout.width - len(table.columns))))


def _layout(lines: list[str], encoding: str, separator: str, table: Table) -> Layout:
    rows = [next(csv.reader([line], delimiter=separator), []) for line in lines]
    numeric = [row for row in rows if len(row) > 1 and any(map(_is_number, row))]
    width = Counter(map(len, numeric)).most_common(1)[0][0] if numeric else max(map(len, rows), default=0)
    names = {plain_name(name) for column in table.column_names for name in (column, column.partition("_")[2])}
    keyed = next((at for at, row in enumerate(rows) if len(row) > 1 and _is_number(row[0])), len(rows))
    named = next((at for at in range(keyed) if len(names.intersection(map(plain_name, rows[at]))) > 1), None)
    # A header of other names is as wide as the data and no name begins with a digit. A title is narrower.
    wide = next((at for at in range(keyed) if _filled(rows[at]) >= max(3, width - 1)), keyed)
    if named is None and wide < keyed and not any(cell.strip()[:1].isdigit() for cell in rows[wide]):
        named = wide
    top = wide if named is None else named
    titles, first = sum(map(bool, map(_filled, rows[:top]))), top + (named is not None)
    header = None if named is None else rows[named]
    data = [row for row in rows[first:] if _filled(row)]
    spaced = all(cell.startswith(" ") for row in data for cell in row[1:] if cell)
    return Layout(encoding, separator, first, titles, header, width, bool(data), spaced)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?\d[\d.,]*\s*", cell))
