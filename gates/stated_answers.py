"""An extra check in the qualification of a user's workload: the answers that the user states."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from ..contracts.errors import BenchgateError, ExecutionError
from ..contracts.workload import Query
from .qualification import Candidate
from .query_failures import Failures, note_or_raise
from .second_engine import SecondEngine, wrong_answer

if TYPE_CHECKING:
    import pyarrow as pa


def check_stated_answers(
    engine: Candidate, second: SecondEngine, ids: Sequence[str], failures: Failures | None = None
) -> list[str]:
    """Returns the queries that have one, and pass."""
    passed = []
    for name in (name for name in ids if name not in (failures or ())):
        try:
            if stated := second.benchmark.stated_answer(name):
                _check(engine, second, *stated)
                passed.append(name)
        except BenchgateError as error:
            note_or_raise(failures, name, error)
    second.close()
    return passed


def _check(engine: Candidate, second: SecondEngine, query: Query, answer: "pa.Table") -> None:
    from .answers import compare

    if isinstance(answers := engine.answer(query, None), BenchgateError):
        raise answers
    name, [found], [rules] = query.id, answers, second.benchmark.answer_rules(query)
    opinion = second.check(query, [found], qualifying=True)
    if opinion and opinion.mismatch:
        raise wrong_answer(f"{name} failed qualification", query, opinion.mismatch, opinion.alone, gate="qualify")
    # The stated answer may cut a tie elsewhere than the engine, which only a second engine can allow for.
    if on_stated := opinion and second.check(query, [answer], qualifying=True):
        mismatch, against = on_stated.mismatch, f"{on_stated.expected.title} and the engine under test, which agree"
    else:
        order = tuple(takewhile(found.num_columns.__ge__, rules.order))
        mismatch = compare(answer, found, replace(rules, order=order, hidden=0, offset=0), qualifying=True)
        against = "the engine under test, and no second engine can run the query"
    if mismatch:
        raise ExecutionError(
            "BENCHMARK_VALIDATION_FAILED",
            f"The answer to {name} in answers/ differs from that of {against}: {mismatch.description}.",
            "The file is for other data or parameters, or the query does not say what you mean.",
            f"Print the SQL with `benchgate query`, and correct it or the file for {name} in answers/.",
            query=name,
            parameters=list(query.parameters),
            gate="qualify",
            **{field: value for field, value in asdict(mismatch).items() if field != "description"},
        )
