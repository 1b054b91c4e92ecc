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


# Each query's qualification values, and how to draw others.
VALUES: dict[int, tuple[Sequence[object], Callable[[Draws], Sequence[object]]]] = {
    1: ([90], lambda d: [d.number(60, 120)]),
    2: ([15, "BRASS", "EUROPE"], lambda d: [d.number(1, 50), d.pick(TYPES).split()[-1], d.pick(REGIONS)]),
    3: (["BUILDING", "1995-03-15"], lambda d: [d.pick(SEGMENTS), f"1995-03-{d.number(1, 31):02}"]),
    4: (["1993-07-01"], lambda d: [d.month(0, 57)]),
    5: (["ASIA", "1994-01-01"], lambda d: [d.pick(REGIONS), d.year()]),
    6: (["1994-01-01", ".06", 24], lambda d: [d.year(), f"0.0{d.number(2, 9)}", d.number(24, 25)]),
    7: (["FRANCE", "GERMANY"], lambda d: d.two(NATIONS)),
    8: (
        ["BRAZIL", "AMERICA", "ECONOMY ANODIZED STEEL"],
        lambda d: [nation := d.pick(NATIONS), REGION_OF[nation], d.pick(TYPES)],
    ),
    9: (["green"], lambda d: [d.pick(COLORS)]),
    10: (["1993-10-01"], lambda d: [d.month(1, 24)]),
    11: (["GERMANY"], lambda d: [d.pick(NATIONS)]),
    12: (["MAIL", "SHIP", "1994-01-01"], lambda d: [*d.two(SHIP_MODES), d.year()]),
    13: (
        ["special", "requests"],
        lambda d: [
            d.pick(["special", "pending", "unusual", "express"]),
            d.pick(["packages", "requests", "accounts", "deposits"]),
        ],
    ),
    14: (["1995-09-01"], lambda d: [d.month(0, 59)]),
    15: (["1996-01-01"], lambda d: [d.month(0, 57)]),
    16: (
        ["Brand#45", "MEDIUM POLISHED", 49, 14, 23, 45, 19, 3, 36, 9],
        lambda d: [d.brand(), d.pick(TYPES).rsplit(" ", 1)[0], *d.sample(1, 50, 8)],
    ),
    17: (["Brand#23", "MED BOX"], lambda d: [d.brand(), d.pick(CONTAINERS)]),
    18: ([300], lambda d: [d.number(312, 315)]),
    19: (
        ["Brand#12", "Brand#23", "Brand#34", 1, 10, 20],
        lambda d: [d.brand(), d.brand(), d.brand(), d.number(1, 10), d.number(10, 20), d.number(20, 30)],
    ),
    20: (["forest", "1994-01-01", "CANADA"], lambda d: [d.pick(COLORS), d.year(), d.pick(NATIONS)]),
    21: (["SAUDI ARABIA"], lambda d: [d.pick(NATIONS)]),
    22: ([13, 31, 23, 29, 30, 18, 17], lambda d: d.sample(10, 34, 7)),
}


def parameters(query: int, scale: float, seed: int | None) -> tuple[str, ...]:
    qualification, draw = VALUES[query]
    values = list(qualification if seed is None else draw(Draws(seed, query)))
    if query == 11:
        fraction = f"{Decimal('0.0001') / Decimal(str(scale)):.10f}"
        values.append(fraction.rstrip("0") if seed is None else fraction)
    return tuple(map(str, values))


# The 41 query orders of the specification's Appendix A. Order 0 is the power test's.
STREAM_ORDERS = (
    (14, 2, 9, 20, 6, 17, 18, 8, 21, 13, 3, 22, 16, 4, 11, 15, 1, 10, 19, 5, 7, 12),
    (21, 3, 18, 5, 11, 7, 6, 20, 17, 12, 16, 15, 13, 10, 2, 8, 14, 19, 9, 22, 1, 4),
    (6, 17, 14, 16, 19, 10, 9, 2, 15, 8, 5, 22, 12, 7, 13, 18, 1, 4, 20, 3, 11, 21),
    (8, 5, 4, 6, 17, 7, 1, 18, 22, 14, 9, 10, 15, 11, 20, 2, 21, 19, 13, 16, 12, 3),
    (5, 21, 14, 19, 15, 17, 12, 6, 4, 9, 8, 16, 11, 2, 10, 18, 1, 13, 7, 22, 3, 20),
    (21, 15, 4, 6, 7, 16, 19, 18, 14, 22, 11, 13, 3, 1, 2, 5, 8, 20, 12, 17, 10, 9),
    (10, 3, 15, 13, 6, 8, 9, 7, 4, 11, 22, 18, 12, 1, 5, 16, 2, 14, 19, 20, 17, 21),
    (18, 8, 20, 21, 2, 4, 22, 17, 1, 11, 9, 19, 3, 13, 5, 7, 10, 16, 6, 14, 15, 12),
    (19, 1, 15, 17, 5, 8, 9, 12, 14, 7, 4, 3, 20, 16, 6, 22, 10, 13, 2, 21, 18, 11),
    (8, 13, 2, 20, 17, 3, 6, 21, 18, 11, 19, 10, 15, 4, 22, 1, 7, 12, 9, 14, 5, 16),
    (6, 15, 18, 17, 12, 1, 7, 2, 22, 13, 21, 10, 14, 9, 3, 16, 20, 19, 11, 4, 8, 5),
    (15, 14, 18, 17, 10, 20, 16, 11, 1, 8, 4, 22, 5, 12, 3, 9, 21, 2, 13, 6, 19, 7),
    (1, 7, 16, 17, 18, 22, 12, 6, 8, 9, 11, 4, 2, 5, 20, 21, 13, 10, 19, 3, 14, 15),
    (21, 17, 7, 3, 1, 10, 12, 22, 9, 16, 6, 11, 2, 4, 5, 14, 8, 20, 13, 18, 15, 19),
    (2, 9, 5, 4, 18, 1, 20, 15, 16, 17, 7, 21, 13, 14, 19, 8, 22, 11, 10, 3, 12, 6),
    (16, 9, 17, 8, 14, 11, 10, 12, 6, 21, 7, 3, 15, 5, 22, 20, 1, 13, 19, 2, 4, 18),
    (1, 3, 6, 5, 2, 16, 14, 22, 17, 20, 4, 9, 10, 11, 15, 8, 12, 19, 18, 13, 7, 21),
    (3, 16, 5, 11, 21, 9, 2, 15, 10, 18, 17, 7, 8, 19, 14, 13, 1, 4, 22, 20, 6, 12),
    (14, 4, 13, 5, 21, 11, 8, 6, 3, 17, 2, 20, 1, 19, 10, 9, 12, 18, 15, 7, 22, 16),
    (4, 12, 22, 14, 5, 15, 16, 2, 8, 10, 17, 9, 21, 7, 3, 6, 13, 18, 11, 20, 19, 1),
    (16, 15, 14, 13, 4, 22, 18, 19, 7, 1, 12, 17, 5, 10, 20, 3, 9, 21, 11, 2, 6, 8),
    (20, 14, 21, 12, 15, 17, 4, 19, 13, 10, 11, 1, 16, 5, 18, 7, 8, 22, 9, 6, 3, 2),
    (16, 14, 13, 2, 21, 10, 11, 4, 1, 22, 18, 12, 19, 5, 7, 8, 6, 3, 15, 20, 9, 17),
    (18, 15, 9, 14, 12, 2, 8, 11, 22, 21, 16, 1, 6, 17, 5, 10, 19, 4, 20, 13, 3, 7),
    (7, 3, 10, 14, 13, 21, 18, 6, 20, 4, 9, 8, 22, 15, 2, 1, 5, 12, 19, 17, 11, 16),
    (18, 1, 13, 7, 16, 10, 14, 2, 19, 5, 21, 11, 22, 15, 8, 17, 20, 3, 4, 12, 6, 9),
    (13, 2, 22, 5, 11, 21, 20, 14, 7, 10, 4, 9, 19, 18, 6, 3, 1, 8, 15, 12, 17, 16),
    (14, 17, 21, 8, 2, 9, 6, 4, 5, 13, 22, 7, 15, 3, 1, 18, 16, 11, 10, 12, 20, 19),
    (10, 22, 1, 12, 13, 18, 21, 20, 2, 14, 16, 7, 15, 3, 4, 17, 5, 19, 6, 8, 9, 11),
    (10, 8, 9, 18, 12, 6, 1, 5, 20, 11, 17, 22, 16, 3, 13, 2, 15, 21, 14, 19, 7, 4),
    (7, 17, 22, 5, 3, 10, 13, 18, 9, 1, 14, 15, 21, 19, 16, 12, 8, 6, 11, 20, 4, 2),
    (2, 9, 21, 3, 4, 7, 1, 11, 16, 5, 20, 19, 18, 8, 17, 13, 10, 12, 15, 6, 14, 22),
    (15, 12, 8, 4, 22, 13, 16, 17, 18, 3, 7, 5, 6, 1, 9, 11, 21, 10, 14, 20, 19, 2),
    (15, 16, 2, 11, 17, 7, 5, 14, 20, 4, 21, 3, 10, 9, 12, 8, 13, 6, 18, 19, 22, 1),
    (1, 13, 11, 3, 4, 21, 6, 14, 15, 22, 18, 9, 7, 5, 10, 20, 12, 16, 17, 8, 19, 2),
    (14, 17, 22, 20, 8, 16, 5, 10, 1, 13, 2, 21, 12, 9, 4, 18, 3, 7, 6, 19, 15, 11),
    (9, 17, 7, 4, 5, 13, 21, 18, 11, 3, 22, 1, 6, 16, 20, 14, 15, 10, 8, 2, 12, 19),
    (13, 14, 5, 22, 19, 11, 9, 6, 18, 15, 8, 10, 7, 4, 17, 16, 3, 1, 12, 2, 21, 20),
    (20, 5, 4, 14, 11, 1, 6, 16, 8, 22, 7, 3, 2, 12, 21, 19, 17, 13, 10, 15, 18, 9),
    (3, 7, 14, 15, 6, 5, 21, 20, 18, 10, 4, 16, 19, 1, 13, 9, 8, 17, 11, 12, 22, 2),
    (13, 15, 17, 1, 22, 11, 3, 4, 7, 20, 14, 21, 9, 8, 2, 18, 16, 6, 10, 12, 5, 19),
)
