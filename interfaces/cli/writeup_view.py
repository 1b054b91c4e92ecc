"""`verify WRITEUP.md` in the terminal."""

from pathlib import Path

from rich.text import Text

from ...reports import page
from ...reports.writeup.check import MOST_CHARACTERS, WriteupCheck, check_writeup
from ...storage.text import read_text
from .page_view import print_page
from .terminal import console, emit, print_fields

COLOURS = {"supported": "green", "contradicted": "red", "unsupported": "yellow"}


def verify_writeup(file: Path, known_signer_only: bool, as_json: bool) -> int:
    text = read_text(file, MOST_CHARACTERS, "writeup", "Give a Markdown file of up to 1 MB.")
    found = check_writeup(text, known_signer_only=known_signer_only)
    emit(found, as_json, _print)
    return 0 if found.verified else 1


def _print(found: WriteupCheck) -> None:
    """The failures come last, where a long list leaves them on the screen."""
    lines = []
    for each in sorted(found.claims, key=lambda each: each.status != "supported"):
        where = f"line {each.line}, {each.figure}: " if each.line else ""
        lines.append((Text(each.status, COLOURS[each.status]), f"{where}{each.text}\n{each.reason}".strip()))
    print_fields(lines)
    totals = ", ".join(f"{count:,} {status}" for status, count in found.totals.items())
    runs = page.Fields({f"run {run.id}": f"{run.status}, {run.title}" for run in found.runs})
    warnings = page.warning_blocks(dict.fromkeys(warning for run in found.runs for warning in run.warnings))
    console().print()
    status = "verified" if found.verified else "not verified"
    print_page(page.Page(totals, status, [runs, *warnings, page.Text(found.note, "note")]))
