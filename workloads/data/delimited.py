"""Tell DuckDB how a CSV or TSV file is laid out.

Its sniffer is asked for the delimiter only. Left to itself it takes data for titles or comments and drops it, and reads
a file with a ragged row as one column.
"""

import glob
import gzip
import io
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from ...contracts.counting import counted
from ...contracts.errors import ClientError
from ...contracts.tables import Table
from ...platforms.engine import quoted
from ...storage.text import decoded
from .discovery import SourceTable
from .errors import ambiguous, setting, shown, unreadable
from .headers import DELIMITERS, Headers, Row, has_text, one_column, unquoted
from .names import distinct_columns, folded
from .text_copies import COPY_NULL, from_copy_text, row_reader, tidied

SAMPLE_BYTES = 2**20
MAX_LINE_BYTES = 2_000_000
Result = TypeVar("Result")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: bool
    names: tuple[str, ...]
    compression: str
    breaks_in_first_row: bool


@dataclass(frozen=True)
class TextFile:
    path: Path  # the user's file, or a copy of it in UTF-8 and without title lines
    original: Path
    skipped: Sequence[str]  # the lines above the header
    head: str  # its first lines


class DelimitedReader:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        table: SourceTable,
        declared: Table | None,
        scratch: Path,
        notes: list[str],
    ) -> None:
        self.connection, self.name, self.options = connection, table.name, table.options
        self.scratch, self.notes = scratch, notes
        self.headers = Headers(table.name, table.options, declared)
        self.quote = "" if self.options.backslash_escapes else self.options.quote
        self.files: list[TextFile] = []
        self.copies: dict[Path, TextFile] = {}  # the tidied ones
        self.unnamed: set[str] = set()  # columns whose header is empty

    def open(self, path: Path) -> TextFile:
        try:
            self.files.append(self._as_utf8(path))
        except (UnicodeError, LookupError) as error:
            raise self._bad_encoding(path.name, f" ({error})") from None
        return self.files[-1]

    def _as_utf8(self, path: Path) -> TextFile:
        with (gzip.open if compression_of(path) == "gzip" else open)(path, "rb") as file:
            sample = file.read(SAMPLE_BYTES)
            if rest := file.readline(MAX_LINE_BYTES):  # end on a whole character, in UTF-16 too
                sample += rest[: len(rest) - len(rest) % 2] if rest.endswith(b"\n") else rest
            encoding = self.options.encoding or decoded(sample)[1]
            head = sample.decode(encoding, "replace").removeprefix("\ufeff")
            if "\0" in head[:1000]:
                raise self._bad_encoding(path.name, " (it has a NUL byte)")
            lines = list(islice(io.StringIO(head, newline=None), 2000))
            skip = self.headers.title_lines(path.name, lines) if self.options.skip is None else self.options.skip
            if self.options.skip is None and (title := next(filter(has_text, lines[:skip]), None)):
                self.notes.append(f"Took {shown(title.strip())}, above the header, for a title. Option: skip.")
            in_utf8 = encoding.lower() in ("utf-8", "utf8", "ascii")
            if not in_utf8 and not self.options.encoding:
                self.notes.append(f"Read the text as {encoding}. Option: encoding.")
            if in_utf8 and not skip:
                return TextFile(path, path, (), "".join(lines))
            file.seek(0)
            copy, text = self.scratch / f"{len(self.files)}.csv", io.TextIOWrapper(file, encoding, newline="")
            with copy.open("w", encoding="utf-8", newline="") as out:
                for _ in range(skip):
                    text.readline()
                shutil.copyfileobj(text, out)
            return TextFile(copy, path, lines[:skip], "".join(lines[skip:]))

    def layout(self, file: TextFile) -> Layout | None:
        """None for a file with no lines."""
        if not file.head.strip():
            return None
        delimiter = self.options.delimiter or self._with_space(file, self._delimiter(file))
        rows, stated = self._first_rows(file, delimiter), self.headers.stated
        cells = rows[0][1]
        header = self._has_header(file, cells, stated) if self.options.header is None else self.options.header
        if not header and self.options.skip is None and (title := "".join(file.skipped).strip()):
            problem = f"{file.original.name} has no header, and starts with {shown(title)}, a title or a row"
            raise ambiguous(self.name, problem, "skip = 0 if it is a row", f"skip = {len(file.skipped)}")
        self.headers.check_no_more(file.original.name, rows, header=header)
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
        return Layout(delimiter, header, columns, compression_of(file.path), "\n" in "".join(cells))

    def _delimiter(self, file: TextFile) -> str:
        first = unquoted(file.head).lstrip("\n").partition("\n")[0]
        present = [mark for mark in DELIMITERS if mark in first]
        if ".tsv" in file.original.name.lower() and ("\t" in present or not present):
            return "\t"
        if len(present) < 2:
            return "".join(present) or ","
        (sample := self.scratch / "sample.csv").write_text(file.head, encoding="utf-8")
        fixed = f"skip = 0, comment = '', quote = {quoted(self.quote)}, all_varchar = true, header = false"
        for lenient in ("false", "true"):
            with suppress(duckdb.InvalidInputException):
                sniff = f"sniff_csv({quoted(glob.escape(str(sample)))}, {fixed}, ignore_errors = {lenient})"
                [(found,)] = self.connection.sql(f"select Delimiter from {sniff}").fetchall()
                if found in present:
                    return found
        choices = (f'delimiter = "{mark}"'.replace("\t", "\\t") for mark in present)
        raise ambiguous(self.name, f"{self._first_line(file)} has more than one possible delimiter", *choices)

    def _with_space(self, file: TextFile, mark: str) -> str:
        """A space after every delimiter belongs to the delimiter, and not to the values."""
        text = unquoted(file.head)
        if mark == "\t" or not 0 < text.count(f"{mark} ") == text.count(mark):
            return mark
        self.notes.append(f"Took {shown(f'{mark} ')} for the delimiter. Option: delimiter.")
        return f"{mark} "

    def _first_rows(self, file: TextFile, delimiter: str) -> list[Row]:
        reader = row_reader(io.StringIO(file.head.replace(delimiter, "\x1f")), self.quote, self.options.escape)
        rows, line = [], len(file.skipped)
        for cells in islice(reader, 200):
            if cells[1:] or "".join(cells).strip():
                rows.append((line, [cell.replace("\x1f", delimiter) for cell in cells]))
            line = len(file.skipped) + reader.line_num
        return rows or [(line, [""])]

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
        line = file.head.partition("\n")[0]
        return f"line {len(file.skipped) + 1} of {file.original.name}, {shown(line)},"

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

    def _copy(self, file: TextFile, delimiter: str) -> Path:
        copy = self.scratch / f"{self.files.index(file)}.tidy.csv"
        self.copies[copy] = file
        opener = gzip.open if compression_of(file.path) == "gzip" else open
        text: dict[str, Any] = {"errors": "surrogateescape", "newline": ""}  # DuckDB names the line of a bad byte
        with (
            opener(file.path, "rt", encoding="utf-8-sig", **text) as lines,
            copy.open("w", encoding="utf-8", **text) as out,
        ):
            if self.options.backslash_escapes:
                out.writelines(from_copy_text(lines, delimiter))
            else:
                out.writelines(tidied(lines, delimiter, self.quote, self.options.escape))
        return copy

    def scan(self, layout: Layout, files: Sequence[TextFile], *, tidy: bool) -> str:
        """The call of read_csv that gives every field as text, in columns c0, c1, ..."""
        options, is_copy_text = self.options, bool(self.options.backslash_escapes)
        # DuckDB takes the first line break for the file's kind, even within quotes, and may then find no rows.
        tidy = tidy or is_copy_text or layout.breaks_in_first_row
        paths = [self._copy(file, layout.delimiter) if tidy else file.path for file in files]
        quote = '"' if is_copy_text else options.quote
        nulls = options.null or ([COPY_NULL] if is_copy_text else [""])
        arguments = {
            "auto_detect": "false",
            "hive_partitioning": "false",
            "strict_mode": "true",
            "max_line_size": MAX_LINE_BYTES,
            "compression": quoted("none" if tidy else layout.compression),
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
        by_path = {each.path: each for each in self.files} | self.copies
        file = next((each for path, each in by_path.items() if f"file = {path}\n" in text), self.files[0])
        where = file.original.name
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


def file_list(paths: Sequence[Path]) -> str:
    return f"[{', '.join(quoted(glob.escape(str(path))) for path in paths)}]"


def compression_of(path: Path) -> str:
    """DuckDB's own guess ends the file's name at a ? in its folder's, and then finds no rows."""
    return "gzip" if path.suffix.lower() == ".gz" else "none"
