"""Binary search over releases, some of which cannot be tested: the next to try, the result, and its verification."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...contracts.errors import BenchgateError
from .. import method
from ..commands import command
from ..stored import Failure, Identity
from ..verdicts import Verdict, check, differences
from .record import Bisection, BisectResult, Search, Trial


def narrowed(releases: Sequence[str], trials: Sequence[Trial]) -> Bisection:
    """The first and the last release are known to be good and bad. `skipped` has all that lie between the bounds."""
    verdicts = {each.release: each.verdict for each in trials}
    bad = next((n for n, release in enumerate(releases) if n and verdicts.get(release) == "bad"), len(releases) - 1)
    good = max((n for n in range(bad) if verdicts.get(releases[n]) == "good"), default=0)
    return Bisection(last_good=releases[good], first_bad=releases[bad], skipped=list(releases[good + 1 : bad]))


def next_release(releases: Sequence[str], trials: Sequence[Trial]) -> str | None:
    """The untried one that is nearest to the middle of what is still open."""
    between, tried = narrowed(releases, trials).skipped, {each.release for each in trials}
    by_distance = sorted(enumerate(between), key=lambda pair: abs(2 * pair[0] + 1 - len(between)))
    return next((release for _, release in by_distance if release not in tried), None)


def bisect_result(
    identity: Identity,
    request: dict[str, Any],
    benchmark: str,
    search: Search | None,
    trials: list[Trial],
    error: BenchgateError | None,
) -> BisectResult:
    summary = narrowed(search.releases, trials) if search and not error else None
    text = _in_words(summary, trials) if summary else f"None: it stopped with {error and error.code}."
    return BisectResult(
        verdicts=[Verdict(name="first bad release", passed=bool(summary and not summary.skipped), text=text)],
        method_version=method.current(),
        status="rejected" if error else "trial",
        run=identity,
        command=command("bisect", request),
        warnings=[],
        error=Failure(**error.as_dict()) if error else None,
        request=request,
        benchmark=benchmark,
        search=search,
        trials=trials,
        summary=summary,
    ).signed()


def _in_words(found: Bisection, trials: list[Trial]) -> str:
    reason = next(each.reason for each in trials if each.release == found.first_bad)
    text = f"{found.first_bad}: {reason}. The last good one is {found.last_good}."
    return text + (f" Skipped between them, and possibly bad too: {', '.join(found.skipped)}." if found.skipped else "")


def checks(result: BisectResult) -> list[Verdict]:
    return [check("figures", _problems(result), f"The releases follow from the {len(result.trials)} trials.")]


def _problems(result: BisectResult) -> Iterator[str]:
    releases = result.search.releases if result.search else [result.request["good"], result.request["bad"]]
    yield from differences("status", result.status, "trial")
    yield from differences("summary", result.summary, narrowed(releases, result.trials))
    if untried := next_release(releases, result.trials):
        yield f"{untried} was never tried"
