"""The 13 queries in Polars expressions. Parameters are in the order of queries.sql."""

from collections.abc import Mapping

import polars as pl

Tables = Mapping[str, pl.LazyFrame]

JOIN_KEYS = {
    "part": ("lo_partkey", "p_partkey"),
    "supplier": ("lo_suppkey", "s_suppkey"),
    "customer": ("lo_custkey", "c_custkey"),
    "date": ("lo_orderdate", "d_datekey"),
}
REVENUE = pl.col("lo_revenue").cast(pl.Int64).sum().alias("revenue")
PROFIT = (pl.col("lo_revenue") - pl.col("lo_supplycost")).cast(pl.Int64).sum().alias("profit")
FULL_YEARS = pl.col("d_year").is_between(1992, 1997)


def _star(tables: Tables, **filters: pl.Expr | None) -> pl.LazyFrame:
    """The facts, joined in turn to each dimension that is named."""
    facts = tables["lineorder"]
    for name, condition in filters.items():
        dimension = tables[name] if condition is None else tables[name].filter(condition)
        facts = facts.join(dimension, left_on=JOIN_KEYS[name][0], right_on=JOIN_KEYS[name][1])
    return facts


def _between(column: str, low: str, high: str) -> pl.Expr:
    return pl.col(column).is_between(int(low), int(high))


def _flight_1(tables: Tables, date: pl.Expr, discount: pl.Expr, quantity: pl.Expr) -> pl.LazyFrame:
    total = (pl.col("lo_extendedprice") * pl.col("lo_discount")).cast(pl.Int64).sum()
    # In SQL the sum of no rows is NULL.
    return _star(tables, date=date).filter(discount, quantity).select(revenue=pl.when(pl.len() > 0).then(total))


def q1_1(tables: Tables, year: str, low: str, high: str) -> pl.LazyFrame:
    discount = _between("lo_discount", low, high)
    return _flight_1(tables, pl.col("d_year") == int(year), discount, pl.col("lo_quantity") < 25)


def q1_2(tables: Tables, month: str, low: str, high: str, least: str, most: str) -> pl.LazyFrame:
    date = pl.col("d_yearmonthnum") == int(month)
    return _flight_1(tables, date, _between("lo_discount", low, high), _between("lo_quantity", least, most))


def q1_3(tables: Tables, week: str, year: str, low: str, high: str, least: str, most: str) -> pl.LazyFrame:
    date = (pl.col("d_weeknuminyear") == int(week)) & (pl.col("d_year") == int(year))
    return _flight_1(tables, date, _between("lo_discount", low, high), _between("lo_quantity", least, most))


def _flight_2(tables: Tables, part: pl.Expr, region: str) -> pl.LazyFrame:
    facts, groups = _star(tables, part=part, supplier=pl.col("s_region") == region, date=None), ("d_year", "p_brand1")
    return facts.group_by(groups).agg(REVENUE).select("revenue", *groups).sort(groups)


def q2_1(tables: Tables, category: str, region: str) -> pl.LazyFrame:
    return _flight_2(tables, pl.col("p_category") == category, region)


def q2_2(tables: Tables, first: str, last: str, region: str) -> pl.LazyFrame:
    return _flight_2(tables, pl.col("p_brand1").is_between(pl.lit(first), pl.lit(last)), region)


def q2_3(tables: Tables, brand: str, region: str) -> pl.LazyFrame:
    return _flight_2(tables, pl.col("p_brand1") == brand, region)


def _flight_3(tables: Tables, level: str, places: list[str], grouped_by: str, date: pl.Expr) -> pl.LazyFrame:
    supplier, customer = (pl.col(f"{side}_{level}").is_in(places) for side in "sc")
    facts = _star(tables, supplier=supplier, customer=customer, date=date)
    totals = facts.group_by(f"c_{grouped_by}", f"s_{grouped_by}", "d_year").agg(REVENUE)
    return totals.sort("d_year", "revenue", descending=[False, True])


def q3_1(tables: Tables, region: str) -> pl.LazyFrame:
    return _flight_3(tables, "region", [region], "nation", FULL_YEARS)


def q3_2(tables: Tables, nation: str) -> pl.LazyFrame:
    return _flight_3(tables, "nation", [nation], "city", FULL_YEARS)


def q3_3(tables: Tables, city: str, other_city: str) -> pl.LazyFrame:
    return _flight_3(tables, "city", [city, other_city], "city", FULL_YEARS)


def q3_4(tables: Tables, city: str, other_city: str, month: str) -> pl.LazyFrame:
    return _flight_3(tables, "city", [city, other_city], "city", pl.col("d_yearmonth") == month)


def _flight_4(
    tables: Tables, region: str, supplier: pl.Expr, part: pl.Expr, year: str | None, *groups: str
) -> pl.LazyFrame:
    date = pl.col("d_year").is_in([int(year), 1998]) if year else None
    facts = _star(tables, supplier=supplier, customer=pl.col("c_region") == region, part=part, date=date)
    return facts.group_by("d_year", *groups).agg(PROFIT).sort("d_year", *groups)


def q4_1(tables: Tables, region: str, maker: str, other_maker: str) -> pl.LazyFrame:
    part = pl.col("p_mfgr").is_in([maker, other_maker])
    return _flight_4(tables, region, pl.col("s_region") == region, part, None, "c_nation")


def q4_2(tables: Tables, region: str, year: str, maker: str, other_maker: str) -> pl.LazyFrame:
    part = pl.col("p_mfgr").is_in([maker, other_maker])
    return _flight_4(tables, region, pl.col("s_region") == region, part, year, "s_nation", "p_category")


def q4_3(tables: Tables, region: str, nation: str, year: str, category: str) -> pl.LazyFrame:
    part = pl.col("p_category") == category
    return _flight_4(tables, region, pl.col("s_nation") == nation, part, year, "s_city", "p_brand1")
