"""What a comparison keeps of each run beside its query times, and what it says of the runs together."""

from collections.abc import Iterator, Sequence

from ...contracts.counting import counted, grouped
from ..benchmark.verdicts import unconfirmed_text
from ..benchmark.warnings import EMPTY_ANSWERS, other_load_warnings
from ..comparison_record import RunDetails
from ..record import Result
from ..stored import warnings_of


def details_of(result: Result) -> RunDetails:
    run, summary = result.run, result.summary
    work = f"{counted(len(result.benchmark.queries), 'query')}, {counted(run.iterations, 'iteration')}"
    return RunDetails(
        platform=result.platform,
        chosen_settings=result.settings,
        system=result.system,
        on_server=bool(result.request["connection"]),
        protocol=f"{work} after {counted(run.warmup, 'warm-up')}, seed {run.seed}",
        trial_reasons=result.trial_reasons,
        resources=result.resources,
        in_memory=bool(result.evidence("load").get("in_memory")),
        cold=summary.cold,
        concurrency=summary.concurrency,
        cost=summary.cost,
    )


def validation_of(results: Sequence[Result], names: Sequence[str]) -> str:
    """How many answers were confirmed, and once for all runs, why the rest were not."""
    answers = ((each.summary.queries.audited, each.summary.queries.total) for each in results)
    whose = grouped(zip(answers, names, strict=True))
    counts = [
        f"{audited} of {total if index else counted(total, 'timed answer') + ' confirmed'} on "
        + ("each platform" if len(own) == len(names) > 1 else ", ".join(own))
        for index, ((audited, total), own) in enumerate(whose.items())
    ]
    evidence = [(each.evidence("audit"), each.evidence("qualify")) for each in results]
    unconfirmed = "".join(dict.fromkeys(unconfirmed_text(*own) for own in evidence))
    empty = f" {'Some' if unconfirmed else 'The rest'} were empty on both engines, which proves nothing."
    auditors = " and ".join(dict.fromkeys(audit["against"] for audit, _ in evidence))
    reasons = empty * any(audit["empty"] for audit, _ in evidence) + unconfirmed
    return f"{'; '.join(counts)}.{reasons} Checked by {auditors}; no engine checks its own answers."


def warnings_in(results: Sequence[Result], names: Sequence[str]) -> Iterator[str]:
    """Each once. Empty answers are explained beside the count of confirmed ones. Of other load, the worst is given."""
    ids = [each.run.id for each in results]
    for twice in dict.fromkeys(run for run in ids if ids.count(run) > 1):
        yield f"Run {twice} is named twice, so it is compared with itself."
    if any(each.run.iterations < 2 for each in results):
        yield "A run with one iteration has no known spread, so it gets no interval of its own."
    shares = [each.evidence("measure")["other_load"] for each in results]
    worst = next(other_load_warnings(max(shares)), "")
    whose = grouped(
        (worst if text in other_load_warnings(share) else text, name)
        for name, result, share in zip(names, results, shares, strict=True)
        for text in dict.fromkeys(warnings_of(result))
        if not text.startswith(EMPTY_ANSWERS)
    )
    yield from (text if len(own) == len(results) else f"{', '.join(own)}: {text}" for text, own in whose.items())
