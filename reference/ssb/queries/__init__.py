"""SSB's query set."""

from collections.abc import Sequence

from ....contracts.answers import AnswerRules
from ....contracts.workload import Query
from ...benchmark import QuerySet
from .parameters import parameters

SORT_KEYS = {"Q1": (), "Q2": (2, 3), "Q3": (3, 4), "Q4.1": (1, 2), "Q4": (1, 2, 3)}  # by query, or else by flight


class SsbQueries(QuerySet):
    few_reveal_caches = True

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        values, function = parameters(query, scale, seed), query.lower().replace(".", "_")
        return Query(
            query, values, (self.query_texts[query].format(*values),), f"benchgate.reference.ssb.frames:{function}"
        )

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return [AnswerRules(SORT_KEYS.get(query.id, SORT_KEYS[query.id[:2]]))]
