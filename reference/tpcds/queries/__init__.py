"""TPC-DS's query set."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ....contracts.answers import AnswerRules
from ....contracts.workload import Query
from ...benchmark import QuerySet, derived_seed
from .. import sizes
from ..kit import TpcDsKit, kit_folder
from ..kit.streams import UNREPEATABLE, Template, draw

SPARE_DRAWS, SPARE_STREAMS = 6, 8  # dsqgen takes seconds for a stream at large scales, so the search is bounded


class TpcDsQueries(QuerySet):
    few_reveal_caches = True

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
        from ....sql.portable import edited

        return Query(query, parameters, tuple(map(edited, Template.of(self.kit, query).statements(parameters))))

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        from .rules import reading

        return [reading(sql).rules for sql in query.statements]

    def with_sort_keys(self, query: Query) -> Query:
        from .rules import reading

        return replace(query, statements=tuple(reading(sql).with_sort_keys for sql in query.statements))

    def unrepeatable(self, scale: float) -> frozenset[str]:
        return frozenset() if scale >= 100 and scale in sizes.SCALES else UNREPEATABLE
