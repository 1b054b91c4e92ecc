"""A workload derived from TPC-DS, specification 4.0.0."""

from ..outline import Outline
from .metric import METRICS, QUERIES
from .sizes import SCALES, check_streams

OUTLINE = Outline(
    name="tpcds",
    title="TPC-DS",
    summary="99 decision-support queries on 24 tables, with concurrent streams and data maintenance. Needs a kit.",
    method=(
        "Data comes from tpcgen-cli and is verified against the official content. Templates come from the TPC's kit, "
        "which `benchgate kit add tpcds` installs. All 103 statements must give the reference answers at scale 1. "
        "After the warm-up, each iteration is a power test; two throughput tests follow, each with a data maintenance "
        "test after it. dsqgen draws every stream's parameters, and an auditor checks the timed answers. "
        "QphDS@SF is scale x 99 x streams over the geometric mean of the weighted load, power, throughput and "
        "maintenance times. Power@Size, which is not a metric of the specification, is 3600 x scale over the "
        "geometric mean of the power times. Higher is better, and the lowest-scoring iteration is reported."
    ),
    implementation=f"{__name__}.benchmark:TpcDs",
    queries=tuple(f"Q{number}" for number in range(1, QUERIES + 1)),
    phases=("generate", "load", "power", "throughput"),
    metrics=METRICS,
    disclaimer=(
        "Unaudited. Derived from TPC-DS; it does not comply with the specification "
        "and is not comparable with published TPC-DS results."
    ),
    parquet_bytes=420_000_000,
    largest_table_rows=2_900_000,
    check_streams=check_streams,
    scales=SCALES[1:],  # between these, dsdgen gives dimensions the wrong sizes
    needs_sql=True,
    traits=("many_joins",),
    time_limit=1800,
    kit=f"{__name__}.kit:TpcDsKit",
    scores_load=True,
    refreshes=True,
)
