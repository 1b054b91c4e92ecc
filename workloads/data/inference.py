"""Choose the type of a column of text from all of its values, or name what leaves it open.

DuckDB's own inference falls back to text or to floats without a word, and takes 01/02/2024 for February.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import duckdb

from ...contracts.errors import ClientError
from ...contracts.tables import Column, Kind
from ...platforms.engine import quoted
from .casts import (
    ISO_DATE,
    ISO_TIME,
    ISO_ZONE,
    MOMENTS,
    NULL_SIGNS,
    NULL_WORDS,
    NUMBERS,
    SPACES,
    Notation,
    identifier,
    matches,
    parsed_date,
)
from .casts import thousands_pattern as pattern_of
from .discovery import SourceTable
from .errors import ambiguous, null_setting, shown, typed
from .scans import Field

DAY_FORMATS = (
    *(mark.join(order) for mark in "/.-" for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"))),
    *("%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
TIME_FORMATS = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
LOCAL_DATE = (
    rf"(?i)(\d\d?[./-]\d\d?[./-](\d\d){{1,2}}|\d{{4}}[./]\d\d?[./]\d\d?"
    rf"|\d\d?[ -]{MONTH}[ -](\d\d){{1,2}}|{MONTH} \d\d?, \d{{4}})"
)
GROUPED = rf"\d{{1,3}}((,\d{{3}})+(\.\d+)?|(\.\d{{3}})+(,\d+)?|(({SPACES}|['\x{{2019}}])\d{{3}})+([.,]\d+)?)"
AMOUNT, UNIT = rf"({GROUPED}|\d+([.,]\d+)?)", "[$€£¥%]"
PLAIN_SHAPES = {"int32": {"integer"}, "int64": {"integer"}, "date": {"date"}, "timestamp": {"timestamp"}}
FAMILIES = {
    "numbers": "integer,long,huge,padded,signed,point,point or thousands,comma,comma or thousands,nan,formatted",
    "dates": "date,timestamp,zoned,nanoseconds,stated date,stated time,local date,local time",
    "booleans": "bool",
    "text": "word",
}


class Values(NamedTuple):
    """Those of a column that have one shape."""

    rows: int
    example: str


Shapes = Mapping[str, Values]


@dataclass(frozen=True)
class Reading:
    column: Column
    notation: Notation


@dataclass
class Inference:
    connection: duckdb.DuckDBPyConnection
    table: SourceTable
    semicolons: bool  # files with that delimiter often have points between thousands
    notes: list[str]

    def readings(self, fields: Sequence[Field], stated: Mapping[str, Column]) -> dict[str, Reading]:
        readings, markers = {}, {}
        found = self._shapes([f.name for f in fields if f.name not in stated or stated[f.name].kind != "text"])
        for field in fields:
            wanted = stated.get(field.name)
            by_read_csv = self.table.format == "csv" and field.origin != "folder"  # which applied `null` itself
            stated_nulls = () if by_read_csv else self.table.options.null or ()
            if wanted and wanted.kind == "text":
                readings[field.name] = Reading(wanted, Notation(stated_nulls))
                continue
            shapes = found[field.name]
            markers[field.name] = [each.example for shape, each in shapes.items() if shape.startswith("null ")]
            values = {shape: each for shape, each in shapes.items() if not shape.startswith("null ")}
            kind = self._folder_kind if field.origin == "folder" else self._kind
            column = wanted or Column(field.name, kind(field, values), nullable=True)
            is_programs = field.origin == "folder" and column.kind in NUMBERS  # whatever marks the files' numbers have
            notation = Notation() if is_programs else self._notation(column, values)
            nulls = stated_nulls if column.kind == "text" else tuple(sorted(markers[field.name]))
            readings[field.name] = Reading(column, replace(notation, nulls=nulls))
        self._check_nulls(fields, readings, markers)
        return readings

    def _shapes(self, names: Sequence[str]) -> dict[str, dict[str, Values]]:
        """Of each column. One query for all, since compiling the patterns takes longer than reading a small table."""
        found: dict[str, dict[str, Values]] = {name: {} for name in names}
        if names:
            columns = ", ".join(map(identifier, names))
            cells = f"select unnest({list(range(len(names)))}) as at_, unnest([{columns}]) as cell from raw"
            values = f"select at_, trim(cell) as v from ({cells}) where cell is not null"
            groups = f"select at_, {self._shape_of_v()}, count(*), min(v) from ({values}) group by all"
            for at, shape, count, example in sorted(self.connection.sql(groups).fetchall()):
                found[names[int(at)]][shape] = Values(count, example)
        return found

    def _shape_of_v(self) -> str:
        options = self.table.options
        exponent, markers = r"([eE][+-]?\d+)?", self._null_markers()
        cases = [
            (matches("v", r"-?(0|[1-9]\d{0,14})"), "'integer'"),
            (f"v in ({', '.join(map(quoted, markers))})", "'null ' || v"),
        ]
        if options.date_format:
            parsed = parsed_date("v", _with_times(options.date_format))
            cases += [(f"{parsed} is not null", f"if({parsed} = {parsed}::date, 'stated date', 'stated time')")]
        cases += [
            ("lower(left(v, 10)) in ('true', 'false')", "'bool'"),
            (matches("v", r"(?i)[+-]?(nan|inf|infinity)"), "'nan'"),
            (f"length(v) > 400 or not regexp_matches(v, {quoted(f'(?i)^([^a-z]|{MONTH} )')})", "'word'"),
            (matches("v", r"-?[1-9]\d+"), "if(try_cast(v as bigint) is null, 'huge', 'long')"),
        ]
        patterns = [("padded", r"-?0\d+"), ("signed", r"\+\d+")]
        if options.thousands:
            grouped = rf"[+-]?\d{{1,3}}({pattern_of(options.thousands)}\d{{3}})+"
            patterns += [("integer", grouped), ("point", rf"{grouped}\.\d+"), ("comma", rf"{grouped},\d+")]
        patterns += [
            ("point or thousands", r"[+-]?[1-9]\d{0,2}\.\d{3}"),
            ("point", rf"[+-]?(\d+\.\d*|\.\d+){exponent}"),
            ("date", ISO_DATE),
            ("timestamp", ISO_DATE + ISO_TIME),
            ("zoned", ISO_DATE + ISO_TIME + ISO_ZONE),
            ("nanoseconds", rf"{ISO_DATE}{ISO_TIME}\d+{ISO_ZONE}?"),
            ("point", r"[+-]?\d[eE][+-]?\d\d?\d?"),
            ("comma or thousands", r"[+-]?[1-9]\d{0,2},\d{3}"),
            ("comma", rf"[+-]?\d*,\d+{exponent}"),
            ("local date", LOCAL_DATE),
            ("local time", rf"{LOCAL_DATE},? \d\d?:\d\d.*"),
            ("formatted", rf"[-+(\x{{2212}}]?({UNIT}{SPACES}?-?)?{AMOUNT}({SPACES}?{UNIT})?[)-]?"),
        ]
        cases += [(matches("v", pattern), quoted(shape)) for shape, pattern in patterns]
        return f"case {' '.join(f'when {test} then {name}' for test, name in cases)} else 'word' end"

    def _folder_kind(self, field: Field, shapes: Shapes) -> Kind:
        """A program named the folders from a column of one type, so 3.10, 007 or a word among numbers show text."""
        nulls = self._null_markers()
        values = {v for file in self.table.files if (v := file.partition.get(field.name)) not in (None, *nulls)}
        families = {family for family, own in FAMILIES.items() if _among(shapes, own.split(","))}
        if "numbers" not in families:
            return self._kind(field, shapes) if len(families) < 2 else "text"
        if all(re.fullmatch(r"0|-?[1-9]\d{0,18}", value) and abs(int(value)) < 2**63 for value in values):
            return "int64"
        odd = sorted(value for value in values if not _is_printed_float(value))
        if not odd and len(set(map(float, values))) == len(values):
            return "float64"
        example = shown((odd or sorted(values))[0])
        self.notes.append(f"Column {field.name} was read as text, to keep {example} as it is. Option: types.")
        return "text"

    def _null_markers(self) -> tuple[str, ...]:
        return (*NULL_WORDS, *NULL_SIGNS) if self.table.options.null is None else ("", *self.table.options.null)

    def _kind(self, field: Field, shapes: Shapes) -> Kind:
        name, as_text = field.name, typed(field.name, "text")
        families = {family: _among(shapes, own.split(",")) for family, own in FAMILIES.items()}
        counts = {family: sum(each.rows for each in own) for family, own in families.items() if own}
        total = sum(counts.values())
        if not total:
            self.notes.append(f"Column {name} has no values, and was read as text. Option: types.")
        if not total or counts.get("text", 0) * 2 > total or (field.origin == "string" and {*counts} != {"dates"}):
            return "text"
        if "padded" in shapes and {*shapes} <= {"padded", "integer", "long", "huge", "word"}:
            example = shown(shapes["padded"].example)
            self.notes.append(f"Column {name} was read as text, to keep the zeros of {example}. Option: types.")
            return "text"
        if len(counts) > 1:
            usual, other = sorted(counts, key=lambda family: (-counts[family], family == "text"))[:2]
            value = families[other][0].example
            what = f"among {counts[usual]:,} {usual if usual != 'text' else 'texts'}"
            choices = (f"{null_setting(['', value[:60]])} if it means no value", f"{as_text} if it is a value")
            remove = "If that row is a heading, a total or a note, remove it." * (self.table.format == "csv")
            raise self._ambiguous(name, value, what, *choices, first=remove)
        if "booleans" in counts:
            return "bool"
        return self._moment_kind(name, shapes) if "dates" in counts else self._number_kind(name, shapes)

    def _number_kind(self, name: str, shapes: Shapes) -> Kind:
        as_text, as_float = typed(name, "text"), typed(name, "double")
        whole = {*shapes} <= {"integer", "long", "signed"}
        if odd := shapes.get("huge"):
            choices = (typed(name, "decimal(38,0)"), as_float, as_text)
            raise self._ambiguous(name, odd.example, "which does not fit 64 bits", *choices)
        if {*shapes} == {"signed"}:
            what = "which may be a number or a code"
            raise self._ambiguous(name, shapes["signed"].example, what, typed(name, "bigint"), as_text)
        if odd := shapes.get("formatted"):
            choices = ("`thousands` to its separator", f"{as_text} and convert it in `select`")
            raise self._ambiguous(name, odd.example, "a number with separators, a unit or an unusual sign", *choices)
        if not whole and (odd := shapes.get("long") or shapes.get("padded")):
            what = "among fractions, and a float would not keep all its digits"
            raise self._ambiguous(name, odd.example, what, as_float, typed(name, "decimal(38,9)"), as_text)
        return "int64" if whole else "float64"

    def _moment_kind(self, name: str, shapes: Shapes) -> Kind:
        if odd := shapes.get("nanoseconds"):
            choice = f"{typed(name, 'text')} and cast it in `select`"
            raise self._ambiguous(name, odd.example, "which is finer than a timestamp's microseconds", choice)
        if "zoned" in shapes and (odd := next((each for shape, each in shapes.items() if shape != "zoned"), None)):
            choices = (f"{typed(name, 'timestamptz')} to take it as UTC", typed(name, "text"))
            raise self._ambiguous(name, odd.example, "with no time zone, among times that have one", *choices)
        stated = "".join(self.table.options.date_format) if _among(shapes, ("stated date", "stated time")) else ""
        if "zoned" in shapes or "%z" in stated.lower():
            return "timestamptz"
        return "date" if {*shapes} <= {"date", "stated date", "local date"} else "timestamp"

    def _notation(self, column: Column, shapes: Shapes) -> Notation:
        options = self.table.options
        if not options.thousands and shapes and {*shapes} <= PLAIN_SHAPES.get(column.kind, set()):
            return Notation(plain=True)
        if column.kind in NUMBERS:
            decimal = options.decimal_mark or self._decimal_mark(column.name, shapes)
            return Notation(decimal=decimal, thousands=options.thousands)
        if column.kind not in MOMENTS:
            return Notation()
        local = _among(shapes, ("local date", "local time"))
        if local and not options.date_format:
            return Notation(date_formats=self._date_formats(column.name, local))
        return Notation(date_formats=_with_times(options.date_format))

    def _decimal_mark(self, name: str, shapes: Shapes) -> str:
        points, commas = (_among(shapes, (mark, f"{mark} or thousands")) for mark in ("point", "comma"))
        if commas and (points or "comma" not in shapes):
            what = "whose comma may mark decimals or thousands"
            raise self._ambiguous(
                name, commas[0].example, what, 'decimal = ","', 'thousands = ","', typed(name, "text")
            )
        if points and "point" not in shapes and self.semicolons:
            what = "whose point may mark decimals or thousands"
            raise self._ambiguous(name, points[0].example, what, 'decimal = "."', 'thousands = "."')
        if commas:
            self.notes.append(f"Column {name} was read with decimal commas. Option: decimal.")
        return "," if commas else "."

    def _date_formats(self, name: str, local: Sequence[Values]) -> tuple[str, ...]:
        """The one order of day, month and year that reads every value."""
        example, rows = local[0].example, sum(each.rows for each in local)
        parsers = {day: parsed_date("v", _with_times([day])) for day in DAY_FORMATS}
        column = f"(select trim({identifier(name)}) as v from raw)"
        for values, count in ((f"(select {quoted(example)} as v)", 1), (column, rows)):
            counts = self.connection.sql(f"select {', '.join(f'count({p})' for p in parsers.values())} from {values}")
            found = dict(zip(parsers, counts.fetchall()[0], strict=True))
            if not (parsers := {day: parser for day, parser in parsers.items() if found[day] >= count}):
                choices = ('`date_format` to the formats that it has, such as "%d/%m/%y"', typed(name, "text"))
                raise self._ambiguous(name, example, "and no one format with a four-digit year fits it all", *choices)
        first, *others = parsers
        if others and "%m" in first:
            choices = (f'date_format = "{day}"' for day in parsers)
            raise self._ambiguous(name, example, "which may have the day or the month first", *choices)
        self.notes.append(f"Column {name} was read as {first}. Option: date_format.")
        return _with_times([first])

    def _check_nulls(
        self, fields: Sequence[Field], readings: Mapping[str, Reading], markers: Mapping[str, Sequence[str]]
    ) -> None:
        """Among numbers NA can only mean NULL. In a column of text it may be Namibia."""
        if self.table.options.null is not None:
            return
        as_null = {marker for reading in readings.values() for marker in reading.notation.nulls if marker}
        for field in fields:
            if readings[field.name].column.kind != "text":
                continue
            if field.origin == "folder":  # older DuckDB wrote NULL where all others write Hive's own name for it
                values = {file.partition.get(field.name) for file in self.table.files}
                doubtful = ["NULL"] if "NULL" in values and None not in values else []
            elif self.table.format != "csv" or self.table.options.backslash_escapes:
                continue
            elif field.name in markers:
                doubtful = [marker for marker in markers[field.name] if marker in {*NULL_WORDS, *as_null}]
            else:  # stated to be text
                doubtful = [marker for marker in sorted(as_null) if self._row_of(field.name, marker)]
            if doubtful:
                choices = (null_setting(["", *sorted({*as_null, *doubtful})]), "null = [] if it is text")
                raise self._ambiguous(field.name, doubtful[0], "which may be text or mean NULL", *choices)
        if as_null:
            self.notes.append(f"Read {' and '.join(map(shown, sorted(as_null)))} as NULL. Option: null.")

    def _row_of(self, name: str, value: str) -> int | None:
        numbered = f"select row_number() over () as number, trim({identifier(name)}) as v from raw"
        rows = self.connection.sql(f"select number from ({numbered}) where v = {quoted(value)} limit 1").fetchall()
        return rows[0][0] if rows else None

    def _ambiguous(self, name: str, value: str, what: str, *settings: str, first: str = "") -> ClientError:
        where = f" in row {row:,}" if "\0" not in value and (row := self._row_of(name, value)) else ""
        return ambiguous(self.table.name, f"column {name} has {shown(value)}{where}, {what}", *settings, first=first)


def _among(shapes: Shapes, names: Iterable[str]) -> list[Values]:
    return [shapes[name] for name in names if name in shapes]


def _with_times(formats: Iterable[str]) -> tuple[str, ...]:
    """A format of a day also reads that day with a time."""
    return tuple(day + time for day in formats for time in (("",) if "%M" in day else TIME_FORMATS))


def _is_printed_float(text: str) -> bool:
    """Whether a program prints some float so: as 3.1, 3.0, 3 or 1.0E-5, and never as 3.10."""
    if not re.fullmatch(r"(?i)-?((0|[1-9]\d*)(\.\d+)?|\d\.\d+e[+-]?\d\d?|\de[+-]\d\d?|nan|inf|infinity)", text):
        return False
    return bool(re.search("[a-zA-Z]", text)) or repr(float(text)) in (text, f"{text}.0")
