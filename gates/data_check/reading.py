"""Read a table from anyone's files, a batch at a time, as the columns and types that its benchmark defines."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from statistics import mode

import polars as pl
import pyarrow as pa
import pyarrow.csv as csv
import pyarrow.parquet as pq

from ...contracts.errors import invalid
from ...contracts.tables import Table
from ...storage.tables import DataFile
from ...storage.tables.delimited import DELIMITERS, HEAD_LINES, find_layout, opened, read_head
from ...storage.tables.finder import compression_of
from ..data.inspection import BATCH_ROWS
from .coercion import coerced

BLOCK_BYTES = 2**21
ROW_INDEX = r"__index_level_\d+__|Unnamed: 0"  # what pandas adds; in CSV it is a first column without a name


class TableReader:
    """`faults` lists why the files are not this table. `notes` lists what the reader assumed to read them."""

    def __init__(self, table: Table, files: Sequence[DataFile], folder: Path) -> None:
        self.table = table
        self.files = files
        self.names = {file.path: os.path.relpath(file.path, folder) for file in files}
        self.notes: dict[str, None] = {}  # in the order met, each once
        self.missing: set[str] = set()
        self._spellings = {plain_name(own) for name in table.column_names for own in (name, name.partition("_")[2])}
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    @property
    def faults(self) -> list[str]:
        return [fault.replace("{count}", f"{n:,}") + self._examples[fault] for fault, n in self._counts.items()]

    def batches(self) -> Iterator[pl.DataFrame]:
        """A column that a file lacks is all NULL."""
        for file in self.files:
            try:
                with opened(file.path) as stream:
                    is_parquet = stream.read(4) == b"PAR1"
                yield from self._parquet(file) if is_parquet else self._text(file)
            except PermissionError as error:
                raise invalid("folder", f"No permission to read {file.path}.", "Make it readable.") from error
            except (pa.ArrowException, OSError, UnicodeError, pl.exceptions.PolarsError) as error:
                example = f"{self.names[file.path]} ({str(error)[:120]})"
                self._fault("Files that cannot be read to their end: {count}", 1, example)

    def _fault(self, fault: str, count: int, example: str = "") -> None:
        if count:
            self._counts[fault] += count
            self._examples.setdefault(fault, f", such as {' '.join(example.splitlines())}." if example else ".")

    def _parquet(self, file: DataFile) -> Iterator[pl.DataFrame]:
        if packed := compression_of(file.path):
            raise invalid("folder", f"{self.names[file.path]} is Parquet inside {packed}.", "Decompress it first.")
        with pq.ParquetFile(file.path, pre_buffer=False, buffer_size=2**20) as parquet:
            for batch in parquet.iter_batches(BATCH_ROWS, use_threads=False):
                kept = batch.select(list(file.names.values())) if file.in_log else batch
                names = list(file.names) if file.in_log else kept.schema.names
                yield self._typed(file, names, pl.DataFrame(kept.rename_columns(_positions(len(names)))))

    def _text(self, file: DataFile) -> Iterator[pl.DataFrame]:
        lines, encoding = read_head(file.path)
        if not "".join(lines).strip(f" \n{DELIMITERS}"):
            return
        layout = find_layout(lines, self._may_begin, 100, f"{DELIMITERS}\x01")  # the last is Hive's
        # Groups may stand above the columns' names. A header of other names has none that begins with a digit.
        above_data = takewhile(lambda row: not _is_keyed(row.cells), layout.rows)
        top = next((row for row in above_data if self._names_columns(row.cells)), layout.rows[0])
        has_header = self._names_columns(top.cells) or not any(cell[:1].isdigit() for cell in top.cells)
        data = [row for row in layout.rows if row.line >= top.line + has_header and _filled(row.cells)]
        if len(top.cells) < 2:
            return self._fault("Files that are neither Parquet nor delimited text: {count}", 1, self.names[file.path])
        has_titles = any(line.strip(f' \n"{layout.delimiter}') for line in lines[: top.line])
        if not self._may_begin(top.cells) or (has_titles and not data):
            return self._fault("Files that begin with no row of data: {count}", 1, self.names[file.path])
        if not data and len(lines) < HEAD_LINES:
            return
        if has_titles:
            self.notes["Title lines above the data were skipped."] = None
        width = mode(len(row.cells) for row in data or [top])
        names = [*(top.cells if has_header else self.table.column_names), *[""] * width][:width]
        unspaced = "{0}[^ \n{0}]".format(re.escape(layout.delimiter))
        is_spaced = not any(re.search(unspaced, row.text) for row in data)  # a blank follows every delimiter
        skipped = top.line + has_header * top.text.count("\n")
        reading = csv.ReadOptions(
            block_size=BLOCK_BYTES, skip_rows=skipped, column_names=_positions(width), encoding=encoding
        )
        for frame in self._cells(file, layout.delimiter, reading):
            if is_spaced:
                frame = frame.select(pl.all().str.strip_prefix(" ").replace("", None))
            filled = pl.any_horizontal(pl.all().is_not_null())
            # Parts that were joined end to end repeat their header.
            repeats = [pl.nth(at).fill_null("").str.strip_chars_start(" ") == name for at, name in enumerate(names)]
            if frame.height and (frame[:, 0].has_nulls() or (frame[:, 0] == names[0]).any()):
                frame = frame.filter(filled, ~pl.all_horizontal(repeats))
            yield self._typed(file, names, frame)

    def _may_begin(self, cells: Sequence[str]) -> bool:
        """Whether this may be the header or a row of data. A title is narrower."""
        return self._names_columns(cells) or _is_keyed(cells) or _filled(cells) >= max(3, len(self.table.columns) - 1)

    def _names_columns(self, cells: Sequence[str]) -> bool:
        return len(self._spellings.intersection(map(plain_name, cells))) > 1 and not _is_keyed(cells)

    def _cells(self, file: DataFile, delimiter: str, reading: csv.ReadOptions) -> Iterator[pl.DataFrame]:
        def skip(row: csv.InvalidRow) -> str:
            if row.text.strip(f" \t\x1a{delimiter}"):
                example = f"{row.text[:80]!r} in {self.names[file.path]}"
                self._fault("Lines with too few or too many fields: {count}", 1, example)
            return "skip"

        names, parsing = reading.column_names, csv.ParseOptions(delimiter=delimiter, invalid_row_handler=skip)
        as_text = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=["", "\\N"], strings_can_be_null=True
        )
        with pa.input_stream(file.path, compression_of(file.path)) as stream:
            yield from map(pl.DataFrame, csv.open_csv(stream, reading, parsing, as_text))

    def _typed(self, file: DataFile, names: Sequence[str], frame: pl.DataFrame) -> pl.DataFrame:
        stored, where = frame.get_columns(), self.names[file.path]
        sources = self._sources([*names, *file.partition])
        stored += [pl.repeat(value, frame.height, dtype=pl.String, eager=True) for value in file.partition.values()]
        for position, name in enumerate(names):
            is_index = re.fullmatch(ROW_INDEX, name) or (position, name) == (0, "")
            if position not in sources.values() and not is_index:
                self._fault(f"Column {name[:40] or position + 1} is not one of the table's", stored[position].count())
        columns = []
        for column in self.table.columns:
            if column.name not in sources:
                self.missing.add(column.name)
                self._fault(f"Column {column.name} is missing", 1)
                columns.append(coerced(pl.repeat(None, frame.height, dtype=pl.String, eager=True), column, where))
                continue
            given = stored[sources[column.name]]
            columns.append(values := coerced(given, column, where))
            if lost := values.null_count() - given.null_count():
                example = str(given.filter(values.is_null() & given.is_not_null())[0])[:40]
                fault = f"Values of {column.name} that are not of type {column.sql_type}: {{count}}"
                self._fault(fault, lost, f"{example!r} in {where}")
        return pl.DataFrame(columns)

    def _sources(self, names: Sequence[str]) -> dict[str, int]:
        """Where each of the table's columns is: by name, with or without its prefix, or else by position."""
        plain, sources = [plain_name(name) for name in names], {}
        for column in self.table.column_names:
            for spelling in (plain_name(column.partition("_")[2]), plain_name(column)):
                if spelling in plain:
                    sources[column] = plain.index(spelling)
        if all(position == self.table.column_names.index(column) for column, position in sources.items()):
            for position, (column, name) in enumerate(zip(self.table.column_names, names, strict=False)):
                if column not in sources and name:
                    sources[column] = position
                    self.notes[f"Column {name[:40]} was read as {column}."] = None
        return sources


def plain_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _is_keyed(cells: Sequence[str]) -> bool:
    """Every table of a benchmark begins with a key that is a number."""
    return len(cells) > 1 and bool(re.fullmatch(r"[-+]?\d[\d.,]*\s*", cells[0]))


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _positions(width: int) -> list[str]:
    return [str(position) for position in range(width)]
