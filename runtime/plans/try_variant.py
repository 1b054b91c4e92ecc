"""The plan of a try: a regression check whose candidate is the baseline with one change."""

from dataclasses import dataclass, replace
from typing import Any

from ...contracts.contests import RegressionRequest, TryRequest, platform_spec
from ...contracts.errors import BenchgateError, ClientError, invalid
from ...contracts.request import RunRequest
from ...platforms.engine import SOURCE_ENGINES
from ...reference.outline import Change, Outline, find_outline
from ...results.commands import command
from ...results.regression.change import earlier_tries, trial_reasons_of_try
from ...results.regression.decision import SIDES
from ...results.regression_record import RegressionResult
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .benchmark import Plan, make_plan
from .regression import RegressionPlan


@dataclass(frozen=True)
class TryPlan(RegressionPlan):
    flow = "try_variant"
    asked: TryRequest
    change: Change

    @property
    def flow_request(self) -> TryRequest:
        return self.asked

    @property
    def name(self) -> str:
        return "-".join(filter(None, ("try", self.runs[0].name, self.change.variant)))

    @property
    def trial_reasons(self) -> list[str]:
        facts = self.facts(EvidenceLog())
        return trial_reasons_of_try(facts.request, facts.baseline, facts.candidate, self.runs[0].outline)

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> RegressionResult:
        facts, change = self.facts(log), self.change
        files = {"rewrite": tuple(f"{query}={file}" for query, file in change.rewrites), "design": change.design}
        facts.try_command = command("try", self.asked.model_dump(mode="json"), seed=facts.seed, **files)
        # Counted at the end, so that the tries which were in the queue with this one count too.
        if not error and (tried := facts.change):
            facts.earlier_tries = earlier_tries(tried.digest, facts.baseline.benchmark.identity)
        return self.result_of(facts, log, error)


def plan_try(given: Any, files: Change | None = None) -> TryPlan:
    """`files` has rewrites or a design by their paths, which only a caller on this machine may give."""
    asked = parse(TryRequest, given)
    outline, change = find_outline(asked.benchmark), replace(files or Change(), variant=asked.variant)
    if not (change or asked.settings):
        raise _no_change(outline)
    platform = asked.platform or SOURCE_ENGINES.get(outline.dialect, "duckdb")
    named = parse(RunRequest, asked.run_of(platform, iterations=asked.rounds, settings={}))
    requests = [
        dict(named) | {"variant": None},
        dict(named) | {"settings": named.settings | asked.settings},
    ]

    def planned(**chosen: Any) -> tuple[Plan, Plan]:
        return make_plan(requests[0] | chosen, None, outline), make_plan(requests[1] | chosen, files, outline)

    # First without the power phase, since a query that is not timed need not be one that the platform can run.
    baseline, candidate = planned(phases=["load"])
    queries = _timed_queries(baseline, candidate)
    runs = planned(phases=["power"], **({"queries": queries} if queries != baseline.queries else {}))
    sides = {side: platform_spec(plan.request) for side, plan in zip(SIDES, runs, strict=True)}
    shared = {name: value for name, value in asked if name in RegressionRequest.model_fields}
    return TryPlan(parse(RegressionRequest, shared | sides), runs, asked, change)


def _timed_queries(baseline: Plan, candidate: Plan) -> tuple[str, ...]:
    """A design or a setting can slow any query. A rewrite touches only its own, but a mix needs them all."""
    variant = candidate.outline.variant
    if baseline.settings != candidate.settings or (variant and variant.design):
        return baseline.queries
    if not (variant and variant.rewrites):
        message = f"{platform_spec(baseline.request)} has those settings already, so nothing would change."
        raise invalid("settings", message, "Give another value, or leave the setting out of --platform.")
    if not (queries := tuple(query for query in baseline.queries if query in variant.rewrites)):
        message = f"The change rewrites {', '.join(variant.rewrites)}, which the chosen queries leave out."
        raise invalid("queries", message, "Leave out --queries and --skip.")
    return baseline.queries if baseline.outline.weights else queries


def _no_change(outline: Outline) -> ClientError:
    action = "Add --set KEY=VALUE. Only a workload of your own takes rewrites and designs."
    if outline.dialect:
        action = (
            f"Add --variant NAME, --rewrite QUERY=FILE, --design FILE or --set KEY=VALUE. A variant is a folder, with "
            f"variants/NAME/QUERY.sql or variants/NAME/design/PLATFORM.sql. "
            f"Its variants: {', '.join(outline.variants()) or 'none'}. Its queries: {', '.join(outline.queries[:30])}."
        )
    error = invalid("variant", "No change is named, so there is nothing to try.", action)
    error.details["valid"] = outline.variants()
    return error
