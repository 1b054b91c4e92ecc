"""The values that each column may hold.

A dimension has as many distinct keys as its domain has values, so a foreign key holds when it lies in that domain.
"""

import polars as pl

from .. import vocabulary
from ..schema import Domains, between, holds, one_of
from ..tpch.sizes import order_key
from . import sizes, words
from .days import DATE_KEYS, LAST_ORDER_DAY

LOWEST_PRICE, HIGHEST_PRICE = 90_000, 209_900


def _company(prefix: str, key: str, count: int, **more: tuple[str, ...]) -> Domains:
    city, nation, region = (pl.col(f"{prefix}_{level}") for level in ("city", "nation", "region"))
    lists = {"city": words.CITIES, "nation": vocabulary.NATIONS, "region": vocabulary.REGIONS, **more}
    return Domains(
        {key: between(1, count), **{f"{prefix}_{name}": one_of(values) for name, values in lists.items()}},
        [
            holds("its city is in its nation", city.str.starts_with(nation.str.head(9))),
            holds("its nation is in its region", nation.replace(vocabulary.REGION_OF) == region),
        ],
    )


def _date() -> Domains:
    flags = ("lastdayinweek", "lastdayinmonth", "holiday", "weekday")
    return Domains(
        {
            "d_datekey": one_of(DATE_KEYS),
            "d_dayofweek": one_of(words.WEEKDAYS),
            "d_month": one_of(words.MONTHS),
            "d_daynuminweek": between(1, 7),
            "d_daynuminmonth": between(1, 31),
            "d_daynuminyear": between(1, 366),
            "d_monthnuminyear": between(1, 12),
            "d_weeknuminyear": between(1, 53),
            "d_sellingseason": one_of(words.SEASON_OF_MONTH),
            **{f"d_{flag}fl": between(0, 1) for flag in flags},
        },
        [
            holds("its year is that of its key", pl.col("d_year") == pl.col("d_datekey") // 10_000),
            holds("its month is that of its key", pl.col("d_yearmonthnum") == pl.col("d_datekey") // 100),
        ],
    )


def _part(scale: float) -> Domains:
    return Domains(
        {
            "p_partkey": between(1, sizes.parts(scale)),
            "p_mfgr": one_of(words.MAKERS),
            "p_category": one_of(words.CATEGORIES),
            "p_brand1": one_of(words.BRANDS),
            "p_color": one_of(vocabulary.COLORS),
            "p_type": one_of(vocabulary.TYPES),
            "p_size": between(1, 50),
            "p_container": one_of(vocabulary.CONTAINERS),
        },
        [
            holds("its category is its maker's", pl.col("p_category").str.starts_with(pl.col("p_mfgr"))),
            holds("its brand is in its category", pl.col("p_brand1").str.starts_with(pl.col("p_category"))),
        ],
    )


def _lineorder(scale: float) -> Domains:
    discounted = pl.col("lo_extendedprice").cast(pl.Int64) * (100 - pl.col("lo_discount")) // 100
    return Domains(
        {
            "lo_orderkey": between(1, order_key(sizes.orders(scale))),
            "lo_linenumber": between(1, 7),
            "lo_custkey": between(1, sizes.customers(scale)),
            "lo_partkey": between(1, sizes.parts_sold(scale)),
            "lo_suppkey": between(1, sizes.suppliers(scale)),
            "lo_orderdate": one_of(DATE_KEYS[: LAST_ORDER_DAY + 1]),
            "lo_orderpriority": one_of(words.PRIORITIES),
            "lo_shippriority": one_of([0]),
            "lo_quantity": between(1, 50),
            "lo_extendedprice": between(LOWEST_PRICE, 50 * HIGHEST_PRICE),
            "lo_ordtotalprice": between(LOWEST_PRICE * 90 // 100, 7 * 50 * HIGHEST_PRICE * 108 // 100),
            "lo_discount": between(0, 10),
            "lo_supplycost": between(LOWEST_PRICE * 6 // 10, HIGHEST_PRICE * 6 // 10),
            "lo_tax": between(0, 8),
            "lo_commitdate": one_of(DATE_KEYS),
            "lo_shipmode": one_of(vocabulary.SHIP_MODES),
        },
        [
            holds("its order key is among the first 8 of 32", pl.col("lo_orderkey") % 32 < 8),
            holds("its customer key is not a multiple of 3", pl.col("lo_custkey") % 3 != 0),
            holds("its revenue is its price less the discount", pl.col("lo_revenue") == discounted),
        ],
    )


def domains(scale: float) -> dict[str, Domains]:
    return {
        "date": _date(),
        "supplier": _company("s", "s_suppkey", sizes.suppliers(scale)),
        "customer": _company("c", "c_custkey", sizes.customers(scale), mktsegment=vocabulary.SEGMENTS),
        "part": _part(scale),
        "lineorder": _lineorder(scale),
    }
