"""TPC-H: its data, its queries, and its passes with their score."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.answers import AnswerRules
from ...contracts.sample import Sample
from ...contracts.workload import Pass, Query, Stream
from .. import lehmer, tpcgen
from ..benchmark import Benchmark, RunSpec, Score
from . import metric, sizes
from .parameters import STREAM_ORDERS, parameters
from .rules import RULES
from .tables import TABLES

if TYPE_CHECKING:
    from ..schema import Domains


# A dictionary of these columns' values would only slow down writing and reading.
SELDOM_REPEATED = (
    *("l_orderkey", "l_partkey", "l_suppkey", "l_extendedprice", "l_comment"),
    *("o_orderkey", "o_custkey", "o_totalprice", "o_comment", "ps_supplycost", "ps_comment"),
)


class TpcH(Benchmark):
    tables = TABLES
    same_bytes = True
    scale_per_part = 5  # each part pays for the generator's start, about two seconds
    printed_as_integers = "^l_quantity$"
    few_reveal_caches = True
    shipped_queries = ("Q1", "Q4", "Q5", "Q6", "Q9", "Q10", "Q13", "Q14", "Q15", "Q18", "Q21")  # under 100 sets each

    def generator(self) -> str:
        return tpcgen.describe()

    def generate(self, scale: float, part: int, folder: Path) -> None:
        # The generator truncates rows x scale in floats, where 10000 x 0.57 is just under 5700.
        nudged = int(scale) if scale >= 1 else scale + 1e-10
        tables = [table.name for table in TABLES if part == 1 or table.name not in ("region", "nation")]
        which = ("--tables", ",".join(tables), "--parts", self.parts(scale), "--part", part)
        compression = "UNCOMPRESSED" if scale <= self.outline.uncompressed_up_to else "SNAPPY"
        layout = ("--compression", compression, "--column-encoding", ",".join(f"{c}=PLAIN" for c in SELDOM_REPEATED))
        tpcgen.run("tpch", "parquet", "--scale-factor", nudged, *which, *layout, "--output-dir", folder)

    def row_counts(self, scale: float) -> dict[str, int]:
        counts = {table: sizes.rows(table, scale) for table in sizes.ROWS_AT_SCALE_ONE}
        orders, block = counts["orders"], 1_000_000
        lines_per_order = (
            lehmer.uniforms(lehmer.states(1434868289, first + 1, min(block, orders - first)), 1, 7)
            for first in range(0, orders, block)
        )
        return {"region": 5, "nation": 25, **counts, "lineitem": sum(int(lines.sum()) for lines in lines_per_order)}

    def domains(self, table: str, scale: float) -> "Domains":
        from .schemas import domains

        return domains(scale)[table]

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        values = parameters(int(query[1:]), scale, seed)
        return Query(query, values, (self.query_texts[query].format(*values),), f"{__package__}.frames:{query.lower()}")

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return [RULES[query.id]]

    def generate_refreshes(self, scale: float, iterations: int, streams: int, cache: Path) -> None:
        from .refresh import refresh_pairs

        refresh_pairs(scale, iterations * (1 + streams), cache)

    def passes(self, protocol: RunSpec, cache: Path | None) -> list[Pass]:
        from .refresh import refresh_pairs

        def queries(stream: int, seed: int) -> Stream:
            order = (f"Q{number}" for number in STREAM_ORDERS[stream % len(STREAM_ORDERS)])
            return Stream(stream, tuple(self.query(q, protocol.scale, seed) for q in order if q in protocol.queries))

        streams = range(1, protocol.streams + 1) if "throughput" in protocol.phases else range(0)
        per_iteration = 1 + len(streams)
        sets = refresh_pairs(protocol.scale, protocol.iterations * per_iteration, None if protocol.read_only else cache)
        passes = [
            Pass("warmup", number + 1, ((queries(0, protocol.seed + len(sets) + number),),))
            for number in range(protocol.warmup)
        ]
        for iteration in range(1, protocol.iterations + 1):
            first = (iteration - 1) * per_iteration
            seed, (rf1, rf2) = protocol.seed + first, sets[first]
            passes.append(Pass("power", iteration, ((Stream(0, (rf1,)),), (queries(0, seed),), (Stream(0, (rf2,)),))))
            if streams:
                refreshes = Stream(0, tuple(function for stream in streams for function in sets[first + stream]))
                concurrent = tuple(queries(stream, seed + stream) for stream in streams)
                passes.append(Pass("throughput", iteration, (concurrent, (refreshes,))))
        return passes

    def score(self, scale: float, samples: Sequence[Sample], load_seconds: float) -> Score:
        iterations = []
        for iteration in sorted({sample.iteration for sample in samples if sample.phase == "power"}):
            power = [s for s in samples if s.iteration == iteration and s.phase == "power"]
            queries = [s.seconds for s in power if s.query in self.outline.queries]
            refreshes = [s.seconds for s in power if s.query not in self.outline.queries]
            throughput = None
            if test := [s for s in samples if s.iteration == iteration and s.phase == "throughput"]:
                streams, length = max(s.stream for s in test), max(s.start + s.seconds for s in test)
                throughput = metric.throughput_at_size(scale, streams, length)
            iterations.append(metric.reported(metric.power_at_size(scale, queries, refreshes), throughput))
        headlines = [figures.get("qphh_at_size", figures["power_at_size"]) for figures in iterations]
        return Score(iterations, 1 + headlines.index(min(headlines)))

    def deviations(self, protocol: RunSpec) -> list[str]:
        deviations = [
            "Data comes from tpcgen-cli, and parameters and refresh sets from ports of qgen and dbgen, "
            "not from the TPC's own programs.",
            "Query text: Q1 omits the interval's precision, Q15 is the approved variant with a common table "
            "expression, and row limits use LIMIT. Fixed-length text columns are stored as variable-length text.",
            "Checks of the load and of each test's refreshes run between the load and the tests; up to scale 1, "
            "qualification runs on the test database itself.",
            "The ACID tests, pricing and an auditor's review are not part of a run.",
        ]
        if protocol.warmup:
            deviations.append(f"Warm-up passes: {protocol.warmup}. The specification allows none.")
        if protocol.iterations != 2:
            deviations.append(f"Iterations: {protocol.iterations}. The specification prescribes 2.")
        if "throughput" not in protocol.phases and not protocol.read_only:
            deviations.append("No throughput test was run, so there is no composite metric.")
        return deviations
