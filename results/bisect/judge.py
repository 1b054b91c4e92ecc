"""What a check, or a regression check against the good release, says of one release."""

from dataclasses import dataclass
from math import sqrt

from ..check.record import CheckResult
from ..regression_record import RegressionResult
from ..unconfirmed import reasons
from .record import Trial


@dataclass(frozen=True)
class Breakage:
    statuses: dict[str, str]  # on the bad release, of the queries that the good one gets right

    @classmethod
    def between(cls, good: CheckResult, bad: CheckResult) -> "Breakage":
        right = [query for query, status in _statuses(good).items() if status == "right"]
        failed = bad.summary.per_query if bad.summary else []
        return cls({each.query: each.status for each in failed if each.failed and each.query in right})

    @property
    def queries(self) -> list[str]:
        return list(self.statuses)

    def judge(self, release: str, result: CheckResult) -> Trial:
        """A release on which a query fails in another way says nothing of this fault."""
        found = {query: status for query, status in _statuses(result).items() if query in self.statuses}
        alike = {query: status for query, status in found.items() if status == self.statuses[query]}
        others = {query: status for query, status in found.items() if status != "right"}
        reason = ", ".join(f"{query} {status}" for query, status in (alike or others or found).items())
        verdict = "bad" if alike else "skipped" if others else "good"
        return Trial(release=release, verdict=verdict, reason=reason, run_id=result.run.id)


@dataclass(frozen=True)
class Slowdown:
    query: str | None  # the one that slowed down most; None if only the suite is confirmed slower
    ratio: float
    queries: list[str]

    @classmethod
    def found_by(cls, result: RegressionResult) -> "Slowdown | None":
        if not (result.summary and result.is_negative):
            return None
        slower = (each for each in result.summary.confirmed("slower") if each.query not in result.unconfirmed)
        if worst := max(slower, key=lambda each: each.ratio, default=None):
            return cls(worst.query, worst.ratio, [worst.query])
        confirmed = [query for query in result.benchmark.queries if query not in result.unconfirmed]
        suite = result.summary.suite
        return cls(None, suite.ratio, confirmed) if confirmed and suite.verdict == "slower" else None

    def judge(self, release: str, result: RegressionResult) -> Trial:
        """A release is bad if it is confirmed slower and has half of the slowdown, on a logarithmic scale."""
        assert result.summary
        found = next((each for each in result.summary.queries if each.query == self.query), result.summary.suite)
        half = sqrt(self.ratio)
        reason = (
            f"{self.query or 'the suite'} takes {found.ratio:.2f} times as long ({found.low:.2f} to {found.high:.2f})"
        )
        if result.unconfirmed:
            verdict, reason = "skipped", reasons(result.unconfirmed)
        elif result.is_negative:
            verdict = "bad" if found.ratio >= half else "good"
        elif result.finding == "inconclusive" and found.high >= half:
            verdict, reason = "skipped", f"inconclusive: {reason}"
        else:
            verdict = "good"
        return Trial(release=release, verdict=verdict, reason=reason, run_id=result.run.id)


def right_in_both(good: CheckResult, bad: CheckResult) -> list[str]:
    """The queries that can be timed."""
    return [query for query, status in _statuses(good).items() if status == _statuses(bad)[query] == "right"]


def _statuses(result: CheckResult) -> dict[str, str]:
    return {each.query: each.status for each in (result.summary.per_query if result.summary else ())}
