"""Run each query with each set of parameters, whatever became of those before it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...contracts.answer_check import Attempt
from ...contracts.errors import BenchgateError, ClientError
from ...contracts.workload import Query
from ...gates.auditors import Auditors
from ...gates.query_check import attempt, failed, judge, seeds_of
from ..database import Database
from ..plans.answer_check import CheckPlan
from ..plans.platform_choices import unsupported_queries

if TYPE_CHECKING:
    import pyarrow as pa

UNCHECKABLE = "No engine could confirm its answer"


@dataclass
class Attempts:
    plan: CheckPlan
    database: Database
    auditors: Auditors
    lost: BenchgateError | None = None  # why the engine could not be started again

    def of(self, name: str) -> Iterator[tuple[Attempt, Query | None]]:
        """Each attempt, with the query if the engine has run it."""
        run, request = self.plan.run, self.plan.request
        if obstacle := self._obstacle(name):
            yield obstacle, None
            return
        answered = True
        for seed in seeds_of(run.benchmark, request.seed, request.seeds):
            query = run.benchmark.query(name, run.scale, seed)
            made = self._attempt(query).model_copy(update={"seed": seed})
            yield made, query if made.ran else None
            answered &= made.status in ("right", "unconfirmed") and made.cause != UNCHECKABLE
            if made.ends_query:
                return
        if answered and (stated := run.benchmark.stated_answer(name)):
            yield self._attempt(stated[0]).model_copy(update={"stated": True}), None

    def _obstacle(self, name: str) -> Attempt | None:
        """What is known to keep the query from running."""
        run, unrun = self.plan.run, Query(name, (), ())
        if why := unsupported_queries(run.request, run.outline, run.engine).get(name):
            return attempt(unrun, "unsupported", cause=why, detail=why, ran=False)
        try:
            run.benchmark.check_engine(run.engine, [name])
            run.benchmark.stated_answer(name)
        except ClientError as error:
            told = {"detail": error.message, "code": error.code, "ran": False}
            if error.code == "WORKLOAD_QUERY_UNTRANSLATABLE":
                return attempt(unrun, "unsupported", cause="It cannot be translated for this engine", **told)
            if error.code == "WORKLOAD_QUERY_REFUSED":
                return attempt(unrun, "unsupported", cause="benchgate does not run such a query", **told)
            if error.code == "WORKLOAD_ANSWER_TOO_LARGE":
                return attempt(unrun, "unconfirmed", cause=UNCHECKABLE, **told)
            return attempt(unrun, "error", cause="The query does not fit the workload", **told)
        return None

    def _attempt(self, query: Query) -> Attempt:
        found = self._answer(query)
        if self.lost:
            cause = "The engine could not be started again after an earlier failure"
            return attempt(query, "error", cause=cause, detail=self.lost.message, code=self.lost.code, ran=False)
        if isinstance(found, BenchgateError):
            return failed(query, found)
        try:
            self.plan.run.outline.check_queries([query.id])
        except ClientError as error:
            detail = error.likely_cause.removeprefix(f"{query.id}: ")
            return attempt(query, "unconfirmed", cause=UNCHECKABLE, detail=detail, code=error.code)
        return judge(query, found, self.auditors)

    def _answer(self, query: Query) -> "list[pa.Table] | BenchgateError":
        try:
            return self.lost or self.database.answer(query, self.plan.time_limit)
        except BenchgateError as error:
            self.database.raise_if_stopped(error)
            self.lost = error
            return error
