"""A page as one HTML file, which runs no script and fetches nothing."""

import re
from collections.abc import Callable
from functools import cache
from math import ceil
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from ..page import Page, Panel, Table, bar_scale, needs_log_scale
from .charts import COLOURS, svg

CHARACTER_REM, GAP_REM, LONGEST_WORD = 0.48, 0.7, 24
UNBROKEN = 9  # a figure of more characters, such as an interval, may take two lines
PROSE = 20  # a longer cell needs a wide column, or on a phone a line of its own
DENSE_COLUMNS, DENSE_SCALE = 12, 0.88  # a table with so many columns is set smaller


def rendered(page: Page) -> str:
    return _template().render(page=page)


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    functions = {
        each.__name__: each for each in (svg, least_width, text_scale, cell_class, scale_of, needs_log_scale, pieces)
    }
    names = {**functions, "colours": COLOURS, "kind_of": lambda block: type(block).__name__}
    return environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), names)


def pieces(text: str) -> list[str]:
    """A line may break between these, as in `duckdb:` and `threads=1`."""
    return re.split(r"(?<=[:,=/])(?=[^\d\s])", text)


def least_width(table: Table) -> int:
    """In rem. In less room, the style sheet shows each row as a card."""

    def longest_word(text: str) -> int:
        return min(LONGEST_WORD, max((len(word) for piece in pieces(text) for word in piece.split()), default=0))

    characters = 0
    for column, title in enumerate(table.header):
        cells = (len(row[column]) if len(row[column]) <= UNBROKEN else longest_word(row[column]) for row in table.rows)
        prose = PROSE * any(len(row[column]) > PROSE for row in table.rows)
        characters += max(longest_word(title), *cells, prose)
    return ceil(text_scale(table) * (CHARACTER_REM * characters + GAP_REM * len(table.header)))


def text_scale(table: Table) -> float:
    return DENSE_SCALE if len(table.header) >= DENSE_COLUMNS else 1


def cell_class(text: str) -> str:
    if len(text) <= UNBROKEN:
        return "short"
    unbroken = any(len(word) > LONGEST_WORD for piece in pieces(text) for word in piece.split())
    return "long" * unbroken + " prose" * (len(text) > PROSE)


def scale_of(panel: Panel) -> Callable[[float], float]:
    end = max(max(bar.range[0], min(bar.range[2] or 0, 2 * bar.range[0])) for bar in panel.bars)
    return bar_scale([bar.range[0] for bar in panel.bars], end)
