"""The plan of a profile: load a stored run's data into its engine again, and run one query under the profiler."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...contracts.errors import BenchgateError, ClientError, invalid
from ...contracts.evidence import PlatformInfo, VerifiedData
from ...contracts.request import ProfileRequest
from ...contracts.workload import Folder, Query
from ...results import store
from ...results.benchmark.facts import facts_of
from ...results.benchmark.verify_benchmark import planned_passes
from ...results.profile.derive import parameters_in, profile_result
from ...results.profile.record import ProfileResult
from ...results.record import Result
from ...results.signing import own_key
from ...storage.names.root import is_under_root
from ...storage.names.workload_names import WORKLOADS
from ..evidence import Profiled
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .benchmark import make_plan
from .of_runs import PlanOfRuns

REPEATED = (
    "benchmark",
    "platform",
    "platform_version",
    "connection",
    "data",
    "storage",
    "variant",
    "settings",
    "scale_factor",
    "timeout",
)
MOST_DRAWS = 2000


@dataclass(frozen=True)
class ProfilePlan(PlanOfRuns):
    flow = "profile"
    request: ProfileRequest
    source: Result

    @property
    def name(self) -> str:
        return f"{super().name}-{self.request.query}"

    @property
    def trial_reasons(self) -> list[str]:
        return ["A profile is taken off the clock, and is no benchmark figure."]

    def check_same_build(self, platform: PlatformInfo) -> None:
        then, now = (_build(each) for each in (self.source.platform, platform))
        if then != now:
            raise _changed(self.source, f"had the build {then}, and the engine now is {now}")
        if self.source.method_version >= 3 and self.source.platform.design_digest != platform.design_digest:
            raise _changed(self.source, "had another design than the workload has now")
        if platform.variant != self.source.platform.variant:
            raise _changed(self.source, "had another form of the variant than the workload has now")

    def check_same_data(self, data: VerifiedData) -> None:
        if (now := self.run.outline.record(data)) and now.identity != self.source.benchmark.identity:
            raise _changed(self.source, "had other data, queries or parameters than the workload has now")

    def query(self) -> Query:
        """With the run's own parameters, if they can be drawn again."""
        benchmark, source, name = self.run.benchmark, self.source, self.request.query
        qualifying = benchmark.query(name, self.run.scale, None)
        if not source.run.seed or (wanted := parameters_in(source, name)) in (None, qualifying.parameters):
            return qualifying
        passes = planned_passes(facts_of(source), benchmark)
        drawn = (each for own in passes for each in own.operations if isinstance(each, Query) and each.id == name)
        others = benchmark.other_queries(name, source.benchmark.scale_factor, source.run.seed)
        found = next((each for each in chain(drawn, islice(others, MOST_DRAWS)) if each.parameters == wanted), None)
        return found or qualifying

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> ProfileResult:
        profile = profiled.profile if not error and (profiled := log.last(Profiled)) else None
        return profile_result(log.identity, self.request, self.source, self.run.facts(log), profile, error)


def plan_profile(given: Any, *, local: bool = False) -> ProfilePlan:
    """Only a `local` caller may profile a run that named a folder or a Python."""
    request = parse(ProfileRequest, given)
    source = _source(request.run_id)
    query = source.benchmark.outline().query_id(request.query)
    if query not in source.benchmark.queries:
        action = f"Choose from: {', '.join(source.benchmark.queries)}."
        raise invalid("query", f"{query} was not one of the queries of run {source.run.id}.", action)
    again = {name: value for name, value in source.request.items() if name in REPEATED}
    if source.error and source.error.details.get("gate") == "qualify" and source.benchmark.scale_factor > 1:
        again["scale_factor"] = 1  # of the database on which it failed
    in_folder = bool(source.benchmark.workload) and not WORKLOADS.known(again["benchmark"])
    if not local and (source.run.python or (in_folder and not is_under_root(again["benchmark"]))):
        message = f"Run {source.run.id} named a folder or a Python, which only the command line may do."
        raise invalid("run", message, f"On that machine, run: benchgate show {source.run.id} --profile {query}")
    if in_folder and local:
        again["benchmark"] = Folder(again["benchmark"])
        if not Path(again["benchmark"]).is_dir():
            message = f"Run {source.run.id} read the folder {again['benchmark']}, which is not here."
            raise invalid("run", message, "Run this command in the folder where that run was started.")
    again |= {"phases": ["load"], "queries": [query]}
    run = make_plan(again).hosted_by({"": source.run.python})
    return ProfilePlan(ProfileRequest(run_id=source.run.id, query=query), (run,), source)


def _source(run_id: str) -> Result:
    source = store.read(store.find(run_id))
    if not isinstance(source, Result):
        action = "Name one platform's run from `benchgate list runs`."
        raise invalid("run", f"No profile can be taken for a run of the kind {source.kind}.", action)
    if source.public_key != own_key():
        message = f"Run {source.run.id} was not made by this installation, so its build and data are not here."
        raise invalid("run", message, f"Make the run here, and profile that: {source.command or 'benchgate run'}")
    if not source.evidence("verify_load"):
        message = f"Run {source.run.id} ended before it had a verified database."
        raise invalid("run", message, "Name a run that ran its queries.")
    return source


def _build(platform: PlatformInfo) -> str:
    own = platform.registered
    registered = [f"(registration {own.digest})", *(digest[:12] for digest in own.jars.values())] if own else []
    return " ".join(filter(None, (platform.version, platform.build, platform.commit, *registered)))


def _changed(source: Result, how: str) -> ClientError:
    return ClientError(
        "VALIDATION_RUN_OUTDATED",
        f"Run {source.run.id} {how}.",
        "A profile explains a run only if it is taken with that run's build and data.",
        f"Make the run again, and profile that: {source.command}",
    )
