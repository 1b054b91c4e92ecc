"""The values that a column gets: a few plain ones, and those at and beside the constants that it is compared with."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_FLOOR, Decimal
from functools import lru_cache
from typing import Any

from ...contracts.tables import Column
from .logical_values import as_stored, composed, samples

LONGEST_TEXT = 200
DAY_ONE = datetime(2020, 1, 1)
DAY, MICROSECOND = timedelta(days=1), timedelta(microseconds=1)
# The first few of each come up most, so that rows agree. Floats hold these fractions exactly.
NUMBERS = (1, 2, 3, 0, -1, 1.5, 4, 5, 9, 10, 0.25, 100, -2.5, -10, 2.75, 1000)
TEXTS = ("a", "b", "c", "A", "", "ab", "a ", " a", "B", "1", "2", "10", "a%", "a_", "a b", "a,b")
DAYS = (0, 1, 2, 0.5, 3, 4, 5, 6, 30, 31, 59, 200, 365, 366, -1, 1.75)
MOMENTS = ("date", "timestamp", "timestamptz")


class Pattern(str):
    """Of LIKE, or a regular expression."""


def plain(column: Column) -> list[Any]:
    if column.logical:
        return fitting(column, samples(column)) or near(column, ())[:16]
    if column.kind in MOMENTS:
        return fitting(column, (DAY_ONE + days * DAY for days in DAYS))
    return fitting(column, {"text": TEXTS, "bool": (True, False)}.get(column.kind, NUMBERS))


def numbered(column: Column, number: int) -> Any:
    """A value of its own for each number, as far as the column has enough."""
    if column.logical:
        own = {"uuid": f"{number:032x}", "binary": f"k{number}", "numeric": number}.get(column.logical)
        return fitted(column, own or plain(column)[number % len(plain(column))])
    if column.kind == "text":
        return f"k{number}"[-column.size :]
    value = fitted(column, DAY_ONE + (number - 1) * DAY if column.kind in MOMENTS else number)
    return plain(column)[number % 2] if value is None else value


def near(column: Column, constants: Sequence[Any]) -> list[Any]:
    if column.logical:
        made = composed(column, constants, lambda part, own: [*plain(part)[:3], *near(part, own)[:8]])
        return fitting(column, (as_stored(column, value) for value in made))
    constants = [each for each in constants if not isinstance(each, tuple | list | dict)]
    if column.kind == "text":
        return fitting(column, (text for constant in constants for text in _texts(constant)))
    if column.kind in MOMENTS:
        steps = [DAY] if column.kind == "date" else [DAY, DAY / 2, timedelta(seconds=1), MICROSECOND]
        middles = (moment for moment in _moments(constants) if 1 < moment.year < 9999)
    else:
        unit = Decimal(1).scaleb(-column.scale if column.kind == "decimal" else -2 * (column.kind == "float64"))
        steps = list(dict.fromkeys([unit, Decimal(1), Decimal("0.5")]))
        middles = (number // unit * unit for number in _numbers(constants))
    offsets: list[Any] = [steps[0] * 0, *steps, *(-step for step in steps)]
    return fitting(column, (middle + offset for middle in middles for offset in offsets))


def beyond(column: Column, values: Sequence[Any]) -> list[Any]:
    """A few below and above all of these, for chains such as `ordered < shipped and shipped < :day`."""
    if column.kind in ("text", "bool") or not values:
        return []
    step: Any = DAY if column.kind in MOMENTS else 1
    return fitting(column, (edge for n in (1, 2, 40) for edge in (min(values) - n * step, max(values) + n * step)))


def fitting(column: Column, values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(own for value in values if (own := fitted(column, value)) is not None))


@lru_cache(maxsize=20_000, typed=True)
def fitted(column: Column, value: Any) -> Any:
    """As the column's type. None if the column cannot hold it."""
    if column.logical:
        text = None if value is None else as_stored(column, value)
        return text if text and len(text) <= LONGEST_TEXT and "\\u0000" not in text else None
    if isinstance(value, date) and column.kind in MOMENTS:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        zone = UTC if column.kind == "timestamptz" else None
        return moment.date() if column.kind == "date" else moment.replace(tzinfo=zone)
    if isinstance(value, str) and column.kind == "text":
        return str(value) if len(value) <= (column.size or LONGEST_TEXT) and "\0" not in value else None
    if not isinstance(value, int | float | Decimal) or column.kind in ("text", *MOMENTS):
        return None
    if column.kind == "bool":
        return bool(value) if value in (0, 1) else None
    if column.kind == "float64":
        return float(value)
    number = Decimal(str(value + 0))
    if column.kind == "decimal":
        fits = abs(number) < 10 ** min(column.size - column.scale, 27 - column.scale)
        return number.quantize(Decimal(1).scaleb(-column.scale), ROUND_FLOOR) if fits else None
    return int(number) if number == int(number) and abs(number) < 2 ** (int(column.kind[-2:]) - 1) else None


def _numbers(constants: Iterable[Any]) -> Iterator[Decimal]:
    for constant in constants:
        with suppress(ArithmeticError):
            if abs(number := Decimal(str(constant))) < 10**18:
                yield number


def _texts(constant: Any) -> Iterator[str]:
    if isinstance(constant, Pattern):
        parts = re.split(r"%|\.[*+]", constant.strip("^$").replace("\\", ""))
        yield from ("x".join(parts).replace("_", "x"), "".join(reversed(parts)), *parts)
        constant = "".join(parts)
        yield constant.replace("_", "x")
    elif isinstance(constant, int) and 0 < constant < 50:  # it may be a length or a position
        yield from (("abcdefghij" * 5)[: constant + more] for more in (-1, 0, 1))
    text = str(constant)
    yield from (text, f"{text}x", f"x{text}", text[:-1], text.upper(), text.lower(), f"{text} ", f"{text}~")
    if text[-1:].isalnum():
        yield text[:-1] + chr(ord(text[-1]) + 1)


def _moments(constants: Sequence[Any]) -> Iterator[datetime]:
    """A number may be a year, a month, a day, an hour, or a number of days."""
    numbers = [int(number) for number in _numbers(constants) if abs(number) < 10_000]
    for constant in constants:
        if isinstance(constant, datetime):
            yield constant.astimezone(UTC).replace(tzinfo=None) if constant.tzinfo else constant
        elif written := re.match(r"(\d{4})-(\d\d)(-\d\d)?([ T][\d:.]*\d)?", str(constant)):
            with suppress(ValueError):
                moment = datetime.fromisoformat(f"{written[1]}-{written[2]}{written[3] or '-01'}{written[4] or ''}")
                yield from [moment] if written[3] else [moment, (moment + 31 * DAY).replace(day=1)]
    years = [number for number in numbers if 1000 < number < 3000]
    yield from (datetime(year + later, 1, 1) for year in years for later in (0, 1))
    for start in [datetime(year, 1, 1) for year in years[:2]] or [DAY_ONE]:
        for number in (each for each in numbers if each not in years):
            yield from (start + number * DAY, start + number * DAY / 24)
            months = (number - 1, number) if 1 <= number <= 12 else ()
            yield from (datetime(start.year + month // 12, month % 12 + 1, 1) for month in months)
