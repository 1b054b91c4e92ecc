"""Read a user's TOML file within limits, since tomllib has none of its own."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..contracts.errors import invalid
from .text import read_text

LARGEST_BYTES = 100_000
MOST_DOTS = 120  # in a line: tomllib's memory grows with the square of a key's parts
DEEPEST = 10
LARGEST_INTEGER = 2**63


def read_toml(path: Path, field: str, example: str, largest: int = LARGEST_BYTES) -> dict[str, Any]:
    """Refuses a bad file as an invalid `field`. `example` tells the user what a good one looks like."""
    lines = re.split(r"\r\n?|\n", read_text(path, largest, field, "Name the TOML file."))
    for number, line in enumerate(lines, 1):
        if line.count(".") > MOST_DOTS and not line.lstrip().startswith("#"):
            message = f"{path}, line {number}, has more than {MOST_DOTS} dots."
            raise invalid(field, message, "Shorten the key, or spread the value over several lines.")
    try:
        document = tomllib.loads("\n".join(lines))
        if not (problem := next(_excesses(document, 0), None)):
            return document
    except tomllib.TOMLDecodeError as error:
        raise invalid(field, f"{path} is not valid TOML: {str(error)[:200]}.", example) from None
    except RecursionError:
        problem = f"is nested more than {DEEPEST} deep"
    except ValueError:  # Python converts no integer of thousands of digits
        problem = "has an integer that does not fit in 64 bits"
    raise invalid(field, f"{path} {problem}.", example)


def _excesses(value: object, depth: int) -> Iterator[str]:
    if depth > DEEPEST:
        yield f"is nested more than {DEEPEST} deep"
    elif isinstance(value, int) and not -LARGEST_INTEGER <= value < LARGEST_INTEGER:
        yield "has an integer that does not fit in 64 bits"
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _excesses(each, depth + 1)
