"""`compare BASE RUN --fail-if-slower PERCENT`: a coarse gate, since the runs were made at different times."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import median

from pydantic import Field

from ...contracts.counting import first_few
from ...contracts.errors import ClientError, invalid
from ...contracts.sample import Record
from ..comparison_record import Comparison, Ratio, log_times
from ..record import Result, hardware
from ..stored import Reportable, Stored
from ..unconfirmed import reasons, remedy
from .ranking import ratio_of

MOST_ROWS = 10
SUITE = "all"


class Checked(Ratio):
    name: str = Field(description="A query, or `all` for the suite.")
    slower: bool = Field(description="The low end of its interval is above the limit.")
    least_caught_percent: float = Field(description="The slowdown at which the low end would have reached the limit.")


class Gate(Record):
    passed: bool
    limit_percent: float
    finding: str
    sensitivity: str
    failed_runs: list[str] = Field(description="The ids of the runs in which queries failed. Either fails the gate.")
    suite: Checked | None = Field(description="Null if no query is confirmed in both runs.")
    queries: list[Checked] = Field(description="Their intervals allow for how many were tested.")


class GatedComparison(Comparison):
    shown_by = "ci_summary"
    gate: Gate


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (percent := float(text.strip().removesuffix("%"))) <= 10_000:
            return percent
    action = "Give a percentage from 0 to 10000, such as 10."
    raise invalid("fail_if_slower", f"--fail-if-slower cannot be {text[:40]!r}.", action)


def _two_runs(results: Sequence[Stored]) -> list[Result]:
    runs = [each for each in results if isinstance(each, Result)]
    if not len(runs) == len(results) == 2:
        action = "Name the baseline's run and then the new one: benchgate compare BASE RUN --fail-if-slower 10"
        raise invalid("runs", "--fail-if-slower takes two runs of a database benchmark.", action)
    if len(machines := dict.fromkeys(hardware(each.system) for each in runs)) > 1:
        message = f"The runs were made on different hardware: {' against '.join(machines)}."
        action = "Make the baseline on this machine, or let both take turns: benchgate regress --strict"
        raise _cannot_gate(message, "The ratio would compare the machines.", action)
    if single := next((each for each in runs if each.run.iterations < 2), None):
        message = f"Run {single.run.id} has one iteration, so the ratio has no interval."
        raise _cannot_gate(message, "One time shows no spread.", "Make both runs with --iterations 3 or more.")
    if runs[0].run.id == runs[1].run.id:
        message = f"The baseline and the new run are one and the same, run {runs[0].run.id}."
        action = "Name the baseline by its own id or file. `benchgate list runs` shows the ids."
        raise _cannot_gate(message, "`latest` names the baseline, or the new run has overwritten its file.", action)
    return runs


def gated(comparison: Reportable, results: Sequence[Stored], limit_percent: str) -> GatedComparison:
    """`comparison` is that of the results, of which the first is the baseline."""
    percent, runs = _percent(limit_percent), _two_runs(results)
    assert isinstance(comparison, Comparison)
    failed, limit = [each.run.id for each in runs if each.is_negative], 1 + percent / 100
    findings = [f"Queries failed in run {' and '.join(failed)}, so the gate cannot pass."] if failed else []
    if unconfirmed := comparison.unconfirmed:
        findings += [
            f"The gate cannot pass, as {reasons(unconfirmed)}.",
            remedy(unconfirmed, others=comparison.confirmed),
        ]
    suite, queries, sensitivity = None, [], "It could have caught nothing."
    if against_base := comparison.standings[1].against_first:
        base, run = map(log_times, comparison.entries)
        suite = _checked(SUITE, against_base, limit)
        queries = [_checked(query, ratio_of(base[query], run[query], len(run)), limit) for query in run]
        if slower := ["the suite"] * suite.slower + [each.name for each in queries if each.slower]:
            findings.append(f"More than {percent:g}% slower: {first_few(slower, MOST_ROWS)}.")
        sensitivity = _sensitivity(suite, queries)
    gate = Gate(
        passed=not findings,
        limit_percent=percent,
        finding=" ".join(findings) or f"Neither the suite nor a query is shown to be more than {percent:g}% slower.",
        sensitivity=sensitivity,
        failed_runs=failed,
        suite=suite,
        queries=queries,
    )
    return GatedComparison(**dict(comparison), gate=gate)


def _sensitivity(suite: Checked, queries: Sequence[Checked]) -> str:
    least = [each.least_caught_percent for each in queries]
    return (
        f"This is a coarse gate. The least slowdown that it could have caught is {suite.least_caught_percent:,.0f}% "
        f"on the suite, and {min(least):,.0f}% on one query (median {median(least):,.0f}%)."
    )


def _checked(name: str, found: Ratio, limit: float) -> Checked:
    assert found.low
    least = 100 * (limit * found.ratio / found.low - 1)
    return Checked(**dict(found), name=name, slower=found.low > limit, least_caught_percent=least)


def _cannot_gate(message: str, cause: str, action: str) -> ClientError:
    return ClientError("VALIDATION_CANNOT_GATE", message, cause, action)
