"""A workload derived from TPC-H, specification 3.0.1."""

from ...contracts.workload import COMMA_JOINS, CORRELATED_SUBQUERIES, JOIN_FILTERS, SUBQUERIES
from ..outline import Outline
from .sizes import check_scale, check_streams

# Of Q1 to Q22, as the specification calls them.
PARAMETERS = (
    "DELTA; SIZE TYPE REGION; SEGMENT DATE; DATE; REGION DATE; DATE DISCOUNT QUANTITY; NATION1 NATION2; "
    "NATION REGION TYPE; COLOR; DATE; NATION FRACTION; SHIPMODE1 SHIPMODE2 DATE; WORD1 WORD2; DATE; DATE; "
    "BRAND TYPE SIZE1 SIZE2 SIZE3 SIZE4 SIZE5 SIZE6 SIZE7 SIZE8; BRAND CONTAINER; QUANTITY; "
    "BRAND1 BRAND2 BRAND3 QUANTITY1 QUANTITY2 QUANTITY3; COLOR DATE NATION; NATION; I1 I2 I3 I4 I5 I6 I7"
)

OUTLINE = Outline(
    name="tpch",
    title="TPC-H",
    summary="22 ad-hoc decision-support queries on 8 tables, with refresh functions and concurrent streams.",
    method=(
        "Data comes from tpcgen-cli and is verified against the official content. All 22 queries must give the "
        "reference answers at scale 1. After the warm-up, each iteration runs the power test (RF1, the 22 queries, "
        "RF2) and the throughput test (concurrent streams, then their refresh pairs), with fresh qgen parameters for "
        "every stream. An auditor then checks the timed answers. Power@Size is 3600 x scale over the geometric "
        "mean of the 24 power times; Throughput@Size is streams x 22 x 3600 x scale over the test's length; QphH@Size "
        "is their geometric mean. Higher is better, and the lowest-scoring iteration is reported."
    ),
    implementation=f"{__name__}.benchmark:TpcH",
    queries=tuple(f"Q{number}" for number in range(1, 23)),
    phases=("generate", "load", "power", "throughput"),
    metrics={"qphh_at_size": "QphH@Size", "power_at_size": "Power@Size", "throughput_at_size": "Throughput@Size"},
    disclaimer=(
        "Unaudited. Derived from TPC-H; it does not comply with the specification "
        "and is not comparable with published TPC-H results."
    ),
    parquet_bytes=400_000_000,
    largest_table_rows=6_000_000,
    check_scale=check_scale,
    check_streams=check_streams,
    uncompressed_up_to=10,
    refreshes=True,
    parameter_names={f"Q{number}": names.split() for number, names in enumerate(PARAMETERS.split(";"), 1)},
    features={
        COMMA_JOINS: tuple(f"Q{number}" for number in range(1, 23) if number not in (1, 4, 6, 13, 22)),
        JOIN_FILTERS: ("Q13",),
        SUBQUERIES: ("Q4", "Q22"),
        CORRELATED_SUBQUERIES: ("Q2", "Q17"),
    },
)
