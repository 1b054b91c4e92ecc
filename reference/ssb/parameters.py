"""The paper's constants, and others of the same expected selectivity for a seed."""

from collections.abc import Callable, Collection, Sequence
from hashlib import sha256

from ..lehmer import MODULUS, MULTIPLIER, state, uniform
from ..tpch.parameters import Draws
from ..vocabulary import NATIONS, REGION_OF, REGIONS
from . import seeds, sizes
from .days import CALENDAR, LAST_ORDER_DAY
from .words import BRANDS, CATEGORIES, CITIES, CITIES_OF, MAKERS, MONTHS


def _full_year(draws: Draws) -> int:
    """Orders end in August 1998."""
    return draws.number(1992, 1997)


def _full_month(draws: Draws) -> int:
    years, month = divmod(draws.number(0, 78), 12)
    return (1992 + years) * 100 + month + 1


def _discounts(draws: Draws) -> tuple[int, int]:
    return (low := draws.number(0, 8)), low + 2


def _quantities(draws: Draws) -> tuple[int, int]:
    return (low := draws.number(1, 41)), low + 9


def _eight_brands(draws: Draws) -> tuple[str, str]:
    """Brands compare as text, so a range that crossed a ten would take in one-digit brands too."""
    category, low = draws.pick(CATEGORIES), 10 * draws.number(1, 3) + draws.number(0, 2)
    return f"{category}{low}", f"{category}{low + 7}"


def _two_cities(draws: Draws) -> list[str]:
    return sorted(draws.two(CITIES_OF[draws.pick(NATIONS)]))


# Each query's constants in the paper, and how to draw others.
CONSTANTS: dict[str, tuple[Sequence[object], Callable[[Draws], Sequence[object]]]] = {
    "Q1.1": ([1993, 1, 3], lambda d: [_full_year(d), *_discounts(d)]),
    "Q1.2": ([199401, 4, 6, 26, 35], lambda d: [_full_month(d), *_discounts(d), *_quantities(d)]),
    "Q1.3": ([6, 1994, 5, 7, 26, 35], lambda d: [d.number(2, 52), _full_year(d), *_discounts(d), *_quantities(d)]),
    "Q2.1": (["MFGR#12", "AMERICA"], lambda d: [d.pick(CATEGORIES), d.pick(REGIONS)]),
    "Q2.2": (["MFGR#2221", "MFGR#2228", "ASIA"], lambda d: [*_eight_brands(d), d.pick(REGIONS)]),
    "Q2.3": (["MFGR#2221", "EUROPE"], lambda d: [d.pick(BRANDS), d.pick(REGIONS)]),
    "Q3.1": (["ASIA"], lambda d: [d.pick(REGIONS)]),
    "Q3.2": (["UNITED STATES"], lambda d: [d.pick(NATIONS)]),
    "Q3.3": (["UNITED KI1", "UNITED KI5"], _two_cities),
    "Q3.4": (
        ["UNITED KI1", "UNITED KI5", "Dec1997"],
        lambda d: [*_two_cities(d), f"{d.pick(MONTHS)[:3]}{_full_year(d)}"],
    ),
    "Q4.1": (["AMERICA", "MFGR#1", "MFGR#2"], lambda d: [d.pick(REGIONS), *sorted(d.two(MAKERS))]),
    "Q4.2": (
        ["AMERICA", 1997, "MFGR#1", "MFGR#2"],
        lambda d: [d.pick(REGIONS), _full_year(d), *sorted(d.two(MAKERS))],
    ),
    "Q4.3": (
        ["AMERICA", "UNITED STATES", 1997, "MFGR#14"],
        lambda d: [REGION_OF[nation := d.pick(NATIONS)], nation, _full_year(d), d.pick(CATEGORIES)],
    ),
}


def parameters(query: str, scale: float, seed: int | None) -> tuple[str, ...]:
    paper, draw = CONSTANTS[query]
    if seed is None:
        return tuple(map(str, paper))
    # Passes have consecutive seeds, whose Lehmer streams would move in step.
    scrambled = int.from_bytes(sha256(f"{seed} {query}".encode()).digest())
    draws = Draws(1 + scrambled % (MODULUS - 1), 0)
    while True:
        values = tuple(map(str, draw(draws)))
        # An empty answer proves nothing. Of the scales that can qualify, only 1 is small enough to give one.
        if query != "Q3.4" or scale != 1 or any_trade(values[:2], values[2]):
            return values


def any_trade(cities: Collection[str], month: str) -> bool:
    """Whether a customer in one of the cities ordered from a supplier in one of them, in a month such as Dec1997.

    That is, whether Q3.4 selects anything at scale 1. It follows the generator's streams, and so needs no data.
    """
    customers, suppliers = sizes.customers(1), sizes.suppliers(1)
    days = {index for index, day in enumerate(CALENDAR) if f"{MONTHS[day.month - 1][:3]}{day.year}" == month}
    sellers = {key for key in range(1, suppliers + 1) if _city(seeds.SUPPLIER_NATION, key) in cities}
    day_state = seeds.ORDER_DAY
    for order in range(1, sizes.orders(1) + 1) if sellers else ():
        day_state = day_state * MULTIPLIER % MODULUS
        if uniform(day_state, 0, LAST_ORDER_DAY) not in days:
            continue
        buyer = _draw(seeds.BUYER, order, 1, customers)
        if _city(seeds.CUSTOMER_NATION, sizes.buying_customer(buyer, customers)) in cities:
            lines = range(1, _draw(seeds.LINES, order, 1, 7) + 1)
            if any(_draw(seeds.SELLER, (order - 1) * 7 + line, 1, suppliers) in sellers for line in lines):
                return True
    return False


def _draw(seed: int, step: int, low: int, high: int) -> int:
    return uniform(state(seed, step), low, high)


def _city(nation_seed: int, key: int) -> str:
    return CITIES[_draw(nation_seed, key, 0, 24) * 10 + _draw(seeds.CITY, key, 0, 9)]
