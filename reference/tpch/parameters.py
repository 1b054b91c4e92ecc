"""The substitution parameters that qgen draws for a seed, and the qualification values (clause 2.4)."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from .. import lehmer
from ..vocabulary import COLORS, CONTAINERS, NATIONS, REGION_OF, REGIONS, SEGMENTS, SHIP_MODES, TYPES


class Draws:
    def __init__(self, seed: int, query: int) -> None:
        self.state = lehmer.state(seed, query)

    def number(self, low: int, high: int) -> int:
        self.state = lehmer.state(self.state, 1)
        return lehmer.uniform(self.state, low, high)

    def pick(self, values: Sequence[str]) -> str:
        return values[self.number(0, len(values) - 1)]

    def two(self, values: Sequence[str]) -> list[str]:
        first = self.pick(values)
        while (second := self.pick(values)) == first:
            pass
        return [first, second]

    def month(self, low: int, high: int) -> str:
        years, month = divmod(self.number(low, high), 12)
        return f"{1993 + years}-{month + 1:02}-01"

    def year(self) -> str:
        return f"{self.number(1993, 1997)}-01-01"

    def brand(self) -> str:
        return f"Brand#{self.number(1, 5)}{self.number(1, 5)}"

    def sample(self, low: int, high: int, count: int) -> list[int]:
        values = list(range(low, high + 1))
        for index in range(count):
            other = self.number(index, len(values) - 1)
            values[index], values[other] = values[other], values[index]
        return values[:count]


DRAWN: dict[int, Callable[[Draws], Sequence[object]]] = {
    1: lambda d: [d.number(60, 120)],
    2: lambda d: [d.number(1, 50), d.pick(TYPES).split()[-1], d.pick(REGIONS)],
    3: lambda d: [d.pick(SEGMENTS), f"1995-03-{d.number(1, 31):02}"],
    4: lambda d: [d.month(0, 57)],
    5: lambda d: [d.pick(REGIONS), d.year()],
    6: lambda d: [d.year(), f"0.0{d.number(2, 9)}", d.number(24, 25)],
    7: lambda d: d.two(NATIONS),
    8: lambda d: [nation := d.pick(NATIONS), REGION_OF[nation], d.pick(TYPES)],
    9: lambda d: [d.pick(COLORS)],
    10: lambda d: [d.month(1, 24)],
    11: lambda d: [d.pick(NATIONS)],
    12: lambda d: [*d.two(SHIP_MODES), d.year()],
    13: lambda d: [
        d.pick(["special", "pending", "unusual", "express"]),
        d.pick(["packages", "requests", "accounts", "deposits"]),
    ],
    14: lambda d: [d.month(0, 59)],
    15: lambda d: [d.month(0, 57)],
    16: lambda d: [d.brand(), d.pick(TYPES).rsplit(" ", 1)[0], *d.sample(1, 50, 8)],
    17: lambda d: [d.brand(), d.pick(CONTAINERS)],
    18: lambda d: [d.number(312, 315)],
    19: lambda d: [d.brand(), d.brand(), d.brand(), d.number(1, 10), d.number(10, 20), d.number(20, 30)],
    20: lambda d: [d.pick(COLORS), d.year(), d.pick(NATIONS)],
    21: lambda d: [d.pick(NATIONS)],
    22: lambda d: d.sample(10, 34, 7),
}

QUALIFICATION: dict[int, Sequence[object]] = {
    1: [90],
    2: [15, "BRASS", "EUROPE"],
    3: ["BUILDING", "1995-03-15"],
    4: ["1993-07-01"],
    5: ["ASIA", "1994-01-01"],
    6: ["1994-01-01", ".06", 24],
    7: ["FRANCE", "GERMANY"],
    8: ["BRAZIL", "AMERICA", "ECONOMY ANODIZED STEEL"],
    9: ["green"],
    10: ["1993-10-01"],
    11: ["GERMANY"],
    12: ["MAIL", "SHIP", "1994-01-01"],
    13: ["special", "requests"],
    14: ["1995-09-01"],
    15: ["1996-01-01"],
    16: ["Brand#45", "MEDIUM POLISHED", 49, 14, 23, 45, 19, 3, 36, 9],
    17: ["Brand#23", "MED BOX"],
    18: [300],
    19: ["Brand#12", "Brand#23", "Brand#34", 1, 10, 20],
    20: ["forest", "1994-01-01", "CANADA"],
    21: ["SAUDI ARABIA"],
    22: [13, 31, 23, 29, 30, 18, 17],
}


def parameters(query: int, scale: float, seed: int | None) -> tuple[str, ...]:
    values = list(QUALIFICATION[query] if seed is None else DRAWN[query](Draws(seed, query)))
    if query == 11:
        fraction = f"{Decimal('0.0001') / Decimal(str(scale)):.10f}"
        values.append(fraction.rstrip("0") if seed is None else fraction)
    return tuple(map(str, values))
