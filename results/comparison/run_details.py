"""What a comparison keeps of each run beside its query times, and what it says of the runs together."""

from collections import defaultdict
from collections.abc import Sequence

from ...contracts.counting import counted
from ..benchmark.verdicts import unconfirmed_text
from ..comparison_record import RunDetails
from ..record import Result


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
    whose: dict[tuple[int, int], list[str]] = defaultdict(list)
    for name, result in zip(names, results, strict=True):
        whose[result.summary.queries.audited, result.summary.queries.total].append(name)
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
