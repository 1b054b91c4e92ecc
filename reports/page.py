"""The content of a report, as blocks that the terminal, Markdown and HTML each render in their own way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile
from math import log
from statistics import median_low
from typing import Literal

from ..results.stored import Failure
from ..results.verdicts import Verdict

Range = tuple[float, float | None, float | None]  # a value, and the two ends of its spread or interval
FLATTENS = 30  # a bar so many times as long as the median one leaves the others no visible length


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "note", "warning", "code", "answer"] = "plain"


@dataclass(frozen=True)
class Verdicts:
    verdicts: Sequence[Verdict]


@dataclass(frozen=True)
class Error:
    failure: Failure
    to_stderr: bool = False

    @property
    def blocks(self) -> list["Block"]:
        """For HTML and Markdown. The terminal prints it as it does any error."""
        error = self.failure
        said = Text(error.message, "code") if "\n" in error.message.strip() else Fields({"error": error.message})
        reasons = {"likely cause": error.likely_cause, "action": error.action}
        return [Heading(f"{error.code} ({error.category})"), said, Fields(reasons)]


@dataclass(frozen=True)
class Fields:
    fields: Mapping[str, str | None]  # those without a value are left out


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()  # the columns, from 0, that are right-aligned
    keys: int = 1  # how many of the first columns name a row. They are repeated where a table must be split
    bars: Sequence[float] = ()  # a length for each row. The terminal has no charts, and draws these beside the rows

    def in_parts(self, widths: Sequence[int], room: int) -> Iterator["Table"]:
        """Narrower tables, each of which begins with the keys. `widths` has each column's."""
        keys = list(range(self.keys))
        parts = [list(keys)]
        for column in range(self.keys, len(self.header)):
            if parts[-1] != keys and sum(widths[each] for each in (*parts[-1], column)) > room:
                parts.append(list(keys))
            parts[-1].append(column)
        for part in parts:
            header, *rows = ([row[column] for column in part] for row in (self.header, *self.rows))
            yield Table(header, rows, [at for at, column in enumerate(part) if column in self.numeric], self.keys)


@dataclass(frozen=True)
class Bars:
    """Charts appear only in HTML, so their figures also belong in a table."""

    caption: str
    unit: str
    labels: Sequence[str]
    ranges: Sequence[Range]
    ratios: bool = False  # points around 1 on a logarithmic axis, in place of bars


@dataclass(frozen=True)
class Bar:
    name: str
    range: Range
    text: str


@dataclass(frozen=True)
class Panel:
    title: str
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Panels:
    """Small bar charts side by side, each on its own scale. Only HTML shows them."""

    heading: str
    caption: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Timeline:
    caption: str
    streams: Mapping[str, Sequence[tuple[str, float, float]]]  # each span's name, start and length in seconds


@dataclass(frozen=True)
class Part:
    title: str
    outcome: str
    lines: Sequence[tuple[str, str]]  # each a name, and a text that keeps its line breaks


@dataclass(frozen=True)
class Entry:
    name: str
    figure: str
    summary: str
    tags: Sequence[str]
    parts: Sequence[Part]


@dataclass(frozen=True)
class Transcripts:
    """Entries to unfold, and to filter by tag. Only HTML shows them, so they are made on demand."""

    heading: str
    tags: Sequence[str]
    entries: Callable[[], Iterable[Entry]]


@dataclass(frozen=True)
class Folded:
    """A section that the reader opens. The terminal cannot fold, so it prints the section whole or not at all."""

    title: str
    blocks: Sequence["Block"]
    shown_in: Sequence[Literal["html", "md", "terminal"]] = ("html", "md", "terminal")
    open: bool = False


Block = Heading | Text | Verdicts | Error | Fields | Bullets | Table | Bars | Panels | Timeline | Transcripts | Folded


@dataclass(frozen=True)
class Page:
    title: str
    status: str
    blocks: Sequence[Block]
    first_line: str = ""  # for the terminal, above the title

    def section(self, heading: str) -> list[Block]:
        """The heading and the blocks up to the next one. Empty if the page has no such heading."""
        rest = list(dropwhile(lambda block: block != Heading(heading), self.blocks))
        return [*rest[:1], *takewhile(lambda block: not isinstance(block, Heading), rest[1:])]


def narrowed(page: Page, room: int) -> Page:
    """For a viewer that wraps at spaces, and cannot scroll a table of more than `room` characters."""

    def split(blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Table):
                columns = zip(block.header, *block.rows, strict=True)
                yield from block.in_parts(
                    [2 + max(map(len, " ".join(own).split()), default=0) for own in columns], room
                )
            else:
                yield replace(block, blocks=list(split(block.blocks))) if isinstance(block, Folded) else block

    return replace(page, blocks=list(split(page.blocks)))


def warning_blocks(warnings: Iterable[str]) -> list[Block]:
    return [Text(warning, "warning") for warning in warnings]


def needs_log_scale(values: Iterable[float]) -> bool:
    positive = [value for value in values if value > 0]
    return len(positive) > 2 and max(positive) > FLATTENS * median_low(positive)


def bar_scale(values: Sequence[float], end: float) -> Callable[[float], float]:
    """Gives a value's share of the full length, which `end` has. A log scale begins at a third of the least value."""
    if not needs_log_scale(values):
        return lambda value: value / (end or 1)
    start = min(value for value in values if value > 0) / 3
    return lambda value: log(max(1, value / start)) / log(end / start)
