"""Read the file of `check --known`: a query on each line, optionally with the status that it is known to have."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ...contracts.answer_check import FAILURES, STATUSES
from ...contracts.errors import ClientError, invalid
from ...reference.outline import Outline

LARGEST_BYTES = 1_000_000
Entry = tuple[int, str, str]  # the line's number, a query or a range, and what may be a status
HEADINGS = ("query", "queries", "query_id", "id", "name")
PADDING = " \u00a0\"'`[]"
NUMBERED = re.compile(r"[Qq]?\d[\d.Qq-]*")
FORM = "Write one query on each line, such as `Q13` or `Q6 wrong`. Start a comment with #."


def read_known(path: Path, outline: Outline) -> list[str]:
    """The entries of a request's `known`."""
    known, lines = [], _text(path).splitlines()
    for number, name, status in _table(lines, outline) or _list(lines, outline):
        if not (queries := _queries(name, outline)):
            raise invalid("known", f"Line {number} of {path}: {outline.title} has no query {name[:80]!r}.", FORM)
        if status in FAILURES:
            known += [f"{query} {status}" for query in queries]
        elif status not in STATUSES:  # a line such as `Q1 right` expects no failure
            known += queries
    return list(dict.fromkeys(known))


def _list(lines: list[str], outline: Outline) -> Iterator[Entry]:
    """A line has several queries, or else one query and then its status or a note."""
    for number, line in enumerate(lines, 1):
        fields = [field.strip(PADDING) for field in re.split(r"[,;:|\t]", _without_comment(line))]
        if not (fields := [field for field in fields if field]):
            continue
        first, *rest = fields[0].removeprefix("- ").split() or [""]
        words = " ".join([first, *rest, *fields[1:]]).split()
        if all(NUMBERED.fullmatch(word) or _queries(word, outline) for word in words):
            yield from ((number, word, "") for word in words)
        else:
            yield number, first, (" ".join(rest) or next(iter(fields[1:]), "")).lower()


def _table(lines: list[str], outline: Outline) -> Iterator[Entry] | None:
    """None unless a heading for the queries comes before the first query. Lines above it are titles."""
    for number, line in enumerate(map(_without_comment, lines)):
        separator = max(",;\t|", key=line.count)
        headings = [field.strip(PADDING).lower() for field in line.split(separator)]
        if any(_queries(word, outline) for heading in headings for word in heading.split()[:1]):
            return None
        if column := next((each for each in HEADINGS if each in headings), None):
            return _rows(csv.DictReader(lines[number + 1 :], headings, restval="", delimiter=separator), column, number)
    return None


def _rows(rows: "csv.DictReader[str]", column: str, titles: int) -> Iterator[Entry]:
    try:
        for row in rows:
            if name := _without_comment(row[column]).strip(PADDING):
                yield titles + 1 + rows.line_num, name, row.get("status", "").strip(PADDING).lower()
    except csv.Error as error:
        raise invalid("known", f"The table of known failures cannot be read: {error}.", FORM) from None


def _without_comment(line: str) -> str:
    return re.split(r"#|--|```", line)[0]


def _queries(word: str, outline: Outline) -> tuple[str, ...]:
    """Those that a name or a range stands for."""
    try:
        return outline.chosen_queries([word], [])
    except ClientError:
        return ()


def _text(path: Path) -> str:
    from ...storage.text import decoded

    try:
        with path.expanduser().open("rb") as file:
            content = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise invalid("known", f"Cannot read {path}: {error.strerror}.", f"Name a text file. {FORM}") from None
    if len(content) > LARGEST_BYTES:
        raise invalid("known", f"{path} is larger than 1 MB.", FORM)
    return decoded(content)[0]
