"""Print for people, or one JSON document for programs."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cyclopts import Parameter

from .streams import escaped, for_styles

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console, RenderableType
    from rich.text import Text

Json = Annotated[bool, Parameter(name="--json", show_default=False, help="Print one JSON document.")]
Replace = Annotated[bool, Parameter(help="Replace what has that name.")]
Answer = TypeVar("Answer", bound="BaseModel | Mapping[str, Any]")


def console(*, stderr: bool = False) -> "Console":
    """Markup is off, because much of what is printed comes from users and engines."""
    from .escaping_console import EscapingConsole

    stream = for_styles(sys.stderr if stderr else sys.stdout)
    return EscapingConsole(
        file=stream, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 120
    )


def emit(answer: Answer, as_json: bool, for_people: str | Callable[[Answer], object]) -> None:
    """People get the text, or what the function prints."""
    if as_json:
        is_dict = isinstance(answer, Mapping)
        print(json.dumps(answer, indent=1, default=str) if is_dict else answer.model_dump_json(indent=1), flush=True)
    elif isinstance(for_people, str):
        print(for_people)
    else:
        for_people(answer)


def print_table(header: Sequence[str], rows: "Iterable[Sequence[RenderableType]]", numeric: Sequence[int] = ()) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold")
    for number, title in enumerate(header):
        table.add_column(title, overflow="fold", no_wrap=number == 0, justify="right" if number in numeric else "left")
    for row in rows:
        table.add_row(*row)
    console().print(table)


def print_fields(fields: "Iterable[tuple[str | Text, str | Text]]") -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for field in fields:
        grid.add_row(*field)
    console().print(grid)


def print_error(error: Mapping[str, Any], *, stderr: bool = True) -> None:
    """Unwrapped, so that a command can be copied whole, and without rich, which is slow to import."""
    stream = for_styles(sys.stderr if stderr else sys.stdout)
    heading = escaped(f"{error['code']} ({error['category']})")
    if stream.isatty() and not os.environ.get("NO_COLOR"):
        heading = f"\x1b[1;31m{heading}\x1b[0m"
    text = f"{error['message']}\nLikely cause: {error['likely_cause']}\nAction: {error['action']}"
    print(heading, escaped(text), sep="\n", file=stream)
