"""Two checks side by side: what was mended, and what broke."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from ...contracts.answer_check import FAILURES, STATUSES, QueryStatus
from ...contracts.sample import Record
from ..comparison.likeness import Figure, Likeness, differing
from ..stored import Rows, SideBySide, not_comparable, warnings_of
from .record import CheckResult

Kind = Literal["broke", "mended", "changed", "still failing"]


class Change(Record):
    query: str
    change: Kind
    before: QueryStatus
    after: QueryStatus
    detail: str = Field(description="From the second check.")


class CheckComparison(SideBySide):
    shown_by = "check"
    kind: Literal["check"] = "check"
    finding: str
    broke: list[str] = Field(description="They did not fail in the first check, and fail in the second.")
    mended: list[str] = Field(description="They failed in the first check, and are right in the second.")
    changes: list[Change] = Field(description="Every query that is not right in both.")
    work: str
    runs: dict[str, str] = Field(description="Before and after.")
    warnings: list[str]

    def rows(self) -> Rows:
        return [each.model_dump() for each in self.changes] or [{"finding": self.finding}]


def likeness(result: CheckResult) -> Likeness:
    asked, run = result.benchmark, result.run
    work = {"benchmark": asked.identity or asked.name, "scale": asked.scale_factor}
    seeds = {
        "The checks used different parameters, which alone can change a query's status.": (run.seed, run.iterations)
    }
    assert result.summary
    queries = [Figure(each.query, each.status) for each in result.summary.per_query]
    changes = {f"{old} {new}": kind for old in STATUSES for new in STATUSES if (kind := _change(old, new))}
    figures = [Figure(status, str(count)) for status, count in result.summary.totals.items()]
    return Likeness(work, seeds, warnings_of(result), figures, "queries", queries, ("mended", "broke"), changes)


def compare(results: Sequence[CheckResult]) -> CheckComparison:
    if len(results) != 2:
        raise not_comparable({"runs": [each.run.id for each in results]}, "Checks are compared two at a time.")
    alike = list(map(likeness, results))
    if unlike := differing([each.work for each in alike]):
        raise not_comparable(unlike)
    before, after = ({q.query: q for q in (each.summary.per_query if each.summary else ())} for each in results)
    if not (shared := [query for query in before if query in after]):
        raise not_comparable({"queries": [list(before), list(after)]}, "These checks have no query in common.")
    changes = [
        Change(query=query, change=kind, before=old.status, after=new.status, detail=new.detail)
        for query, old, new in ((query, before[query], after[query]) for query in shared)
        if (kind := _change(old.status, new.status))
    ]
    broke, mended = ([each.query for each in changes if each.change == kind] for kind in ("broke", "mended"))
    warnings = []
    if apart := [query for query in before | after if query not in shared]:
        warnings.append(f"Only one of the checks ran {', '.join(apart)}.")
    warnings += differing([each.conditions for each in alike])
    first, second = (f"{r.platform.name} {r.platform.version}, run {r.run.id}: {r.finding}" for r in results)
    return CheckComparison(
        finding=f"Broke: {', '.join(broke) or 'none'}. Mended: {', '.join(mended) or 'none'}.",
        broke=broke,
        mended=mended,
        changes=changes,
        work=results[0].benchmark.work,
        runs={"before": first, "after": second},
        warnings=warnings,
    )


def _change(before: QueryStatus, after: QueryStatus) -> Kind | None:
    if before == after:
        return "still failing" if after in FAILURES else None
    if before in FAILURES:
        return "mended" if after == "right" else "changed"
    return "broke" if after in FAILURES else "changed"
