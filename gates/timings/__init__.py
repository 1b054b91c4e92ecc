"""The timing gate: reject an engine that answers from a result cache. deferred_work.py has the gate's other half.

Noise only ever adds time. So an engine is accused only if even the quickest of many fresh runs is far slower than
many of the repeats that alternate with them. One quick fresh run clears it, which for most engines is the first.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from math import ceil
from statistics import median
from typing import TYPE_CHECKING, NamedTuple, cast

from ...contracts.errors import ExecutionError
from ...contracts.workload import Query
from ...platforms.engine import Engine
from ...platforms.worker import Worker
from ...platforms.worker.clock import Execution
from ...reference.benchmark import QuerySet
from ...sql.fresh_form import has_subqueries, marked, marked_throughout, new_mark, unmarked

if TYPE_CHECKING:
    import pyarrow as pa

BUDGET_SHARE, LEAST_BUDGET_SECONDS = 0.02, 0.1  # of the timed seconds; the reruns' answers cost as much again to check
# How many times slower a fresh form must be than each control. The less alike their conditions, the more it takes.
REPEAT, REPLAY, TIMED = "the same statement again", "the timed statement again", "the timed run"
FACTORS = {REPEAT: 2.5, REPLAY: 4, TIMED: 30}
GAP_SECONDS = 0.002
MARK_SECONDS = 1e-6  # for each row: an engine may hand over its own columns without a copy, but must make the new one
INSTANT_SECONDS, INSTANT_FACTOR = 0.0003, 10  # no engine runs a query this quickly, so a smaller gap will do
FEWEST_HITS, MOST_HITS, HITS_SECONDS = 10, 20, 5  # the quicker the query, the more noise matters
TRIALS_FOR_EACH_HIT, PLANNING_TRIAL = 3, 3


@dataclass(frozen=True)
class Rerun:
    """A fresh form's answers, for the audit to check against the data as the last refresh left it."""

    query: Query
    answers: "list[pa.Table]"
    side: str = ""


class Form(NamedTuple):
    plain: Query
    fresh: Query
    mark: str | None


class CacheCheck:
    """Runs timed queries again, in forms that no cache can have seen."""

    def __init__(self, engine: Worker, kind: type[Engine], queries: QuerySet, scale: float, side: str = "") -> None:
        self.engine, self.kind, self.queries, self.scale, self.side = engine, kind, queries, scale, side
        self.refreshed = False
        self.rerun: list[str] = []
        self.refused: list[str] = []  # the engine ran no fresh form of these
        self.unreached: list[str] = []  # no fresh form was shown to do the work of their subqueries
        self.to_audit: list[Rerun] = []

    def run(self, executions: Sequence[Execution], report: Callable[[str], None] = lambda query: None) -> None:
        """Raises if the engine has a result cache. `executions` are all that were timed, refreshes included."""
        chosen = within_budget(executions)
        queries = [done.operation for done in executions if isinstance(done.operation, Query)]
        used = {(query.id, query.parameters) for query in queries}
        self.refreshed = len(queries) < len(executions)
        for number, timed in enumerate(chosen):
            query = cast(Query, timed.operation)
            report(query.id)
            same, others = self._marked(repeat(query)), self._with_unused_parameters(query, used)
            if first := self._trials(same, timed):
                self._keep(first, timed)
                # These two also look for a cache that no timed run hit, or that sees through the extra column.
                if number in (0, len(chosen) - 1):
                    self._trials(chain(self._marked(others), same))
            elif first := self._trials(Form(other, other, None) for other in others):
                self.to_audit.append(first)
            (self.rerun if first else self.refused).append(query.id)
        for timed in self._with_subqueries(executions, chosen):
            query = cast(Query, timed.operation)
            report(query.id)
            if first := self._trials(self._marked(repeat(query), marked_throughout), timed, may_plan_otherwise=True):
                self._keep(first, timed)
                self.rerun += [query.id] * (query.id not in self.rerun)
            else:
                self.unreached.append(query.id)

    def _keep(self, rerun: Rerun, timed: Execution) -> None:
        if self.refreshed or rerun.answers != timed.answers:
            self.to_audit.append(rerun)

    def _with_subqueries(self, executions: Sequence[Execution], chosen: Sequence[Execution]) -> list[Execution]:
        """All of a user's, since a cache may spare one of them most of its work, and still leave it the slowest.

        Of a standard benchmark: those chosen, the quickest with a subquery, and the quickest with a WITH clause.
        """
        texts = [(done, cast(Query, done.operation).for_engine(self.kind)) for done in quickest_first(executions)]
        nested = [each for each in texts if self.kind.speaks_sql and has_subqueries(each[1], self.kind.dialect)]
        named = [each for each in nested if each[1].statements[0].lower().startswith("with")]
        ids = {done.operation.id for done in (*chosen, *(done for done, _ in nested[:1] + named[:1]))}
        return [done for done, query in nested if query.id in ids or not self.queries.few_reveal_caches]

    def _marked(self, queries: Iterable[Query], form: Callable[[Query, str, str], Query] = marked) -> Iterator[Form]:
        for query in queries:
            mark = new_mark()
            yield Form(query, form(query.for_engine(self.kind), mark, self.kind.dialect), mark)

    def _with_unused_parameters(self, query: Query, used: set[tuple[str, tuple[str, ...]]]) -> Iterator[Query]:
        if query.parameters:
            others = self.queries.other_queries(query.id, self.scale, 1 + secrets.randbelow(10**9))
            yield from (other for other in others if (other.id, other.parameters) not in used)

    def _trials(
        self, forms: Iterator[Form], timed: Execution | None = None, *, may_plan_otherwise: bool = False
    ) -> Rerun | None:
        """Returns the first form's answers, or None if the engine does not run it.

        If it may plan the forms otherwise than the query, the first form is replayed in place of the query, and the
        timed run accuses nobody. Forms that are far slower than that show nothing either way, which gives None too.
        """
        first, replayed, fresh, planning = None, None, [], 0.0
        controls: dict[str, list[float]] = defaultdict(list, {TIMED: [timed.seconds]} if timed else {})
        for trial, form in enumerate(forms, 1):
            done = self.engine.attempt(form.fresh)
            if not (done and (answers := unmarked(done.answers, form.mark) if form.mark else done.answers)):
                break
            first = first or Rerun(form.plain, answers, self.side)
            fresh.append(done.seconds)
            if timed and not far_slower(min(fresh), timed.seconds, FACTORS[REPEAT]):
                break
            replayed = replayed or (form.fresh if may_plan_otherwise else form.plain)
            for name, query in [(REPEAT, form.fresh), (REPLAY, replayed)][: 2 if timed else 1]:
                controls[name].append((self.engine.attempt(query) or done).seconds)
            if trial == PLANNING_TRIAL:
                planning = min(self.engine.planning_seconds(each.fresh) for each in self._marked([form.plain] * 3))
            needed = min(MOST_HITS, max(FEWEST_HITS, ceil(HITS_SECONDS / min(fresh))))
            unmarked_seconds = min(fresh) - MARK_SECONDS * sum(map(len, answers))
            least = {name: min(fresh) if name == REPEAT else unmarked_seconds for name in controls}
            hits = {
                name: [each for each in times if far_slower(least[name], each, FACTORS[name], planning)]
                for name, times in controls.items()
            }
            for name, times in hits.items():
                if len(times) >= needed or (name == TIMED and times and trial >= TRIALS_FOR_EACH_HIT * needed):
                    if name == TIMED and may_plan_otherwise:
                        return None
                    raise _cached(form.plain, self.side, fresh, REPEAT if may_plan_otherwise else name, median(times))
            in_doubt = any(hits.values()) or (timed and trial < PLANNING_TRIAL)  # noise may have slowed the first hits
            if not in_doubt or trial >= TRIALS_FOR_EACH_HIT * needed:
                break
        return first


def quickest_first(executions: Sequence[Execution]) -> list[Execution]:
    """Each query's quickest execution."""
    quickest: dict[str, Execution] = {}
    for done in sorted(executions, key=lambda done: done.seconds):
        if isinstance(done.operation, Query):
            quickest.setdefault(done.operation.id, done)
    return list(quickest.values())


def within_budget(executions: Sequence[Execution]) -> list[Execution]:
    """A cached query claims to cost little, so it is among them."""
    chosen, left = [], max(LEAST_BUDGET_SECONDS, BUDGET_SHARE * sum(done.seconds for done in executions))
    for done in quickest_first(executions):
        if chosen and done.seconds > left:
            break
        chosen.append(done)
        left -= done.seconds
    return chosen


def far_slower(fresh: float, control: float, factor: float, planning: float = 0) -> bool:
    """An engine may keep plans and compiled code, so the time that it takes to plan does not count against it."""
    if control <= INSTANT_SECONDS and fresh >= max(max(factor, INSTANT_FACTOR) * control, 2 * INSTANT_SECONDS):
        return True
    if planning - control >= GAP_SECONDS:
        fresh -= planning - control
    return fresh >= factor * control and fresh - control >= GAP_SECONDS


def _cached(query: Query, side: str, fresh: list[float], control: str, seconds: float) -> ExecutionError:
    return ExecutionError(
        "TIMING_VERIFICATION_FAILED",
        f"{f'The {side}' if side else 'The engine'} answers {query.id} from a cache. In a form that it had not seen, "
        f"the query took at least {1000 * min(fresh):.3f} ms in each of {len(fresh)} runs; {control} took "
        f"{1000 * seconds:.3f} ms.",
        "The engine, its driver or a proxy keeps the results of queries, perhaps from an earlier run.",
        "A retry will not help. Turn the result cache off, and run again.",
        query=query.id,
        fault="result cache",
        fresh_seconds=min(fresh),
        cached_seconds=seconds,
        **({"side": side} if side else {}),
    )
