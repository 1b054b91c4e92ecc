"""Take profiles from an engine, off the clock."""

from collections.abc import Mapping, Sequence

from ...contracts.errors import BenchgateError
from ...contracts.workload import Query
from ...platforms.profile import EngineProfile
from ...platforms.worker import Worker
from ...results.profile.operators import Operator, Profile, ProfilePair, paired
from ...results.regression_record import QueryFinding
from ..jobs.job import Job


def take_profile(job: Job, engine: Worker, query: Query) -> Profile:
    """Call it last: the run stays valid if the engine hangs or crashes here."""
    seconds, found = None, EngineProfile([], "The engine gave no profile: its process had ended.")
    try:
        if not engine.channel.closed:
            seconds, found = engine.profile(query)
    except BenchgateError as error:
        job.check_wanted()
        found = EngineProfile([], f"The engine gave no profile: it ended with {error.code}.")
    operators = [
        Operator(name=each.name, detail=each.detail, depth=each.depth, milliseconds=_ms(each.seconds), rows=each.rows)
        for each in found.operators
    ]
    return Profile(parameters=list(query.parameters), milliseconds=_ms(seconds), operators=operators, note=found.note)


def take_profile_pairs(
    job: Job, sides: Sequence[tuple[Worker, Mapping[str, Query]]], changed: Sequence[QueryFinding]
) -> dict[str, ProfilePair]:
    """`sides` are the baseline and the candidate: each one's engine, and its queries by their ids."""
    pairs = {}
    for each in changed:
        baseline, candidate = (take_profile(job, engine, queries[each.query]) for engine, queries in sides)
        pairs[each.query] = paired(baseline, candidate, each.candidate_ms - each.baseline_ms)
    return pairs


def _ms(seconds: float | None) -> float | None:
    return None if seconds is None else round(1000 * seconds, 4)
