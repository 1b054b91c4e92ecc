"""Tell DuckDB how a CSV or TSV file is laid out.

Its own sniffer takes data for titles or comments and drops it, and reads a file with a ragged row as one column.
"""

import glob
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import duckdb

from ...contracts.counting import counted
from ...contracts.errors import ClientError
from ...contracts.tables import Table, folded
from ...platforms.engine import quoted
from ...storage.tables.copy_text import COPY_NULL, from_copy_text
from ...storage.tables.delimited import (
    DELIMITERS,
    MAX_LINE_BYTES,
    Layout,
    find_layout,
    opened,
    read_head,
    split_rows,
    unquoted,
)
from ...storage.tables.finder import compression_of
from .discovery import SourceTable
from .errors import ambiguous, distinct_columns, setting, shown, unreadable
from .headers import Headers, has_text, one_column

UTF8 = ("utf-8", "utf8", "ascii")
Result = TypeVar("Result")


@dataclass(frozen=True)
class CsvOptions:
    """Files that have the same are read in one scan."""

    delimiter: str
    header: bool
    names: tuple[str, ...]
    compression: str | None  # None if DuckDB must read a copy, in UTF-8 and without title lines
    breaks_in_first_row: bool


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    skipped: Sequence[str]  # the lines above the header
    head: Sequence[str]  # the first lines below them


class DelimitedReader:
    def __init__(self, table: SourceTable, declared: Table | None, scratch: Path, notes: list[str]) -> None:
        self.name, self.options = table.name, table.options
        self.scratch, self.notes = scratch, notes
        self.headers = Headers(table.name, table.options, declared)
        self.quote = "" if self.options.backslash_escapes else self.options.quote
        self.files: dict[Path, TextFile] = {}  # by the user's path, and by that of any copy
        self.unnamed: set[str] = set()  # columns whose header is empty

    def open(self, path: Path) -> CsvOptions | None:
        """None for a file with no lines."""
        try:
            lines, encoding = read_head(path, self.options.encoding)
        except (UnicodeError, LookupError) as error:
            raise self._bad_encoding(path.name, f" ({error})") from None
        if any("\0" in line for line in lines[:10]):
            raise self._bad_encoding(path.name, " (it has a NUL byte)")
        skip = self.headers.title_lines(path.name, lines) if self.options.skip is None else self.options.skip
        if self.options.skip is None and (title := next(filter(has_text, lines[:skip]), None)):
            self.notes.append(f"Took {shown(title.strip())}, above the header, for a title. Option: skip.")
        if encoding not in UTF8 and not self.options.encoding:
            self.notes.append(f"Read the text as {encoding}. Option: encoding.")
        self.files[path] = file = TextFile(path, encoding.lower(), lines[:skip], lines[skip:])
        return self._csv_options(file) if "".join(file.head).strip() else None

    def _csv_options(self, file: TextFile) -> CsvOptions:
        layout, stated = self._layout(file), self.headers.stated
        cells = layout.rows[0].cells
        header = self._has_header(file, cells, stated) if self.options.header is None else self.options.header
        if not header and self.options.skip is None and (title := "".join(file.skipped).strip()):
            problem = f"{file.path.name} has no header, and starts with {shown(title)}, a title or a row"
            raise ambiguous(self.name, problem, "skip = 0 if it is a row", f"skip = {len(file.skipped)}")
        self.headers.check_no_more(file.path.name, layout.rows, len(file.skipped), header=header)
        if self.options.columns or (stated and not header):
            if len(cells) != len(stated) and not (len(cells) == len(stated) + 1 and not cells[-1]):
                width = counted(len(stated), "column is", "columns are")
                problem = f"{self._first_line(file)} has {counted(len(cells), 'field')}, and {width} declared"
                raise ambiguous(self.name, problem, "`columns` to the fields' names", "`delimiter`", "`skip`")
            names = stated
        elif header:
            names = [cell if cell.strip() else f"column{at}" for at, cell in enumerate(cells, 1)]
            self.unnamed |= set(names) - set(cells)
        else:
            names = [f"column{at}" for at in range(1, len(cells) + 1)]
        action = setting(self.name, "`columns` to a name for each", "`skip` if that line is not the header")
        columns = tuple(distinct_columns(self.name, names, action))
        is_plain = file.encoding in UTF8 and not file.skipped and compression_of(file.path) in (None, "gzip")
        compression = duckdb_compression(file.path) if is_plain else None
        return CsvOptions(layout.delimiter, header, columns, compression, "\n" in "".join(cells))

    def _layout(self, file: TextFile) -> Layout:
        """A space after every delimiter belongs to the delimiter, and not to the values."""

        def among(*marks: str) -> Layout:
            return find_layout(file.head, within=1, delimiters=marks, quote=self.quote, escape=self.options.escape)

        if self.options.delimiter:
            return among(self.options.delimiter)
        text, layout = unquoted("".join(file.head)), among(*DELIMITERS)
        first, mark = text.lstrip("\n").partition("\n")[0], layout.delimiter
        if ".tsv" in file.path.name.lower() and ("\t" in first or mark not in first):
            return among("\t")
        if mark == "\t" or not 0 < text.count(f"{mark} ") == text.count(mark):
            return layout
        self.notes.append(f"Took {shown(f'{mark} ')} for the delimiter. Option: delimiter.")
        return among(f"{mark} ")

    def _has_header(self, file: TextFile, cells: Sequence[str], stated: Sequence[str]) -> bool:
        known = len({folded(cell) for cell in cells} & {folded(name) for name in stated})
        if known * 2 > len(cells):
            return True
        value = next((cell for cell in cells if re.fullmatch(r"[-+]?\d[\d.,:/ T+-]*", cell.strip())), None)
        if stated and value is None and (known or self.options.columns):
            problem = f"{self._first_line(file)} may be a header or a row"
            raise ambiguous(self.name, problem, "header = true", "header = false")
        if stated and value is None:
            self.notes.append("Read the first line as a row, since it names no declared column. Option: header.")
        if not stated and value is not None:
            problem = f"{self._first_line(file)} has {shown(value)} where a column's name should be"
            choices = ("header = true", "header = false and `columns`", "`skip` to the number of title lines")
            raise ambiguous(self.name, problem, *choices)
        return not stated

    def _first_line(self, file: TextFile) -> str:
        line = "".join(file.head[:1]).rstrip("\n")
        return f"line {len(file.skipped) + 1} of {file.path.name}, {shown(line)},"

    def read(self, stage: Callable[..., Result]) -> Result:
        """DuckDB takes one kind of line ending, and no line of spaces. Few files need the copy that mends those."""
        try:
            try:
                return stage(tidy=False)
            except duckdb.InvalidInputException as error:
                if not re.search(r"invalid state|unterminated quote|Original Line:[ \t\r]*\n", str(error)):
                    raise
                return stage(tidy=True)
        except duckdb.InvalidInputException as error:
            raise self._explain(error) from None

    def _copy(self, file: TextFile, delimiter: str, *, tidy: bool) -> Path:
        copy = self.scratch / f"{list(self.files).index(file.path)}.csv"
        self.files[copy] = file
        # DuckDB names the line of a byte that is not UTF-8.
        encoding, errors = ("utf-8", "surrogateescape") if file.encoding in UTF8 else (file.encoding, "strict")
        with (
            io.TextIOWrapper(opened(file.path), encoding, errors, newline="") as text,
            copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as out,
        ):
            try:
                lines = islice(chain([text.readline().removeprefix("\ufeff")], text), len(file.skipped), None)
                if self.options.backslash_escapes:
                    lines = from_copy_text(lines, delimiter)
                elif tidy:
                    lines = _tidied(lines, delimiter, self.quote, self.options.escape)
                out.writelines(lines)
            except UnicodeError as error:
                raise self._bad_encoding(file.path.name, f" ({error})") from None
        return copy

    def scan(self, layout: CsvOptions, paths: Sequence[Path], *, tidy: bool) -> str:
        """The call of read_csv that gives every field as text, in columns c0, c1, ..."""
        options, is_copy_text = self.options, bool(self.options.backslash_escapes)
        # DuckDB takes the first line break for the file's kind, even within quotes, and may then find no rows.
        tidy = tidy or is_copy_text or layout.breaks_in_first_row
        if not (compression := None if tidy else layout.compression):
            paths = [self._copy(self.files[path], layout.delimiter, tidy=tidy) for path in paths]
        quote = '"' if is_copy_text else options.quote
        nulls = options.null or ([COPY_NULL] if is_copy_text else [""])
        arguments = {
            "auto_detect": "false",
            "hive_partitioning": "false",
            "strict_mode": "true",
            "max_line_size": MAX_LINE_BYTES,
            "compression": quoted(compression or "none"),
            "header": layout.header,
            "delim": quoted(layout.delimiter),
            "quote": quoted(quote),
            "escape": quoted(quote if options.escape is None or is_copy_text else options.escape),
            "nullstr": f"[{', '.join(map(quoted, nulls))}]",
            "allow_quoted_nulls": bool(options.null),
            "columns": {f"c{at}": "varchar" for at in range(len(layout.names))},
        } | ({"new_line": r"'\n'"} if tidy else {})
        return f"read_csv({file_list(paths)}, {', '.join(f'{name} = {value}' for name, value in arguments.items())})"

    def _explain(self, error: duckdb.Error) -> ClientError:
        """DuckDB's own advice is to ignore the row, and names options that workload.toml does not have."""
        text = str(error)
        first = next(iter(self.files.values()))
        file = next((each for path, each in self.files.items() if f"file = {path}\n" in text), first)
        where = file.path.name
        if line := re.search(r"CSV Error on Line: (\d+)\nOriginal Line: (.*)", text):
            where = f"line {int(line[1]) + len(file.skipped)} of {where}, {shown(line[2].strip(chr(13)))},"
        if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
            more = "more" if int(widths[2]) > int(widths[1]) else "fewer"
            problem = f"{where} has {more} fields than the {widths[1]} of {self._first_line(file)[:-1]}"
            choices = ["`skip` to the number of title lines", "`delimiter`", "`quote`", "`escape`"]
            if widths[1] == "1":
                choices = [one_column(self.options.delimiter or ","), "`skip` to the number of title lines"]
            if line and "\\" in line[2] and not self.options.backslash_escapes:
                choices.insert(0, "backslash_escapes = true if it is in COPY's text format")
            other = setting(self.name, *choices)
            return unreadable(self.name, problem, f"Correct or remove that line. If it is right: {other}")
        if "unterminated quote" in text:
            choices = ["escape = '\\' if a backslash escapes quotes", 'quote = "" if quotes are plain text']
            return ambiguous(self.name, f"{where} has a quote that does not end its field", *choices)
        if "Invalid unicode" in text:
            return self._bad_encoding(where)
        if "invalid state" in text:
            return unreadable(self.name, f"{where} has text after a closing quote", "Save it again as CSV.")
        if "Maximum line size" in text:
            return unreadable(self.name, f"{where} is longer than {MAX_LINE_BYTES:,} bytes", "Save it as Parquet.")
        return unreadable(self.name, f"{where} cannot be read: {text.splitlines()[0][:200]}", "Save it again as CSV.")

    def _bad_encoding(self, where: str, reason: str = "") -> ClientError:
        problem = f"{where} is not text in {self.options.encoding or 'UTF-8'}{reason}"
        return ambiguous(self.name, problem, 'encoding = "windows-1252"', "the encoding that it has", "`format`")


def _tidied(lines: Iterable[str], delimiter: str, quote: str, escape: str | None) -> Iterator[str]:
    """Every row ends in LF, and a line of spaces is left empty. Line breaks within quotes stay as they are."""
    for row in split_rows(lines, delimiter, quote, escape):
        text = row.text.rstrip("\r\n")
        yield f"{text}\n" if text.strip(" \t") or delimiter in text else "\n"


def file_list(paths: Sequence[Path]) -> str:
    return f"[{', '.join(quoted(glob.escape(str(path))) for path in paths)}]"


def duckdb_compression(path: Path) -> str:
    """DuckDB's own guess ends the file's name at a ? in its folder's, and then finds no rows."""
    return compression_of(path) or "none"
