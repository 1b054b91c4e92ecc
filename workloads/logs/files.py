"""Read PostgreSQL's csvlog and jsonlog, and the slow log of MySQL and MariaDB."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import TextIOWrapper
from itertools import chain
from pathlib import Path

from ...contracts.errors import ClientError, invalid
from ...contracts.progress import Report
from ...sql.literals import with_bound
from .tally import CUT_OFF, FAILED, READ, Tally

LONGEST_RECORD = 16_000_000  # characters
MOST_SESSIONS = 10_000  # whose statement waits for its duration
DAMAGED = "damaged or cut-off records"
Record = tuple[str, str, str, str, str]  # the session, database, severity, message and detail

MESSAGE = re.compile(r"(?:duration: (\d+\.?\d*) ms\s*)?(?:(statement|execute fetch|execute)\b[^:]*: )?")
BOUND = re.compile(r"(\$\d+) = ('(?>(?:[^']++|'')*)'|NULL)")
HOW_TO_LOG = {
    "postgres": "Set log_destination = 'csvlog', logging_collector = on and log_min_duration_statement = 0",
    "mysql": "Set slow_query_log = on and long_query_time = 0",
}


def read_file(path: Path, tally: Tally, report: Report) -> str:
    """Returns the name of its format. It may be compressed with gzip."""
    try:
        with path.open("rb") as raw:
            size, is_packed = path.stat().st_size, raw.peek(2)[:2] == b"\x1f\x8b"
            text = TextIOWrapper(gzip.GzipFile(fileobj=raw) if is_packed else raw, "utf-8-sig", "replace", "\n")
            batches = _batches(text, tally, lambda: report("reading the log", raw.tell() / size if size else None))
            first = next(batches, [])
            name, read = _format(path, "".join(first), tally.dialect)
            read(chain(first, chain.from_iterable(batches)), tally)
    except OSError as error:
        raise invalid("log", f"Cannot read {path}: {error.strerror or error}.", "Name one log file.") from None
    return name


def _batches(text: TextIOWrapper, tally: Tally, progress: Callable[[], None]) -> Iterator[list[str]]:
    lines, size = [], 0
    try:
        for line in iter(partial(text.readline, LONGEST_RECORD), ""):
            lines.append(line)
            if (size := size + len(line)) > 1_000_000:
                progress()
                yield lines
                lines, size = [], 0
    except (EOFError, zlib.error, gzip.BadGzipFile):
        tally.leave_out(DAMAGED)
    yield lines


def _format(path: Path, start: str, dialect: str) -> tuple[str, Callable[[Iterable[str], Tally], None]]:
    formats = {
        "jsonlog": ("postgres", r'\{.*"error_severity"', _read_jsonlog),
        "csvlog": ("postgres", r"\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+ [^,\s]+,", _read_csvlog),
        "slow log": ("mysql", r"# Query_time: |Tcp port: ", _read_slow_log),
    }
    places = {name: found.start() for name, own in formats.items() if (found := re.search(f"(?m)^(?:{own[1]})", start))}
    if not places:
        raise _unusable(f"{path} is not a csvlog or jsonlog of PostgreSQL, nor a slow log of MySQL.", dialect)
    if formats[name := min(places, key=places.__getitem__)][0] != dialect:
        raise _unusable(
            f"{path} is a {name} in the dialect {formats[name][0]}, and the source's is {dialect}.", dialect
        )
    return name, formats[name][2]


def _unusable(message: str, dialect: str) -> ClientError:
    action = f"{HOW_TO_LOG[dialect]}, and name that file." if dialect in HOW_TO_LOG else "Leave --log out."
    return invalid("log", message, action)


def _read_csvlog(lines: Iterable[str], tally: Tally) -> None:
    def records() -> Iterator[Record]:
        rows = csv.reader(lines)
        while True:
            try:
                for row in rows:
                    if len(row) >= 22:
                        yield row[5], row[2], row[11], row[13], row[14]
                    elif row:
                        tally.leave_out(DAMAGED)
                return
            except csv.Error:
                tally.leave_out(DAMAGED)

    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    _read_postgres(records(), tally)


def _read_jsonlog(lines: Iterable[str], tally: Tally) -> None:
    def records() -> Iterator[Record]:
        for line in filter(str.strip, lines):
            try:
                get = json.loads(line).get
                session, severity = get("session_id") or get("pid"), get("error_severity")
                yield str(session), str(get("dbname", "")), str(severity), str(get("message")), str(get("detail", ""))
            except (ValueError, AttributeError, RecursionError):
                tally.leave_out(DAMAGED)

    _read_postgres(records(), tally)


def _read_postgres(records: Iterable[Record], tally: Tally) -> None:
    """With log_statement, a statement's duration is its session's next record. Parsing and binding are no calls."""
    waiting: dict[str, tuple[str, str, int]] = {}

    def add(sql: str, database: str, calls: int, milliseconds: str | None = None) -> None:
        tally.add(sql, database, float(milliseconds or 0) / 1000, calls)

    for session, database, severity, message, detail in records:
        if severity in ("ERROR", "FATAL"):
            if waiting.pop(session, None) or severity == "ERROR":
                tally.leave_out(FAILED)
        elif severity == "LOG" and (found := MESSAGE.match(message)) and found.end():
            milliseconds, kind, sql = found[1], found[2], message[found.end() :]
            if (kind or not sql) and (earlier := waiting.pop(session, None)):
                add(*earlier, None if kind else milliseconds)
            if kind and detail.startswith(("parameters: ", "Parameters: ")) and READ.match(sql):
                # A value that was cut to log_parameter_max_length is not known.
                sql = with_bound(sql, {name: text for name, text in BOUND.findall(detail) if text[-4:] != "...'"})
            if kind and milliseconds:
                add(sql, database, kind != "execute fetch", milliseconds)
            elif kind:
                waiting[session] = sql, database, kind != "execute fetch"
                if len(waiting) > MOST_SESSIONS:
                    add(*waiting.pop(next(iter(waiting))))
    for earlier in waiting.values():
        add(*earlier)


def _read_slow_log(lines: Iterable[str], tally: Tally) -> None:
    """MySQL names the database only when it is another than the last record's."""
    database = None
    for head, body in _slow_records(lines):
        if not (seconds := re.search(r"Query_time: (\d+\.?\d*)", head)):
            tally.leave_out(DAMAGED)
            continue
        opening = re.match(r"(?:use `?(.*?)`?;\n)?(?:SET (?:\w+=\d+,)*timestamp=[\d.]+;\n)?", body)
        assert opening
        database, sql = opening[1] or database, body[opening.end() :].rstrip()
        if not sql.endswith(";"):
            tally.leave_out(CUT_OFF, float(seconds[1]))
        elif "rrno: " in head and re.search(r"rrno: [1-9]", head):
            tally.leave_out(FAILED, float(seconds[1]))
        else:
            named = re.search(r"Schema: (\S*)", head) if "Schema: " in head else None
            tally.add(sql[:-1], named[1] if named else database, float(seconds[1]))


def _slow_records(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The lines that begin with #, and those below them. Within a statement, such a line is part of it."""
    head, body, has_ended = "", "", True
    for line in lines:
        if has_ended and (
            line.startswith(("# Time: ", "# User@Host: ", "# Query_time: ")) or "started with:" in line[-15:]
        ):
            if head and body:
                yield head, body
            if body or line[0] != "#":
                head, body = "", ""
            head += line * (line[0] == "#" and len(head) < LONGEST_RECORD)
        elif head and not body and line[0] == "#":
            head += line * (len(head) < LONGEST_RECORD)
        elif head:
            line = line[:-2] + "\n" if line.endswith("\r\n") else line
            body += line * (len(body) < LONGEST_RECORD)
            has_ended = line.endswith(";\n") or (has_ended and line.isspace())
    if head:
        yield head, body
