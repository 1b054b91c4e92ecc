"""The queries of each round, which follow from the seed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from ...contracts.workload import Query
from ...reference.benchmark import QuerySet
from ...reference.distinct_parameters import DistinctParameters
from .. import method
from ..verdicts import differences

CURRENT = method.current()


class Timed(Protocol):
    query: str
    parameters: list[str]


class Round(NamedTuple):
    number: int  # from 1
    seed: int
    warm_up: list[Query]
    timed: list[Query]


class RoundDrawer:
    """Draws one round after another. No query repeats its parameters while it has unused ones."""

    def __init__(self, queries: QuerySet, scale: float, seed: int, method_version: int = CURRENT) -> None:
        self.queries, self.scale, self.seed, self.drawn = queries, scale, seed, 0
        # Where seeds go through the values in turn, every second seed would reach only half of an even number of them.
        self._swaps = method_version >= 3 and not queries.may_repeat
        self._distinct = DistinctParameters(queries, scale, seed)

    def draw(self, ids: Sequence[str]) -> Round:
        self.drawn += 1
        seed = seed_of_round(self.seed, self.drawn)
        warm_up, timed = (seed, seed + 1) if self._swaps and (self.drawn - 1).bit_count() % 2 else (seed + 1, seed)
        return Round(self.drawn, seed, self._queries(ids, warm_up, "warmup"), self._queries(ids, timed, "power"))

    def differences(self, ids: Sequence[str], stored: Sequence[Timed]) -> Iterator[str]:
        """Draw the next round, and say where a stored one differs from it."""
        drawn = self.draw(ids)
        yield from differences(f"the queries of round {drawn.number}", [each.query for each in stored], list(ids))
        for each, query in zip(stored, drawn.timed, strict=False):
            if query.id not in self.queries.unrepeatable(self.scale):
                yield from differences(f"a parameter of {query.id}", each.parameters, list(query.parameters))

    def _queries(self, ids: Sequence[str], seed: int, phase: str) -> list[Query]:
        return [self._distinct.choose(self.queries.query(query, self.scale, seed), phase) for query in ids]


def seed_of_round(seed: int, number: int) -> int:
    """Each round has two seeds: this one and the next."""
    return seed + 2 * (number - 1)
