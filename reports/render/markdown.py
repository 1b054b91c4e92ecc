"""A page as Markdown."""

import html
import re
from collections.abc import Iterable, Sequence

from ...contracts.counting import counted
from .. import page as blocks

LONGEST_OPEN_TABLE = 30  # rows; a longer one is folded, so that it does not fill a pull request


def escaped(text: object) -> str:
    """Text from a user or an engine stays text."""
    return re.sub(r"([\\`*\[\]<>|&~]|(?<!\w)_|_(?!\w)|^[#+-](?!\d))", r"\\\1", " ".join(str(text).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[int] = ()) -> str:
    rules = ["--:" if column in numeric else "---" for column in range(len(header))]
    lines = [map(escaped, header), rules, *(map(escaped, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def rendered(page: blocks.Page) -> str:
    title = f"## {escaped(page.status.capitalize())}: {escaped(page.title)}"
    return f"{title}\n\n{section(page.blocks)}\n"


def section(some: Iterable[blocks.Block]) -> str:
    return "\n\n".join(filter(None, map(_block, some)))


def _block(block: blocks.Block) -> str:
    match block:
        case blocks.Heading(text):
            return f"### {escaped(text)}"
        case blocks.Text(text, "code"):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}\n{text}\n{fence}"
        case blocks.Text(text, "answer"):
            return f"**{escaped(text)}**"
        case blocks.Text(text, tone):
            return f"{'**Warning.** ' if tone == 'warning' else ''}{escaped(text)}"
        case blocks.Verdicts(verdicts):
            rows = [(each.name.capitalize(), each.text, "yes" if each.passed else "no") for each in verdicts]
            return table(("Verdict", "Finding", "Passed"), rows)
        case blocks.Error():
            return section(block.blocks)
        case blocks.Fields(fields):
            return "\n".join(f"- **{escaped(name)}:** {escaped(text)}" for name, text in fields.items() if text)
        case blocks.Bullets(items):
            return "\n".join(f"- {escaped(item)}" for item in items)
        case blocks.Table(header, rows, numeric) if len(rows) > LONGEST_OPEN_TABLE:
            return _details(counted(len(rows), "row"), table(header, rows, numeric))
        case blocks.Table(header, rows, numeric):
            return table(header, rows, numeric)
        case blocks.Folded(title, inner, shown_in, is_open) if "md" in shown_in:
            parts = (table(b.header, b.rows, b.numeric) if isinstance(b, blocks.Table) else _block(b) for b in inner)
            return _details(title, "\n\n".join(filter(None, parts)), is_open)
        case blocks.Bars() | blocks.Panels() | blocks.Timeline() | blocks.Transcripts() | blocks.Folded():
            return ""


def _details(summary: str, body: str, is_open: bool = False) -> str:
    line = html.escape(" ".join(summary.split()), quote=False)
    return f"<details{' open' * is_open}><summary>{line}</summary>\n\n{body}\n\n</details>"
