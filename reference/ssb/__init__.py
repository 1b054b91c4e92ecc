"""The Star Schema Benchmark of O'Neil, O'Neil and Chen, revision 3."""

from ..outline import Outline
from .sizes import check_scale

FLIGHTS = {
    1: ("Q1.1", "Q1.2", "Q1.3"),
    2: ("Q2.1", "Q2.2", "Q2.3"),
    3: ("Q3.1", "Q3.2", "Q3.3", "Q3.4"),
    4: ("Q4.1", "Q4.2", "Q4.3"),
}

OUTLINE = Outline(
    name="ssb",
    title="SSB",
    summary="The Star Schema Benchmark: 13 queries in 4 flights, on one fact table and its 4 dimensions.",
    method=(
        "Data comes from a port of ssb-dbgen and is verified against the official content. All 13 queries must give "
        "the reference answers at scale 1 with the paper's constants. After the warm-up, each iteration runs them "
        "once, in order, with fresh constants of the same expected selectivity. An auditor then checks the timed "
        "answers. The metric is the geometric mean of the 13 times in milliseconds, with that of each flight beside "
        "it. Lower is better, and the slowest iteration is reported."
    ),
    implementation=f"{__name__}.benchmark:Ssb",
    queries=tuple(query for flight in FLIGHTS.values() for query in flight),
    phases=("generate", "load", "power"),
    metrics={"geometric_mean_ms": "Geometric mean (ms)", **{f"flight_{n}_ms": f"Flight {n} (ms)" for n in FLIGHTS}},
    disclaimer=(
        "Unaudited; lower is better. Derived from the Star Schema Benchmark, with varied constants, "
        "and not comparable with published results."
    ),
    parquet_bytes=230_000_000,
    largest_table_rows=6_000_000,
    check_scale=check_scale,
)
