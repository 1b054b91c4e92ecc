"""A page in the terminal."""

import re
from collections.abc import Iterable, Iterator
from math import ceil

from rich.bar import Bar
from rich.cells import cell_len
from rich.text import Text

from ...reports import page as blocks
from ...reports.pages import page_of
from ...results.store import plans
from ...results.stored import Reportable, Stored
from .terminal import console, print_error, print_fields, print_table

GAP, WRAPPED_WIDTH, BAR_WIDTH = 2, 12, 14
FEW_BARS = 8  # more are set in two columns, if there is room
STATUS_STYLES = {"qualified": "bold green", "trial": "bold yellow", "rejected": "bold red"}
STATUS_STYLES |= {"passed": "bold green", "unconfirmed": "bold yellow", "failed": "bold red"}  # of a check
STATUS_STYLES |= {"verified": "bold green", "not verified": "bold red"}


def print_report(subject: Reportable, *, brief: bool = False) -> None:
    """With the SQL that is in doubt, which no page holds, since pages are shared."""
    print_page(page_of(subject, brief=brief))
    for run_id in (subject.run.id, *getattr(subject, "runs", ())) if isinstance(subject, Stored) else ():
        for query, sent in plans.all_wrong(run_id).items():
            if doubt := sent.get("doubt"):
                heading = blocks.Heading(f"{query} as {sent['whose']} got it")
                console().print()
                print_blocks([heading, blocks.Text(sent["sql"], "code"), blocks.Text(doubt)])


def print_page(page: blocks.Page) -> None:
    if page.first_line:
        console().print(page.first_line, style="bold", soft_wrap=True, end="\n\n")
    title = f"  {page.title}" if page.title else ""
    console().print(Text.assemble((page.status, STATUS_STYLES.get(page.status, "bold")), title))
    print_blocks(page.blocks, "red" if page.status in ("rejected", "not verified") else "yellow")


def print_blocks(some: Iterable[blocks.Block], failure_colour: str = "red") -> None:
    printed = list(_printable(some))
    for earlier, block in zip([None, *printed], printed, strict=False):
        if _stands_apart(block, earlier):
            console().print()
        _print_block(block, failure_colour)


def _printable(some: Iterable[blocks.Block]) -> Iterator[blocks.Block]:
    for block in some:
        if isinstance(block, blocks.Folded):
            yield from _printable([blocks.Heading(block.title), *block.blocks]) if "terminal" in block.shown_in else ()
        elif not isinstance(block, blocks.Bars | blocks.Panels | blocks.Timeline | blocks.Transcripts):
            yield block


def _stands_apart(block: blocks.Block, earlier: blocks.Block | None) -> bool:
    match earlier, block:
        case (blocks.Heading(), _) | (blocks.Text(tone="warning"), blocks.Text(tone="warning")):
            return False
        case (_, blocks.Heading() | blocks.Verdicts() | blocks.Error() | blocks.Text(tone="answer" | "warning")):
            return True
        case (blocks.Text(tone="answer") | blocks.Verdicts() | blocks.Table(), blocks.Table()):
            return True
    return False


def _print_block(block: blocks.Block, failure_colour: str) -> None:
    out = console()
    match block:
        case blocks.Heading(text):
            out.print(text, style="bold underline")
        case blocks.Text(text, "warning"):
            said, *commands = re.split(r"(?<=:) (?=benchgate )", text, maxsplit=1)
            print_fields([(Text("warning", "yellow"), said)])
            for command in commands:  # unbroken, so that it can be pasted
                out.print(f"{'':9}{command}", soft_wrap=True)
        case blocks.Text(text, tone):
            out.print(text, style={"note": "dim", "answer": "bold"}.get(tone), soft_wrap=tone == "code")
        case blocks.Verdicts(verdicts):
            marks = {True: ("✓", "green"), False: ("✗", failure_colour)}
            print_fields((Text.assemble(marks[each.passed], f" {each.name}"), each.text) for each in verdicts)
        case blocks.Error(failure, to_stderr):
            out.file.flush()
            print_error(failure.model_dump(), stderr=to_stderr)
        case blocks.Fields(fields):
            print_fields((name, text) for name, text in fields.items() if text)
        case blocks.Bullets(items):
            print_fields(("-", item) for item in items)
        case blocks.Table() if block.bars and (fit := (out.width + GAP) // (sum(_widths(block)) + BAR_WIDTH + GAP)):
            _print_with_bars(block, min(fit, 2 if block.rows[FEW_BARS:] else 1))
        case blocks.Table():
            for number, part in enumerate(block.in_parts(_widths(block), out.width + GAP)):
                if number:
                    out.print()
                print_table(part.header, part.rows, part.numeric)


def _print_with_bars(table: blocks.Table, abreast: int) -> None:
    header, height = [*table.header, "log scale" * blocks.needs_log_scale(table.bars)], ceil(len(table.rows) / abreast)
    share = blocks.bar_scale(table.bars, max(table.bars))
    bars = (Bar(1, 0, max(share(length), 1 / 110), width=BAR_WIDTH, color="cyan") for length in table.bars)
    rows = [(*row, bar) for row, bar in zip(table.rows, bars, strict=True)]
    lines = [[cell for row in rows[line::height] for cell in row] for line in range(height)]
    print_table(header * abreast, lines, [n for n in range(len(header) * abreast) if n % len(header) in table.numeric])


def _widths(table: blocks.Table) -> list[int]:
    """The least for each column. Text can wrap, but no number or name may be broken."""
    longest = (max(map(cell_len, cells)) for cells in zip(table.header, *table.rows, strict=True))
    return [
        GAP + (width if column in table.numeric or column < table.keys else min(width, WRAPPED_WIDTH))
        for column, width in enumerate(longest)
    ]
