"""SSB: its data, its queries, and its passes with their score."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.answers import AnswerRules
from ...contracts.sample import Sample
from ...contracts.workload import Query
from ..benchmark import Benchmark, RunSpec, Score
from ..geometric_mean import HEADLINE, score_of_queries
from . import FLIGHTS, sizes
from .parameters import parameters
from .tables import TABLES

if TYPE_CHECKING:
    from ..schema import Domains


SORT_KEYS = {"Q1": (), "Q2": (2, 3), "Q3": (3, 4), "Q4.1": (1, 2), "Q4": (1, 2, 3)}  # by query, or else by flight
OURS = "electrum/ssb-dbgen 219403a, run once per table"
LINES_OF_A_SINGLE_RUN: dict[tuple[str, float], int] = {("electrum", 1): 6_001_171, ("eyalroz", 1): 6_001_173}
FORK_BY_DAYS = {sizes.DAYS: "electrum", sizes.DAYS + 1: "eyalroz"}


class Ssb(Benchmark):
    tables = TABLES
    scale_per_part = 10
    few_reveal_caches = True

    def generator(self) -> str:
        return f"benchgate's verified port of {OURS}"

    def generate(self, scale: float, part: int, folder: Path) -> None:
        from .generator import generate

        generate(scale, part, self.parts(scale), folder)

    def row_counts(self, scale: float) -> dict[str, int]:
        from .generator import line_count

        return {
            "date": sizes.DAYS,
            "supplier": sizes.suppliers(scale),
            "customer": sizes.customers(scale),
            "part": sizes.parts(scale),
            "lineorder": line_count(scale),
        }

    def domains(self, table: str, scale: float) -> "Domains":
        from .schemas import domains

        return domains(scale)[table]

    def variant(self, scale: float, rows: Mapping[str, int]) -> str | None:
        """Other output of ssb-dbgen that is in circulation, told apart by its row counts."""
        official = self.row_counts(scale)
        if any(rows.get(table) != official[table] for table in ("customer", "supplier", "part")):
            return None
        days, lines = rows.get("date", 0), rows.get("lineorder", 0)
        fork = FORK_BY_DAYS.get(days)
        if fork and lines == LINES_OF_A_SINGLE_RUN.get((fork, scale)):
            return f"{fork}/ssb-dbgen, with all tables made in one run"
        if lines != official["lineorder"]:
            return None
        if fork == "eyalroz":
            return "eyalroz/ssb-dbgen, run once per table"
        if scale < 1 and days == int(sizes.DAYS * scale):
            return "ssb-dbgen below scale 1, where it cuts the date table short and most orders lose their date"
        return None

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        values, function = parameters(query, scale, seed), query.lower().replace(".", "_")
        return Query(
            query, values, (self.query_texts[query].format(*values),), f"benchgate.reference.ssb.frames:{function}"
        )

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return [AnswerRules(SORT_KEYS.get(query.id, SORT_KEYS[query.id[:2]]))]

    def score(self, scale: float, samples: Sequence[Sample], load_seconds: float) -> Score:
        score = score_of_queries(samples)
        for number, queries in FLIGHTS.items():
            flight = score_of_queries([sample for sample in samples if sample.query in queries])
            for metrics, own in zip(score.iterations, flight.iterations, strict=True):
                metrics[f"flight_{number}_ms"] = own[HEADLINE]
        return score

    def deviations(self, protocol: RunSpec) -> list[str]:
        deviations = [
            f"Data comes from a port of ssb-dbgen, not from the program itself. It reproduces {OURS}; "
            "other variants give other answers.",
            "Timed passes use other constants than the paper's, of the same expected selectivity. "
            "The paper's are used to qualify.",
            "Query text: joins are written with JOIN, alternatives with IN, and what is summed is cast to 64 bits. "
            "Fixed-length text columns are stored as variable-length text.",
            "Caches are not cleared between queries, and there is no refresh. "
            "The geometric mean is common practice, not a metric of the paper.",
        ]
        if protocol.scale < 1:
            deviations.append(
                "The paper defines no scale below 1, so this is a smoke test. "
                "The date table is whole, where ssb-dbgen would cut it short."
            )
        return deviations
