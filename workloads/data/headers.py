"""Which lines at the top of a CSV file are titles, which are its header, and which are rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from ...contracts.tables import Table, folded
from ...sql.types import column_of
from ...storage.tables.delimited import DELIMITERS, HEAD_LINES, Layout, Row, find_layout, is_wide, unquoted
from .casts import NULL_SIGNS, NULL_WORDS
from .errors import ambiguous, shown, toml_list
from .options import TableOptions

MAX_TITLE_LINES = 20
MAX_HEADER_ROWS = 4
VALUE = re.compile(r"(?i)\s*([-+]?\d+([.,]\d+)?|\d+[-/.]\d+[-/.]\d+([ T]\d.*)?|true|false|nan|-?inf)\s*")
NO_NAME = re.compile(r"^#|^sep=|:|\d{4}|\S+ \S+ \S+ \S")  # what a title has, and a column's name seldom


@dataclass(frozen=True)
class Headers:
    table: str
    options: TableOptions
    declared: Table | None

    @property
    def stated(self) -> Sequence[str]:
        """The columns' names, if the user gave them."""
        return self.options.columns or (self.declared.column_names if self.declared else ())

    def title_lines(self, file: str, lines: Sequence[str]) -> int:
        """Lines with at most one cell, above a line with several."""
        if self.options.header is False:
            return 0
        blank = len(list(takewhile(lambda line: not has_text(line), lines)))
        if len(self.stated) == 1:
            return blank
        marks = [self.options.delimiter] if self.options.delimiter else DELIMITERS
        layout = find_layout(lines, within=HEAD_LINES, delimiters=marks)
        top, cells, text = layout.rows[0]
        is_table = is_wide(cells) and layout.delimiter in unquoted(text)
        if is_table and (top <= blank or self._are_titles(file, lines[blank:top], layout)):
            return top
        self._check_title_of_one_column(file, lines, blank)
        return blank

    def _are_titles(self, file: str, above: Sequence[str], layout: Layout) -> bool:
        """Lines with no delimiter, above one that has some, may also be the rows of a table of one column."""
        mark, ((skip, first, text), *rows) = layout.delimiter, layout.rows
        wide, title = [row.cells for row in rows if len(row.cells) > 1], above[0].strip()
        if not self.stated and (len(wide) * 2 < len(rows) or (not rows and sum(map(has_text, above)) > 1)):
            return False
        # A total or a note may end the table, so half of the rows are enough.
        columns = zip(first, *wide[:200], strict=False)
        is_header = any(self._is_name(name) and self._are_values(own[: len(own) // 2 + 1]) for name, *own in columns)
        is_title = title.endswith(mark) or above[-1].isspace() or NO_NAME.search(title)  # a spreadsheet pads it
        if len(above) < MAX_TITLE_LINES and (is_header or is_title or self.stated or self.options.delimiter):
            return True
        if ".tsv" in file.lower() and mark != "\t":
            return False
        problem = f"{file} has {shown(title)} above {shown(text.strip())}, and either may be its header"
        raise ambiguous(self.table, problem, one_column(mark), f"skip = {skip} if the first is a title")

    def _check_title_of_one_column(self, file: str, lines: Sequence[str], blank: int) -> None:
        """Its width does not tell a title from the header. A comment's mark, or a gap above another name, may."""
        gap = range(blank + 1, len(lines))
        top = next((at for at in gap if has_text(lines[at]) and not lines[at].startswith("# ")), blank)
        is_apart = top > blank + 1 or (top > blank and lines[blank].startswith("# "))
        if is_apart and self.options.header is None and self._is_name(lines[top]):
            problem = f"{file} has {shown(lines[blank].strip())} above {shown(lines[top].strip())}"
            choices = (f"skip = {top} if the first is a title", "header = true if it is the header")
            raise ambiguous(self.table, f"{problem}, and either may be its header", *choices)

    def check_no_more(self, file: str, rows: Sequence[Row], skipped: int, *, header: bool) -> None:
        """Ask about a row near the top that has only words, above numbers or dates, or under merged cells."""
        cells = [row.cells for row in rows]
        names = [folded(name) for name in (self.stated if self.options.columns or not header else ()) or cells[0]]
        words = len(list(takewhile(lambda row: not any(map(VALUE.fullmatch, row)), cells[:MAX_HEADER_ROWS])))
        below = zip(*(row for row in cells[words:] if len(row) == len(names)), strict=True)
        typed = [at for at, values in enumerate(below) if self._are_values(values) and not self._is_text(names[at])]
        for at in reversed(range(header, words)):
            line, row = skipped + rows[at].line, cells[at]
            if len(row) != len(names):
                continue
            odd = [row[position] for position in typed if self._is_name(row[position])]
            is_declared = not header and at > 0 and len({*map(folded, row)} & {*names}) * 2 > len(row)
            is_merged = header and self.options.header is None and at == 1 and all(row) and not all(names[1:-1])
            if odd or is_declared or is_merged:
                choices = list(self._ways_to_skip(line, row, names))
                if is_merged and not odd:
                    choices.append("header = true if it is data")
                elif len(odd) == 1 and all(names) and all(row) and not is_declared:
                    choices.append(f"`null` or `types` if it is data, with {shown(odd[0])} among numbers or dates")
                problem = f"line {line + 1} of {file}, {shown(','.join(row))}, looks like a row of the header"
                raise ambiguous(self.table, problem, *choices)

    def _ways_to_skip(self, line: int, row: Sequence[str], names: Sequence[str]) -> Iterator[str]:
        """`line` lines are above the header's last row."""
        own, upper = ([*filter(None, dict.fromkeys(map(folded, each)))] for each in (row, names))
        if can_name := len(own) == len(row) and (not self.stated or {*own} == {*upper}):
            yield f"skip = {line} if that line names the columns"
        if len(upper) == len(names) and own != upper:
            yield f"skip = {line} and header = true and columns = {toml_list(upper)} to leave it out"
        elif not can_name:
            yield f"skip = {line} and header = true and `columns` to a name for each"

    def _is_text(self, name: str) -> bool:
        stated = [column_of(folded(own), sql_type) for own, sql_type in self.options.types.items()]
        columns = (*stated, *(self.declared.columns if self.declared else ()))
        return any(column and (column.name, column.kind) == (name, "text") for column in columns)

    def _is_name(self, cell: str) -> bool:
        return cell.strip() not in (*NULL_WORDS, *NULL_SIGNS, *(self.options.null or ())) and not VALUE.fullmatch(cell)

    def _are_values(self, cells: Sequence[str]) -> bool:
        """Numbers, dates or booleans, and perhaps some NULLs."""
        return any(map(VALUE.fullmatch, cells)) and not any(map(self._is_name, cells))


def one_column(mark: str) -> str:
    """The setting for a table of one column whose values hold this mark."""
    other = "|" if mark == "\t" else "\\t"
    return f'delimiter = "{other}" if it has one column'


def has_text(line: str) -> bool:
    return bool(line.strip(f' \n"{DELIMITERS}'))
