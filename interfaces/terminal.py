"""Print for people, or one JSON document for programs."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cyclopts import Parameter
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from pydantic import BaseModel

Json = Annotated[bool, Parameter(name="--json", negative=(), show_default=False, help="Print one JSON document.")]
Answer = TypeVar("Answer", bound="BaseModel | Mapping[str, Any]")


def console(*, stderr: bool = False) -> Console:
    """Markup is off, because much of what is printed comes from users and engines."""
    wide = None if (sys.stderr if stderr else sys.stdout).isatty() else 120
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=wide)


def emit(answer: Answer, as_json: bool, for_people: Callable[[Answer], object]) -> None:
    if not as_json:
        for_people(answer)
    elif isinstance(answer, Mapping):
        print(json.dumps(answer, indent=1, default=str), flush=True)
    else:
        print(answer.model_dump_json(indent=1), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for number, title in enumerate(header):
        table.add_column(title, overflow="fold", no_wrap=number == 0)
    for row in rows:
        table.add_row(*row)
    console().print(table)


def print_fields(fields: Iterable[tuple[str | Text, str | Text]], *, stderr: bool = False) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for field in fields:
        grid.add_row(*field)
    console(stderr=stderr).print(grid)


def print_error(error: Mapping[str, Any], *, stderr: bool = True) -> None:
    # Unwrapped, so that a command in the action can be copied whole.
    lines = Text.assemble(
        (f"{error['code']} ({error['category']})\n", "bold red"),
        f"{error['message']}\n",
        ("Likely cause: ", "bold"),
        f"{error['likely_cause']}\n",
        ("Action: ", "bold"),
        error["action"],
    )
    console(stderr=stderr).print(lines, soft_wrap=True)


def gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e8 else f"{size / 1e6:,.0f} MB"
