"""A page in the terminal."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from ...reports import page as blocks
from .terminal import console, print_fields, print_table

GAP, WRAPPED_WIDTH = 2, 12
STATUS_STYLES = {"qualified": "bold green", "trial": "bold yellow", "rejected": "bold red"}
STATUS_STYLES |= {"passed": "bold green", "unconfirmed": "bold yellow", "failed": "bold red"}  # of a check


def print_title(status: str, title: str) -> None:
    console().print(Text.assemble((status, STATUS_STYLES.get(status, "bold")), f"  {title}"))


def print_page(page: blocks.Page) -> None:
    print_title(page.status, page.title)
    for block in page.blocks:
        print_block(block, "red" if page.status == "rejected" else "yellow")


def print_block(block: blocks.Block, failure_colour: str = "red") -> None:
    out = console()
    match block:
        case blocks.Heading(text):
            out.print(f"\n{text}", style="bold underline")
        case blocks.Text(text, "warning"):
            print_fields([(Text("warning", "yellow"), text)])
        case blocks.Text(text, "answer"):
            out.print(f"\n{text}\n", style="bold")
        case blocks.Text(text, tone):
            out.print(text, style="dim" if tone == "note" else "", soft_wrap=tone == "code")
        case blocks.Verdicts(verdicts):
            marks = {True: ("✓", "green"), False: ("✗", failure_colour)}
            out.print()
            print_fields((Text.assemble(marks[each.passed], f" {each.name}"), each.text) for each in verdicts)
        case blocks.Fields(fields):
            print_fields((name, text) for name, text in fields.items() if text)
        case blocks.Bullets(items):
            print_fields(("-", item) for item in items)
        case blocks.Table(header, rows, numeric):
            parts = list(_parts_that_fit(block, out.width))
            for columns in parts:
                right = [index for index, column in enumerate(columns) if column in numeric]
                print_table([header[column] for column in columns], [[row[c] for c in columns] for row in rows], right)
                if parts[1:]:
                    out.print()
        case blocks.Folded(title, inner, shown_in) if "terminal" in shown_in:
            for each in (blocks.Heading(title), *inner):
                print_block(each, failure_colour)
        case blocks.Bars() | blocks.Panels() | blocks.Timeline() | blocks.Transcripts() | blocks.Folded():
            pass


def _parts_that_fit(table: blocks.Table, width: int) -> Iterator[list[int]]:
    """A table too wide for the terminal is printed in parts, so that no number is broken. Text can wrap."""

    def needed(column: int) -> int:
        longest = max(cell_len(row[column]) for row in (table.header, *table.rows))
        return GAP + (longest if column in table.numeric or column < table.keys else min(longest, WRAPPED_WIDTH))

    keys = list(range(table.keys))
    part = list(keys)
    for column in range(table.keys, len(table.header)):
        if part != keys and sum(map(needed, [*part, column])) - GAP > width:
            yield part
            part = list(keys)
        part.append(column)
    yield part
