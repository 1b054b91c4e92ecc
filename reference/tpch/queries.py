"""TPC-H's query set."""

from collections.abc import Sequence

from ...contracts.answers import AnswerRules
from ...contracts.workload import Query
from ..benchmark import QuerySet
from .parameters import parameters
from .rules import RULES


class TpcHQueries(QuerySet):
    few_reveal_caches = True

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        values = parameters(int(query[1:]), scale, seed)
        return Query(query, values, (self.query_texts[query].format(*values),), f"{__package__}.frames:{query.lower()}")

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return [RULES[query.id]]
