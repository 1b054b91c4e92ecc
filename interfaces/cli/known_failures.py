"""Read the file of `check --known`: a query on each line, optionally with the status that it is known to have."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...contracts.answer_check import FAILURES, STATUSES
from ...contracts.errors import ClientError, invalid
from ...reference.outline import Outline
from ...storage.tables.delimited import find_layout, split_rows
from ...storage.text import read_text

LARGEST_BYTES = 1_000_000
Entry = tuple[int, str, str]  # the line's number, a query or a range, and what may be a status
FORM = "Write one query on each line, such as `Q13` or `Q6 wrong`. Start a comment with #."


def read_known(path: Path, outline: Outline) -> list[str]:
    """The entries of a request's `known`."""
    lines, known = read_text(path, LARGEST_BYTES, "known", f"Name a text file. {FORM}").splitlines(), []
    for number, name, status in _entries(lines):
        try:
            queries = outline.chosen_queries([name], [])
        except ClientError:
            message = f"Line {number} of {path}: {outline.title} has no query {name[:80]!r}."
            raise invalid("known", message, FORM) from None
        if status in FAILURES:
            known += [f"{query} {status}" for query in queries]
        elif status not in STATUSES:  # a line such as `Q1 right` expects no failure
            known += queries
    return list(dict.fromkeys(known))


def _entries(lines: list[str]) -> Iterator[Entry]:
    bare = [line.partition("#")[0] for line in lines]
    layout = find_layout(bare, lambda cells: "query" in _words(cells))
    if "query" in (header := _words(layout.rows[0].cells)):
        for line, cells, _ in split_rows(lines, layout.delimiter):
            row = dict(zip(header, _words(cells), strict=False))
            if line > layout.rows[0].line and row.get("query", "").strip("-:"):  # Markdown rules its header off
                yield line + 1, row["query"], row.get("status", "")
    else:
        for number, line in enumerate(bare, 1):
            names, _, rest = re.sub(r" ?, ?", ",", " ".join(line.split())).partition(" ")
            yield from ((number, name, rest.lower()) for name in names.split(",") if name)


def _words(cells: list[str]) -> list[str]:
    return [cell.partition("#")[0].strip().lower() for cell in cells]
