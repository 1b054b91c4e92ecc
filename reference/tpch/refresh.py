"""dbgen's refresh sets, which tpcgen-cli does not make.

RF1 inserts the rows that dbgen would write next if it ran past the end of the tables. Most of their columns are the
same at every scale, so they come from a data set twice as large; the columns that depend on scale are drawn again.
"""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ...contracts.workload import Delete, Insert, Refresh, Staged
from ...machine.installation import releases, source_digest
from ...storage.caches import REFRESH_SETS
from .. import lehmer, tpcgen
from ..schema import polars_schema
from .sizes import order_key, orders_per_refresh, rows, supplier_of
from .tables import LINEITEM, ORDERS

NEW_ORDERS = replace(ORDERS, name="new_orders", foreign_keys=())
NEW_LINEITEM = replace(LINEITEM, name="new_lineitem", foreign_keys=())
OLD_ORDERS = replace(ORDERS, name="old_orders", columns=ORDERS.columns[:1], foreign_keys=())

RF1 = (Insert("orders", "select * from new_orders"), Insert("lineitem", "select * from new_lineitem"))
RF2 = (
    Delete("lineitem", ("l_orderkey",), "select o_orderkey from old_orders"),
    Delete("orders", ("o_orderkey",), "select o_orderkey from old_orders"),
)
DONOR_PARTS = 100
ORDERS_AT_ONCE = 50_000  # a larger set is made in pieces, so that memory does not grow with the scale


def refresh_pairs(scale: float, count: int, cache: Path | None) -> list[tuple[Refresh, Refresh]]:
    """RF1 and RF2 of sets 1 to `count`. A cached set is reused only if its files and its makers are unchanged."""
    if cache is None:
        return [(Refresh("RF1", (str(n + 1),)), Refresh("RF2", (str(n + 1),))) for n in range(count)]
    with TemporaryDirectory(dir=REFRESH_SETS.claim(cache)) as scratch:
        return [_pair(scale, number, cache, Path(scratch)) for number in range(1, count + 1)]


def _pair(scale: float, number: int, cache: Path, scratch: Path) -> tuple[Refresh, Refresh]:
    staged = [Staged(t, cache / f"{t.name}.{number}.parquet") for t in (NEW_ORDERS, NEW_LINEITEM, OLD_ORDERS)]

    def make() -> dict[str, list[int]]:
        _write_set(scale, number, staged, scratch)
        return {"rows": [pl.scan_parquet(each.file, glob=False).select(pl.len()).collect().item() for each in staged]}

    made_by = source_digest("reference/tpch"), releases("tpcgen-cli", "polars")
    entry = REFRESH_SETS.entry(cache, scale, made_by, name=number)
    orders, lines, old = entry.of_files([each.file for each in staged], make)["rows"]
    return (
        Refresh("RF1", (str(number),), orders + lines, (staged[0], staged[1]), RF1),
        Refresh("RF2", (str(number),), old, (staged[2],), RF2),
    )


def _write_set(scale: float, number: int, staged: list[Staged], scratch: Path) -> None:
    size, pieces = orders_per_refresh(scale), {target: [] for target in staged}
    first = rows("orders", scale) + (number - 1) * size + 1
    for done in range(0, size, ORDERS_AT_ONCE):
        frames = _make_rows(scale, first + done, min(ORDERS_AT_ONCE, size - done), scratch)
        for target, frame in zip(staged, frames, strict=True):
            schema, piece = polars_schema(target.table), scratch / f"{target.table.name}.{done}.parquet"
            frame.select(schema.names()).cast(schema).write_parquet(piece, compression="snappy")
            pieces[target].append(piece)
    for target, files in pieces.items():
        pl.scan_parquet(files, glob=False, hive_partitioning=False).sink_parquet(target.file, compression="snappy")


def _make_rows(scale: float, first: int, size: int, scratch: Path) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The new orders from generator row `first`, their lines, and the keys of the orders that they replace."""
    base = rows("orders", scale)
    orders, lines = (_donor_rows(table, scale, first, size, scratch) for table in ("orders", "lineitem"))

    def draws(seed: int, per_order: int, low: int, high: int) -> pl.Series:
        states = lehmer.states(seed, per_order * (first - 1) + 1, per_order * size)
        return pl.Series(lehmer.uniforms(states, low, high))

    def new_key(offset: pl.Expr) -> pl.Expr:
        return order_key(first - base + offset) + 8

    def cents(name: str) -> pl.Expr:
        return pl.col(name).to_physical().cast(pl.Int64)

    def money(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Decimal(15, 0)) * Decimal("0.01")

    slot = lines["offset"] * 7 + lines["l_linenumber"] - 1
    part = draws(1808217256, 7, 1, rows("part", scale)).gather(slot)
    lines = lines.with_columns(
        l_orderkey=new_key(pl.col("offset")),
        l_partkey=part,
        l_suppkey=supplier_of(part, draws(2095021727, 7, 0, 3).gather(slot), rows("supplier", scale)),
        price=cents("l_quantity") // 100 * (90000 + part // 10 % 20001 + 100 * (part % 1000)),
    )
    charge = pl.col("price") * (100 - cents("l_discount")) // 100 * (100 + cents("l_tax")) // 100
    totals = lines.group_by("offset", maintain_order=True).agg(total=charge.sum())

    customers = rows("customer", scale)
    customer = pl.lit(draws(851767375, 1, 1, customers))
    nudge = pl.when(customer % 3 != 0).then(0).when(customer == customers).then(-1).otherwise(1)
    orders = orders.with_columns(
        o_orderkey=new_key(pl.col("offset")),
        o_custkey=customer + nudge,
        o_clerk="Clerk#" + draws(1171034773, 1, 1, 1000 * max(1, int(scale))).cast(pl.String).str.zfill(9),
        total=totals["total"],
    )
    return (
        orders.with_columns(o_totalprice=money("total")),
        lines.with_columns(l_extendedprice=money("price")),
        orders.select(pl.col("o_orderkey") - 8),
    )


def _donor_rows(table: str, scale: float, first: int, size: int, scratch: Path) -> pl.DataFrame:
    """The rows of `size` orders from generator row `first`, with each order's `offset` from that row."""
    donor = 2 * max(1, int(scale))
    per_part = rows("orders", donor) // DONOR_PARTS
    files = []
    for part in range((first - 1) // per_part + 1, (first + size - 2) // per_part + 2):
        files.append(scratch / table / f"{table}.{part}.parquet")
        if not files[-1].exists():
            which = ("--tables", "orders,lineitem", "--parts", DONOR_PARTS, "--part", part)
            tpcgen.run("tpch", "parquet", "--scale-factor", donor, *which, "--output-dir", scratch)
    key = pl.col(f"{table[0]}_orderkey")
    wanted = pl.scan_parquet(files, glob=False).filter(key.is_between(order_key(first), order_key(first + size - 1)))
    return wanted.with_columns(offset=key // 32 * 8 + key % 32 - first).collect()
