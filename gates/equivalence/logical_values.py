"""Values for a column of JSON, lists, enums or another logical type, as the files would hold them."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import product
from random import Random
from typing import Any
from uuid import UUID

from ...contracts.tables import Column
from ...storage.tables.text_forms import MISFITS, Json, interval, stored

COMPOSED = 60  # documents, lists, structs or maps
SAMPLES = {
    "uuid": [UUID(int=number) for number in (1, 2, 3, 2**127, 2**64)],
    "time": ["00:00:00", "09:30:00", "12:00:00", "12:00:01", "23:59:59"],
    "interval": ["1 hour", "1 day", "00:00:00", "24 hours", "1 month", "-00:00:01"],
    "binary": [b"a", b"b", b"", b"\0", b"\xff"],
    "numeric": [1, 2, 0, -1, "1.5", 100],
}
# For a type that only the source engine has, by its name. It takes a digit for most.
OTHERS = {
    r"\[\]$": ["{}"],
    "inet|cidr|ipv4": ["10.0.0.1", "10.0.0.2"],
    "ipv6": ["::1", "::2"],
    "macaddr": ["08:00:2b:01:02:03"],
    "^date$|timestamp": ["2020-01-01", "2020-01-02", "2021-01-01"],
    "multirange": ["{}"],
    "range": ["empty", "(,)"],
    "time": ["09:30:00", "12:00:00"],
    "point": ["(1,2)", "(0,0)"],
    "": ["1", "0"],
}
ValuesOf = Callable[[Column, Sequence[Any]], list[Any]]  # for a part, with the constants


class Keys(tuple[str | int, ...]):
    """A path in JSON, among a query's constants."""


def as_stored(column: Column, value: Any) -> str | None:
    if column.type_name:
        return value if value in samples(column) else None
    with suppress(*MISFITS):
        return stored(value, column)
    return None


def samples(column: Column) -> list[Any]:
    if column.type_name:
        return next(values for pattern, values in OTHERS.items() if re.search(pattern, column.type_name.lower()))
    return list(column.labels) or SAMPLES.get(column.logical or "", [])


def composed(column: Column, constants: Sequence[Any], values_of: ValuesOf) -> Iterator[Any]:
    """The constants themselves, and values that are made of them."""
    draw = Random(0)
    yield from (each for each in constants if not isinstance(each, Keys))
    constants = [part for each in constants for part in (each if isinstance(each, list) else [each])]
    if column.logical == "json":
        yield from map(Json, _documents(constants, draw))
    if column.logical == "interval":
        for constant, step in product(constants, (-1, 1)):
            with suppress(*MISFITS):
                yield f"{interval(constant).length + step * 10**6} microseconds"
    choices = [[*values_of(part, constants), None] for part in column.parts]
    for size in (n % 4 for n in range(COMPOSED if choices else 0)):
        if column.logical == "struct":
            yield [draw.choice(own) for own in choices]
        elif column.logical == "list":
            yield draw.choices(choices[0], k=size)
        else:
            yield {draw.choice(choices[0][:-1]): draw.choice(choices[1]) for _ in range(size)}


def _documents(constants: Sequence[Any], draw: Random) -> Iterator[Any]:
    """Objects with some of the query's keys, each with one of its constants, and what it asks them to contain."""
    paths = [each for each in constants if isinstance(each, Keys) and each] or [Keys("a"), Keys("b")]
    texts = [each for each in constants if isinstance(each, str)]
    numbers = [each + step for each in constants if type(each) in (int, Decimal) for step in (-1, 0, 1)]
    parts = []
    for text in texts:
        with suppress(ValueError):
            parts += [json.loads(text, parse_float=Decimal)] * text.startswith("{")
    texts = [text for text in texts if not text.startswith("{")]
    values = [
        *texts,
        *texts,
        *(f"{text}x" for text in texts),
        *numbers,
        *([text] for text in texts[:3]),
        1,
        2,
        "a",
        None,
        True,
    ]
    yield {}
    for _ in range(COMPOSED):
        document = dict(draw.choice([*parts, {}]))
        for path in (
            each for each in [*(Keys([text]) for text in texts[:3]), *sorted(paths, key=len)] if draw.random() < 0.6
        ):
            value, (first, *rest) = draw.choice(values), path
            for key in reversed(rest):
                value = {key: value} if isinstance(key, str) else [value] * (min(abs(key), 5) + 1)
            document[str(first)] = value
        yield document
