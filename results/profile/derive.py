"""Make a profile's result, and verify it."""

from collections.abc import Iterator
from statistics import fmean

from ...contracts.errors import BenchgateError
from ...contracts.request import ProfileRequest
from ..benchmark.facts import Facts
from ..commands import command
from ..record import Result, hardware
from ..stored import Failure, Identity
from ..verdicts import Verdict, check, differences
from .operators import Profile
from .record import ProfileResult

GATES = ("verify_data", "verify_load", "profile")


def parameters_in(source: Result, query: str) -> tuple[str, ...] | None:
    """Those on which the run failed, or else those of the query's first timed execution."""
    failed = source.error.details if source.error else {}
    if failed.get("query") == query and "parameters" in failed:
        return tuple(failed["parameters"])
    timed = (each for each in source.samples if each.query == query and each.phase == "power")
    return next((tuple(each.parameters) for each in timed), None)


def profile_result(
    identity: Identity,
    request: ProfileRequest,
    source: Result,
    facts: Facts,
    profile: Profile | None,
    error: BenchgateError | None,
) -> ProfileResult:
    text = _taken(profile, source, request.query) if profile else f"None: it stopped with {error and error.code}."
    warnings = []
    if hardware(facts.system) != hardware(source.system):
        warnings.append(f"The run was made on other hardware: {hardware(source.system)}.")
    if profile and facts.platform.adapter != source.platform.adapter:
        warnings.append("The engine's adapter has been edited or upgraded since the run.")
    return ProfileResult(
        verdicts=[Verdict(name="profile", passed=bool(profile and profile.operators), text=text)],
        method_version=facts.method_version,
        status="rejected" if error else "trial",
        run=identity,
        command=command("show", {}, source.run.id, profile=request.query),
        warnings=warnings,
        error=Failure(**error.as_dict()) if error else None,
        request=request.model_dump(mode="json"),
        run_started=source.run.timestamp,
        benchmark=facts.benchmark,
        platform=facts.platform,
        system=facts.system,
        phases=facts.phases,
        summary=profile,
    ).signed()


def _taken(profile: Profile, source: Result, query: str) -> str:
    same = parameters_in(source, query) in (None, tuple(profile.parameters))
    text = f"{profile.finding}." if any(profile.by_operator().values()) else "There are no times for operators."
    text += f" Taken on demand, off the clock, with the data{', parameters' if same else ''} and build of run "
    text += f"{source.run.id}{'' if same else ', whose parameters could not be drawn again'}."
    if any(each.query not in source.benchmark.queries for each in source.samples):
        text += " No refresh was applied."
    timed = [each.seconds for each in source.samples if (each.query, each.phase) == (query, "power")]
    return text + (f" On the clock it took {1000 * fmean(timed):,.1f} ms on average." if timed else "")


def checks(result: ProfileResult) -> list[Verdict]:
    """Its figures are the engine's own, so only what it was taken on can be verified."""
    return [check("evidence", _problems(result), "It was taken on verified data, and claims no benchmark figure.")]


def _problems(result: ProfileResult) -> Iterator[str]:
    yield from differences("status", result.status, "trial")
    passed = [name for name, stage in result.phases.items() if stage.status == "passed"]
    yield from (f"it has not passed {gate}" for gate in GATES if gate not in passed)
