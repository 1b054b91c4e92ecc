"""The plan of a check: a benchmark's plan up to the load, and the queries that follow it."""

from dataclasses import dataclass
from typing import Any

from ...contracts.answer_check import DEFAULT_SCALE, CheckRequest
from ...contracts.errors import BenchgateError
from ...reference.outline import find_outline
from ...results.check.derive import NOT_TIMED, check_result
from ...results.check.record import CheckResult
from ..evidence import QueriesChecked, Reproduced
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .benchmark import make_plan
from .of_runs import PlanOfRuns

SMALL_BYTES, SECONDS_IF_SMALL = 50_000_000, 60  # on so little data, a query that takes longer is taken to hang


@dataclass(frozen=True)
class CheckPlan(PlanOfRuns):
    flow = "check"
    request: CheckRequest

    @property
    def trial_reasons(self) -> list[str]:
        return [NOT_TIMED]

    @property
    def time_limit(self) -> float:
        is_small = self.run.outline.parquet_bytes * self.run.scale <= SMALL_BYTES
        return self.request.timeout or (SECONDS_IF_SMALL if is_small else self.run.time_limit)

    def check_runnable(self) -> None:
        super().check_runnable()
        if kit := self.run.outline.load_kit():
            kit.source()

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> CheckResult:
        attempts = [each for checked in log.all(QueriesChecked) for each in checked.attempts]
        cases = [each for reproduced in log.all(Reproduced) for each in reproduced.cases]
        return check_result(self.run.facts(log), self.request.model_dump(mode="json"), attempts, cases, error)


def plan_check(given: Any) -> CheckPlan:
    request = parse(CheckRequest, given)
    if request.scale_factor == DEFAULT_SCALE and not find_outline(request.benchmark).scaled:
        request = request.model_copy(update={"scale_factor": 1.0})
    run = make_plan(request.run_of(request.platform, phases=["load"], timeout=None))
    listed = (entry.partition(" ") for entry in request.known)
    known = list(dict.fromkeys(f"{run.outline.query_id(name)} {status}".strip() for name, _, status in listed))
    return CheckPlan(request.model_copy(update={"settings": run.request.settings, "known": known}), (run,))
