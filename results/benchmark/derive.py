"""Make a result from the facts of a run. Status, summary and verdicts are derived here, and cannot be passed in."""

from dataclasses import replace

from ...contracts.errors import BenchgateError
from ...reference.benchmark import Benchmark
from ..commands import command
from ..record import Result
from ..record.figures import QueryCounts, Resources, Summary
from ..stored import Failure, status_of
from ..verdicts import failed_verdicts
from .facts import Facts
from .status import trial_reasons_of
from .summary import resources, summarise
from .verdicts import verdicts
from .warnings import timing_warnings

GATES = {"generate": ("verify_data",), "load": ("verify_load",), "power": ("qualify", "audit")}


def finished(facts: Facts, benchmark: Benchmark) -> Result:
    return derived(facts, benchmark).signed()


def derived(facts: Facts, benchmark: Benchmark) -> Result:
    gates = [gate for phase in facts.benchmark.phases for gate in GATES.get(phase, ())]
    gates += ["check_timings"] * (facts.method_version >= 2 and "power" in facts.benchmark.phases)
    gates += ["qualify_auditor"] * bool(facts.request.get("auditor") and "load" in facts.benchmark.phases)
    if missing := [gate for gate in gates if not facts.evidence(gate)]:
        raise ValueError(f"A result needs the evidence of {', '.join(missing)}.")
    reasons = trial_reasons_of(facts, benchmark.outline)
    summary = summarise(facts, benchmark, qualified=not reasons)
    if not reasons and (reasons := failed_verdicts(verdicts(facts, summary, [], None), facts.method_version)):
        summary = summarise(facts, benchmark, qualified=False)
    warnings = list(dict.fromkeys([*facts.warnings, *timing_warnings(facts)]))
    return _result(replace(facts, warnings=warnings), summary, reasons, None)


def rejected(facts: Facts, error: BenchgateError) -> Result:
    failed = len(error.details.get("failed_queries", ())) or int("query" in error.details)
    counts = QueryCounts(total=failed, passed=0, failed=failed, audited=0)
    summary = Summary(queries=counts, timing=None, validation="failed", tpc_metrics=None, per_query=[])
    return _result(replace(facts, samples=[]), summary, [], Failure(**error.as_dict())).signed()


def _result(facts: Facts, summary: Summary, reasons: list[str], error: Failure | None) -> Result:
    return Result(
        **vars(facts),
        verdicts=verdicts(facts, summary, reasons, error),
        status=status_of(reasons, error),
        trial_reasons=reasons,
        summary=summary,
        resources=Resources() if error else resources(facts),
        error=error,
        command=command("run", facts.request, seed=facts.run.seed, python=facts.run.python),
    )
