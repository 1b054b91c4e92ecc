"""The audit gate: replay the timed tests on an auditor, refreshes included, and compare every answer."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..contracts.errors import ExecutionError
from ..contracts.evidence import Audit
from ..contracts.progress import Report
from ..contracts.tables import Table
from ..contracts.workload import Query, Refresh
from ..platforms.worker.clock import Execution
from .auditors import Auditors, wrong_answer
from .empty_answers import proves_nothing
from .query_failures import Failures, QueriesFailed, note_or_raise
from .timings import Rerun


@dataclass(frozen=True)
class TableState:
    """The aggregates of a table, as the engine under test gave them after its refreshes."""

    table: Table
    keys_only: bool
    profile: dict[str, int]


class TimedTest:
    """Not a dataclass, because Prefect would walk through all its executions at each stage."""

    def __init__(
        self,
        phase: str,
        number: int,
        executions: Sequence[Execution],
        states: Sequence[TableState] = (),
        side: str = "",
    ) -> None:
        self.phase, self.number, self.side = phase, number, side
        self.executions, self.states = executions, states

    def __str__(self) -> str:
        return f"{self.phase} test {self.number}" + (f" on the {self.side}" if self.side else "")


def audit_tests(
    tests: Sequence[TimedTest],
    by_side: Mapping[str, Auditors],
    report: Report,
    reruns: Sequence[Rerun] = (),
    *,
    keep_going: bool = False,
) -> Audit:
    """`by_side` has one for each side. Sides that share one need each answer computed only once.

    With `keep_going`, it still checks the other queries and the refreshes after a wrong answer, and then raises.
    """
    total = sum(isinstance(done.operation, Query) for test in tests for done in test.executions)
    unconfirmed, empty = 0, defaultdict[str, list[bool]](list)  # for each checked answer, whether it proves nothing
    checked, draws = 0, defaultdict[str, dict[Query, None]](dict)
    wrong: Failures | None = {} if keep_going else None
    for test in tests:
        auditors = by_side[test.side]
        for done in test.executions:
            if isinstance(query := done.operation, Refresh):
                auditors.refresh(query)
            elif query.id not in (wrong or ()):
                report(f"{test}, {query.id}", (checked + unconfirmed) / total)
                draws[query.id][query] = None
                if not (opinion := auditors.check(query, done.answers)):
                    unconfirmed += 1
                elif opinion.mismatch:
                    what = f"{query.id} in {test}, stream {done.stream}, differs from {opinion.expected.title}"
                    error = wrong_answer(what, query, opinion, **_where(test.side))
                    note_or_raise(wrong, query.id, error)
                else:
                    checked += 1
                    empty[query.id].append(proves_nothing(query, done.answers, auditors.benchmark))
        _check_refreshes(test, auditors)
    if wrong:
        raise QueriesFailed.of(wrong)
    distinct = list(dict.fromkeys(by_side.values()))
    caches = {auditors.cache for auditors in distinct if auditors.cache}
    used = sum((cache.used for cache in caches), Counter[str]())
    check_reruns(reruns, by_side)
    for auditors in distinct:
        auditors.close()
    for cache in caches:
        cache.keep()
    return Audit(
        against=" and ".join(dict.fromkeys(auditors.title for auditors in distinct)),
        total=total,
        checked=checked,
        empty=sum(map(sum, empty.values())),
        empty_queries=[query for query, own in empty.items() if all(own)],
        same_work=[query for query, own in draws.items() if len(own) > 1 and distinct[0].benchmark.same_work([*own])],
        refreshes=sum(len(auditors.refreshes) for auditors in distinct),
        recalled=used["recalled"],
        shipped=used["shipped"],
        unconfirmed=unconfirmed,
        unconfirmed_queries={query: why for auditors in distinct for query, why in auditors.unconfirmed.items()},
    )


def check_reruns(reruns: Sequence[Rerun], by_side: Mapping[str, Auditors]) -> None:
    """Or an engine could make a fresh form look as quick as its cache, by not working it out."""
    for rerun in reruns:
        if (opinion := by_side[rerun.side].check(rerun.query, rerun.answers)) and opinion.mismatch:
            side = f" on the {rerun.side}" if rerun.side else ""
            what = f"{rerun.query.id}, run again in a fresh form{side}, differs from {opinion.expected.title}"
            raise wrong_answer(what, rerun.query, opinion, **_where(rerun.side))


def _where(side: str) -> dict[str, str]:
    return {"gate": "audit", "side": side} if side else {"gate": "audit"}


def _check_refreshes(test: TimedTest, auditors: Auditors) -> None:
    from .aggregates import first_difference, profile_query, read_profile

    for state in test.states if auditors.names else ():  # with no auditor, the whole run is unconfirmed
        answers = auditors.answer(profile_query(state.table, keys_only=state.keys_only))
        expected = read_profile(state.table, answers, keys_only=state.keys_only)
        if difference := first_difference(state.table, state.profile, expected):
            raise ExecutionError(
                "REFRESH_VERIFICATION_FAILED",
                f"After the refreshes of {test}, table {state.table.name} holds the wrong rows. {difference}.",
                "The engine inserted or deleted too much or too little, without reporting an error.",
                "A retry will not help. Check how this engine version runs INSERT, and DELETE with a subquery.",
                table=state.table.name,
            )
