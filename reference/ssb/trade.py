"""Whether Q3.4 selects anything at scale 1, found by following the generator's streams. It needs no data."""

from collections.abc import Collection

from ..lehmer import MODULUS, MULTIPLIER, state, uniform
from . import seeds, sizes
from .days import CALENDAR, LAST_ORDER_DAY
from .words import CITIES, MONTHS


def any_trade(cities: Collection[str], month: str) -> bool:
    """Whether a customer in one of the cities ordered from a supplier in one of them, in a month such as Dec1997."""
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
