"""Counts and figures in words, and the groups that are counted."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import floor, log10
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 row`, `2,000 rows`, `2 queries`. Give the plural if it is irregular, or if a verb must agree too."""
    regular = f"{noun[:-1]}ies" if noun.endswith(("ry", "ty", "py")) else noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural or regular}"


def first_few(names: Sequence[str], most: int = 5) -> str:
    """`Q1, Q2 and 20 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def number(value: float | None) -> str:
    """With one decimal, or below 1 with three significant digits."""
    if value is None:
        return "unknown"
    return f"{value:,.{2 - floor(log10(value)) if 0 < value < 1 else 1}f}"


def size(count: float | None) -> str:
    """Of bytes: `12.3 kB`, `270 MB`."""
    if not count:
        return "unknown" if count is None else "0"
    unit, name = next(((u, n) for u, n in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")) if count >= u), (1e3, "kB"))
    return f"{count / unit:,.{0 if count >= 100 * unit else 1}f} {name}"


def grouped(pairs: Iterable[tuple[Key, Value]]) -> defaultdict[Key, list[Value]]:
    """The values of each key, in the order in which they came."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
