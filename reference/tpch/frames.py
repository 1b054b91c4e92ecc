"""The 22 queries as Polars expressions. Each takes the tables and the parameters in the specification's order."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal

import polars as pl
from polars import col

Tables = Mapping[str, pl.LazyFrame]


def _times(left: pl.Expr, right: pl.Expr, places: int) -> pl.Expr:
    """Polars rounds a product of decimals to the places of its longer factor, so one must have them all."""
    return left * right.cast(pl.Decimal(38, places))


VOLUME = _times(col("l_extendedprice"), 1 - col("l_discount"), 4)
IS_LATE = col("l_receiptdate") > col("l_commitdate")


def _within(column: str, start: str, months: int) -> pl.Expr:
    first = date.fromisoformat(start)
    years, month = divmod(first.month - 1 + months, 12)
    return col(column).is_between(first, first.replace(first.year + years, month + 1), closed="left")


def _share(condition: pl.Expr) -> pl.Expr:
    """Of the volume. A quotient of decimals would keep too few places."""
    return VOLUME.filter(condition).sum().cast(pl.Float64) / VOLUME.sum().cast(pl.Float64)


def _or_null(aggregate: pl.Expr) -> pl.Expr:
    """Over no rows, Polars's sum is zero and SQL's is NULL."""
    return pl.when(pl.len() > 0).then(aggregate)


def _nations_of(tables: Tables, region: str) -> pl.LazyFrame:
    regions = tables["region"].filter(col("r_name") == region)
    return tables["nation"].join(regions, left_on="n_regionkey", right_on="r_regionkey")


def _suppliers_of(tables: Tables, *nations: str) -> pl.LazyFrame:
    chosen = tables["nation"].filter(col("n_name").is_in(nations))
    return tables["supplier"].join(chosen, left_on="s_nationkey", right_on="n_nationkey")


def q1(tables: Tables, days: str) -> pl.LazyFrame:
    return (
        tables["lineitem"]
        .filter(col("l_shipdate") <= date(1998, 12, 1) - timedelta(int(days)))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=col("l_quantity").sum(),
            sum_base_price=col("l_extendedprice").sum(),
            sum_disc_price=VOLUME.sum(),
            sum_charge=_times(VOLUME, 1 + col("l_tax"), 6).sum(),
            avg_qty=col("l_quantity").mean(),
            avg_price=col("l_extendedprice").mean(),
            avg_disc=col("l_discount").mean(),
            count_order=pl.len(),
        )
        .sort("l_returnflag", "l_linestatus")
    )


def q2(tables: Tables, size: str, metal: str, region: str) -> pl.LazyFrame:
    return (
        tables["part"]
        .filter(col("p_size") == int(size), col("p_type").str.ends_with(metal))
        .join(tables["partsupp"], left_on="p_partkey", right_on="ps_partkey")
        .join(tables["supplier"], left_on="ps_suppkey", right_on="s_suppkey")
        .join(_nations_of(tables, region), left_on="s_nationkey", right_on="n_nationkey")
        .filter(col("ps_supplycost") == col("ps_supplycost").min().over("p_partkey"))
        .select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
        .sort("s_acctbal", "n_name", "s_name", "p_partkey", descending=[True, False, False, False])
        .head(100)
    )


def q3(tables: Tables, segment: str, day: str) -> pl.LazyFrame:
    when = date.fromisoformat(day)
    return (
        tables["customer"]
        .filter(col("c_mktsegment") == segment)
        .join(tables["orders"].filter(col("o_orderdate") < when), left_on="c_custkey", right_on="o_custkey")
        .join(tables["lineitem"].filter(col("l_shipdate") > when), left_on="o_orderkey", right_on="l_orderkey")
        .group_by("o_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=VOLUME.sum())
        .select(col("o_orderkey").alias("l_orderkey"), "revenue", "o_orderdate", "o_shippriority")
        .sort("revenue", "o_orderdate", descending=[True, False])
        .head(10)
    )


def q4(tables: Tables, start: str) -> pl.LazyFrame:
    return (
        tables["orders"]
        .filter(_within("o_orderdate", start, 3))
        .join(tables["lineitem"].filter(IS_LATE), left_on="o_orderkey", right_on="l_orderkey", how="semi")
        .group_by("o_orderpriority")
        .agg(order_count=pl.len())
        .sort("o_orderpriority")
    )


def q5(tables: Tables, region: str, start: str) -> pl.LazyFrame:
    return (
        _nations_of(tables, region)
        .join(tables["customer"], left_on="n_nationkey", right_on="c_nationkey")
        .join(tables["orders"].filter(_within("o_orderdate", start, 12)), left_on="c_custkey", right_on="o_custkey")
        .join(tables["lineitem"], left_on="o_orderkey", right_on="l_orderkey")
        .join(tables["supplier"], left_on=["l_suppkey", "n_nationkey"], right_on=["s_suppkey", "s_nationkey"])
        .group_by("n_name")
        .agg(revenue=VOLUME.sum())
        .sort("revenue", descending=True)
    )


def q6(tables: Tables, start: str, discount: str, quantity: str) -> pl.LazyFrame:
    middle, margin = Decimal(discount), Decimal("0.01")
    return (
        tables["lineitem"]
        .filter(
            _within("l_shipdate", start, 12),
            col("l_discount").is_between(middle - margin, middle + margin),
            col("l_quantity") < int(quantity),
        )
        .select(revenue=_or_null(_times(col("l_extendedprice"), col("l_discount"), 4).sum()))
    )


def q7(tables: Tables, nation: str, other: str) -> pl.LazyFrame:
    nations = tables["nation"].filter(col("n_name").is_in([nation, other]))
    orders = (
        tables["customer"]
        .join(nations.select("n_nationkey", cust_nation="n_name"), left_on="c_nationkey", right_on="n_nationkey")
        .join(tables["orders"], left_on="c_custkey", right_on="o_custkey")
    )
    return (
        tables["lineitem"]
        .filter(_within("l_shipdate", "1995-01-01", 24))
        .join(_suppliers_of(tables, nation, other), left_on="l_suppkey", right_on="s_suppkey")
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .filter(col("n_name") != col("cust_nation"))
        .group_by(col("n_name").alias("supp_nation"), "cust_nation", l_year=col("l_shipdate").dt.year())
        .agg(revenue=VOLUME.sum())
        .sort("supp_nation", "cust_nation", "l_year")
    )


def q8(tables: Tables, nation: str, region: str, kind: str) -> pl.LazyFrame:
    orders = tables["orders"].filter(_within("o_orderdate", "1995-01-01", 24))
    return (
        tables["part"]
        .filter(col("p_type") == kind)
        .join(tables["lineitem"], left_on="p_partkey", right_on="l_partkey")
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .join(tables["customer"], left_on="o_custkey", right_on="c_custkey")
        .join(_nations_of(tables, region), left_on="c_nationkey", right_on="n_nationkey", how="semi")
        .join(tables["supplier"], left_on="l_suppkey", right_on="s_suppkey")
        .join(tables["nation"], left_on="s_nationkey", right_on="n_nationkey")
        .group_by(o_year=col("o_orderdate").dt.year())
        .agg(mkt_share=_share(col("n_name") == nation))
        .sort("o_year")
    )


def q9(tables: Tables, color: str) -> pl.LazyFrame:
    return (
        tables["part"]
        .filter(col("p_name").str.contains(color, literal=True))
        .join(tables["partsupp"], left_on="p_partkey", right_on="ps_partkey")
        .join(tables["supplier"], left_on="ps_suppkey", right_on="s_suppkey")
        .join(tables["nation"], left_on="s_nationkey", right_on="n_nationkey")
        .join(tables["lineitem"], left_on=["p_partkey", "ps_suppkey"], right_on=["l_partkey", "l_suppkey"])
        .join(tables["orders"], left_on="l_orderkey", right_on="o_orderkey")
        .group_by(nation="n_name", o_year=col("o_orderdate").dt.year())
        .agg(sum_profit=(VOLUME - _times(col("ps_supplycost"), col("l_quantity"), 4)).sum())
        .sort("nation", "o_year", descending=[False, True])
    )


def q10(tables: Tables, start: str) -> pl.LazyFrame:
    return (
        tables["orders"]
        .filter(_within("o_orderdate", start, 3))
        .join(tables["lineitem"].filter(col("l_returnflag") == "R"), left_on="o_orderkey", right_on="l_orderkey")
        .group_by(c_custkey="o_custkey")
        .agg(revenue=VOLUME.sum())
        .join(tables["customer"], on="c_custkey")
        .join(tables["nation"], left_on="c_nationkey", right_on="n_nationkey")
        .select("c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment")
        .sort("revenue", descending=True)
        .head(20)
    )


def q11(tables: Tables, nation: str, fraction: str) -> pl.LazyFrame:
    return (
        tables["partsupp"]
        .join(_suppliers_of(tables, nation), left_on="ps_suppkey", right_on="s_suppkey")
        .group_by("ps_partkey")
        .agg(value=(col("ps_supplycost") * col("ps_availqty")).sum())
        .filter(col("value") > _times(col("value").sum(), pl.lit(Decimal(fraction)), 12))
        .sort("value", descending=True)
    )


def q12(tables: Tables, mode: str, other: str, start: str) -> pl.LazyFrame:
    is_high = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        tables["lineitem"]
        .filter(
            col("l_shipmode").is_in([mode, other]),
            IS_LATE,
            col("l_shipdate") < col("l_commitdate"),
            _within("l_receiptdate", start, 12),
        )
        .join(tables["orders"], left_on="l_orderkey", right_on="o_orderkey")
        .group_by("l_shipmode")
        .agg(high_line_count=is_high.sum(), low_line_count=(~is_high).sum())
        .sort("l_shipmode")
    )


def q13(tables: Tables, word: str, later_word: str) -> pl.LazyFrame:
    counts = (
        tables["orders"]
        .filter(~col("o_comment").str.contains(f"{re.escape(word)}.*{re.escape(later_word)}"))
        .group_by("o_custkey")
        .agg(c_count=pl.len())
    )
    return (
        tables["customer"]
        .join(counts, left_on="c_custkey", right_on="o_custkey", how="left")
        .group_by(col("c_count").fill_null(0))
        .agg(custdist=pl.len())
        .sort("custdist", "c_count", descending=True)
    )


def q14(tables: Tables, start: str) -> pl.LazyFrame:
    return (
        tables["lineitem"]
        .filter(_within("l_shipdate", start, 1))
        .join(tables["part"], left_on="l_partkey", right_on="p_partkey")
        .select(promo_revenue=_or_null(100 * _share(col("p_type").str.starts_with("PROMO"))))
    )


def q15(tables: Tables, start: str) -> pl.LazyFrame:
    best = (
        tables["lineitem"]
        .filter(_within("l_shipdate", start, 3))
        .group_by("l_suppkey")
        .agg(total_revenue=VOLUME.sum())
        .filter(col("total_revenue") == col("total_revenue").max())
    )
    return (
        tables["supplier"]
        .join(best, left_on="s_suppkey", right_on="l_suppkey")
        .select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue")
        .sort("s_suppkey")
    )


def q16(tables: Tables, brand: str, kind: str, *sizes: str) -> pl.LazyFrame:
    criticised = tables["supplier"].filter(col("s_comment").str.contains("Customer.*Complaints"))
    return (
        tables["part"]
        .filter(col("p_brand") != brand, ~col("p_type").str.starts_with(kind), col("p_size").is_in([*map(int, sizes)]))
        .join(tables["partsupp"], left_on="p_partkey", right_on="ps_partkey")
        .join(criticised, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
        .group_by("p_brand", "p_type", "p_size")
        .agg(supplier_cnt=col("ps_suppkey").n_unique())
        .sort("supplier_cnt", "p_brand", "p_type", "p_size", descending=[True, False, False, False])
    )


def q17(tables: Tables, brand: str, container: str) -> pl.LazyFrame:
    return (
        tables["part"]
        .filter(col("p_brand") == brand, col("p_container") == container)
        .join(tables["lineitem"], left_on="p_partkey", right_on="l_partkey")
        .filter(col("l_quantity") < 0.2 * col("l_quantity").mean().over("p_partkey"))
        .select(avg_yearly=_or_null(col("l_extendedprice").sum().cast(pl.Float64) / 7))
    )


def q18(tables: Tables, quantity: str) -> pl.LazyFrame:
    large = (
        tables["lineitem"]
        .group_by("l_orderkey")
        .agg(sum_quantity=col("l_quantity").sum())
        .filter(col("sum_quantity") > int(quantity))
    )
    return (
        tables["orders"]
        .join(large, left_on="o_orderkey", right_on="l_orderkey")
        .join(tables["customer"], left_on="o_custkey", right_on="c_custkey")
        .select(
            "c_name", col("o_custkey").alias("c_custkey"), "o_orderkey", "o_orderdate", "o_totalprice", "sum_quantity"
        )
        .sort("o_totalprice", "o_orderdate", descending=[True, False])
        .head(100)
    )


def q19(tables: Tables, *brands_then_quantities: str) -> pl.LazyFrame:
    brands, quantities = brands_then_quantities[:3], map(int, brands_then_quantities[3:])
    containers = (
        ["SM CASE", "SM BOX", "SM PACK", "SM PKG"],
        ["MED BAG", "MED BOX", "MED PKG", "MED PACK"],
        ["LG CASE", "LG BOX", "LG PACK", "LG PKG"],
    )
    cases = (
        (col("p_brand") == brand)
        & col("p_container").is_in(kinds)
        & col("l_quantity").is_between(quantity, quantity + 10)
        & col("p_size").is_between(1, largest)
        for brand, kinds, quantity, largest in zip(brands, containers, quantities, (5, 10, 15), strict=True)
    )
    return (
        tables["lineitem"]
        .filter(col("l_shipmode").is_in(["AIR", "AIR REG"]), col("l_shipinstruct") == "DELIVER IN PERSON")
        .join(tables["part"], left_on="l_partkey", right_on="p_partkey")
        .filter(pl.any_horizontal(cases))
        .select(revenue=_or_null(VOLUME.sum()))
    )


def q20(tables: Tables, color: str, start: str, nation: str) -> pl.LazyFrame:
    parts = tables["part"].filter(col("p_name").str.starts_with(color))
    overstocked = (
        tables["lineitem"]
        .filter(_within("l_shipdate", start, 12))
        .join(parts, left_on="l_partkey", right_on="p_partkey", how="semi")
        .group_by("l_partkey", "l_suppkey")
        .agg(shipped=col("l_quantity").sum())
        .join(tables["partsupp"], left_on=["l_partkey", "l_suppkey"], right_on=["ps_partkey", "ps_suppkey"])
        .filter(col("ps_availqty") > col("shipped") * Decimal("0.5"))
    )
    return (
        _suppliers_of(tables, nation)
        .join(overstocked, left_on="s_suppkey", right_on="l_suppkey", how="semi")
        .select("s_name", "s_address")
        .sort("s_name")
    )


def q21(tables: Tables, nation: str) -> pl.LazyFrame:
    finished = tables["orders"].filter(col("o_orderstatus") == "F")
    late = (
        tables["lineitem"]
        .filter(IS_LATE)
        .join(_suppliers_of(tables, nation), left_on="l_suppkey", right_on="s_suppkey")
        .join(finished, left_on="l_orderkey", right_on="o_orderkey", how="semi")
        .select("l_orderkey", "s_name")
    )
    held_up_by_one_of_several = (
        tables["lineitem"]
        .join(late, on="l_orderkey", how="semi")
        .group_by("l_orderkey", "l_suppkey")
        .agg(is_late=IS_LATE.any())
        .group_by("l_orderkey")
        .agg(suppliers=pl.len(), late_suppliers=col("is_late").sum())
        .filter(col("suppliers") > 1, col("late_suppliers") == 1)
    )
    return (
        late.join(held_up_by_one_of_several, on="l_orderkey", how="semi")
        .group_by("s_name")
        .agg(numwait=pl.len())
        .sort("numwait", "s_name", descending=[True, False])
        .head(100)
    )


def q22(tables: Tables, *codes: str) -> pl.LazyFrame:
    balance = col("c_acctbal")
    return (
        tables["customer"]
        .with_columns(cntrycode=col("c_phone").str.slice(0, 2))
        .filter(col("cntrycode").is_in(codes))
        .filter(balance > balance.filter(balance > 0).mean())
        .join(tables["orders"], left_on="c_custkey", right_on="o_custkey", how="anti")
        .group_by("cntrycode")
        .agg(numcust=pl.len(), totacctbal=balance.sum())
        .sort("cntrycode")
    )
