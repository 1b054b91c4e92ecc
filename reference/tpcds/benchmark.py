"""TPC-DS: its data, its queries, and its passes with their score."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.answers import AnswerRules
from ...contracts.sample import Sample
from ...contracts.workload import Pass, Query, Stream
from .. import tpcgen
from ..benchmark import Benchmark, RunSpec, Score, derived_seed
from . import metric, sizes
from .kit import TpcDsKit, kit_folder
from .kit.refresh import refresh_run
from .kit.streams import UNREPEATABLE, Drawn, Template, draw
from .tables import TABLES

if TYPE_CHECKING:
    from ..schema import Domains


SPARE_DRAWS, SPARE_STREAMS = 6, 8  # dsqgen takes seconds for a stream at large scales, so the search is bounded
LEAST_OFFICIAL_SCALE = 1000


class TpcDs(Benchmark):
    tables = TABLES
    same_bytes = True
    scale_per_part = 5
    printed_as_integers = "^.*_gmt_offset$"
    few_reveal_caches = True

    def generator(self) -> str:
        return tpcgen.describe()

    def generate(self, scale: float, part: int, folder: Path) -> None:
        which = ("--tables", ",".join(table.name for table in TABLES), "--parts", self.parts(scale), "--part", part)
        tpcgen.run("tpcds", "parquet", "--scale-factor", scale, *which, "--output-dir", folder)

    def row_counts(self, scale: float) -> dict[str, int]:
        return sizes.row_counts(scale)

    def domains(self, table: str, scale: float) -> "Domains":
        from .schemas import domains

        return domains(next(each for each in TABLES if each.name == table), scale)

    @cached_property
    def kit(self) -> Path:
        TpcDsKit().source()
        return kit_folder()

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        if seed is None:
            return self._filled(query, tuple(json.loads((self.folder / "qualification.json").read_text())[query]))
        return self._filled(query, draw(self.kit, scale, seed, 1)[0][query])

    def other_queries(self, query: str, scale: float, seed: int) -> Iterator[Query]:
        seen = set()
        for number in range(SPARE_DRAWS):
            for stream in draw(self.kit, scale, derived_seed(seed, number), SPARE_STREAMS):
                if stream[query] not in seen:
                    seen.add(stream[query])
                    yield self._filled(query, stream[query])

    def _filled(self, query: str, parameters: tuple[str, ...]) -> Query:
        from ...sql.portable import edited

        return Query(query, parameters, tuple(map(edited, Template.of(self.kit, query).statements(parameters))))

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        from .rules import reading

        return [reading(sql).rules for sql in query.statements]

    def with_sort_keys(self, query: Query) -> Query:
        from .rules import reading

        return replace(query, statements=tuple(reading(sql).with_sort_keys for sql in query.statements))

    def unrepeatable(self, scale: float) -> frozenset[str]:
        return frozenset() if scale >= 100 and scale in sizes.SCALES else UNREPEATABLE

    def generate_refreshes(self, scale: float, iterations: int, streams: int, cache: Path) -> None:
        for number in range(1, streams + 1):
            refresh_run(self.kit, scale, number, cache)

    def passes(self, protocol: RunSpec, cache: Path | None) -> list[Pass]:
        def stream(number: int, drawn: Drawn) -> Stream:
            chosen = [each for each in drawn.items() if each[0] in protocol.queries]
            return Stream(number, tuple(self._filled(*each) if cache else Query(*each, ()) for each in chosen))

        def alone(offset: int) -> tuple[tuple[Stream]]:
            return ((stream(0, draw(self.kit, protocol.scale, protocol.seed + offset, 1)[0]),),)

        passes = [Pass("warmup", number + 1, alone(protocol.iterations + number)) for number in range(protocol.warmup)]
        passes += [Pass("power", number + 1, alone(number)) for number in range(protocol.iterations)]
        count, files = protocol.streams, None if protocol.read_only else cache
        for test in range(2 if "throughput" in protocol.phases else 0):
            drawn = draw(self.kit, protocol.scale, protocol.seed, 2 * count + 1)
            streams = tuple(stream(n, drawn[n]) for n in range(test * count + 1, (test + 1) * count + 1))
            sets = range(test * count // 2 + 1, (test + 1) * count // 2 + 1)
            runs = Stream(0, tuple(refresh_run(self.kit, protocol.scale, number, files) for number in sets))
            passes += [Pass("throughput", test + 1, (streams,)), Pass("maintenance", test + 1, ((runs,),))]
        return passes

    def score(self, scale: float, samples: Sequence[Sample], load_seconds: float) -> Score:
        tests: dict[str, dict[int, list[Sample]]] = defaultdict(lambda: defaultdict(list))
        for sample in samples:
            tests[sample.phase][sample.iteration].append(sample)

        def length(test: list[Sample]) -> float:
            return max(sample.start + sample.seconds for sample in test)

        iterations = []
        for _, power in sorted(tests["power"].items()):
            figures = {}
            if tests["throughput"]:
                streams = len({sample.stream for sample in tests["throughput"][1]})
                shared = (sum(map(length, tests[phase].values())) for phase in ("throughput", "maintenance"))
                figures["qphds_at_size"] = metric.qphds(scale, streams, load_seconds, length(power), *shared)
            iterations.append(figures | {"power_at_size": metric.power_at_size(scale, [s.seconds for s in power])})
        return Score(iterations, 1 + iterations.index(min(iterations, key=lambda figures: [*figures.values()])))

    def deviations(self, protocol: RunSpec) -> list[str]:
        from ...sql.portable import DESCRIPTION

        deviations = [
            f"Base data comes from tpcgen-cli; templates, parameters and refresh sets from {TpcDsKit().source()}.",
            DESCRIPTION,
            "Fixed-length text is stored as variable-length text, and fact keys list their columns in load order.",
            "The reference answers to Q85 and Q93 differ from the kit's, which hold only for the data of older kits.",
            "A seed from the clock omits the tenths of a second, which would overflow dsqgen's integer.",
            "Checks run between the load and the tests, and after each maintenance test; up to scale 1, "
            "qualification runs on the test database itself.",
            "The data accessibility test, pricing and an auditor's review are not part of a run.",
        ]
        if protocol.scale < LEAST_OFFICIAL_SCALE:
            deviations.append(f"Scale {protocol.scale:g} is below {LEAST_OFFICIAL_SCALE}, the least that is allowed.")
        if protocol.scale < 1:
            deviations.append(
                "The kit has no scale below 1, so this is a smoke test. Parameters and refresh sets are those of "
                "scale 1, less the rows whose item or warehouse the data lacks."
            )
        if protocol.warmup:
            deviations.append(f"Warm-up passes: {protocol.warmup}. The specification allows none.")
        if protocol.iterations > 1:
            deviations.append(f"The power test runs {protocol.iterations} times. The specification prescribes one.")
        if "throughput" not in protocol.phases:
            deviations.append("No throughput or maintenance test was run, so there is no QphDS.")
        return deviations
