"""A result or a comparison in one of the formats of `benchgate report`."""

import csv
import io
import re
from typing import Literal

from ...results.stored import Reportable, Rows
from ..pages import page_of
from . import markdown

Format = Literal["html", "md", "csv"]


def report(subject: Reportable, kind: Format) -> str:
    if kind == "html":
        from . import html

        return html.rendered(page_of(subject))
    return markdown.rendered(page_of(subject)) if kind == "md" else as_csv(subject.rows())


def as_csv(rows: Rows) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _inert(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) else value
