"""Check a request against its benchmark and platform, and work out what it needs. Loads no heavy library."""

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ...contracts.design import Design
from ...contracts.errors import BenchgateError, PlatformError, invalid, unknown
from ...contracts.evidence import PlatformInfo, Storage, System, VerifiedData
from ...contracts.request import RunRequest
from ...contracts.sample import Record
from ...contracts.workload import Folder
from ...machine.hardware import this_system
from ...machine.installation import benchgate_build
from ...platforms.auditors import auditors_of
from ...platforms.engine import Engine
from ...reference.benchmark import Benchmark
from ...reference.outline import Change, Outline, Target, find_outline
from ...results.benchmark.derive import finished, rejected
from ...results.benchmark.facts import Facts
from ...results.benchmark.status import trial_reasons
from ...results.record import BenchmarkInfo, FailedQuery, Result, RunInfo, hardware
from ...results.stored import Failure
from ...storage.names import plugins
from ...storage.names.registered_platforms import Registration
from ..evidence import Loaded, Measured, PlatformChecked, Scored, SystemChecked
from ..jobs.checkpoint import Checkpoint, Sitting, discard_old_checkpoints, with_resume_advice
from ..jobs.evidence_log import EvidenceLog
from ..jobs.plan import JobPlan
from ..request_parsing import parse
from .auditors import (
    Auditor,
    audit_budget,
    check_independent,
    choose,
    find_auditor,
    installed_source_engine,
    is_source_engine,
    too_many_rows,
)
from .capacity import LocalEngine, Needs, check_fits, needs
from .platform_choices import (
    check_available,
    check_extras_installed,
    check_platform_choices,
    check_queries,
    default_settings,
    find_engine,
    refused_queries,
    with_registered_source,
)

LOCAL_BUILD = "The engine came from another Python environment, and may be a local build."
STAGES = {
    "generate": ("check_system", "check_platform", "generate", "verify_data"),
    "load": ("qualify_auditor", "load", "verify_load"),
    "power": ("check_rewrites", "qualify", "measure", "check_timings", "audit", "score"),
}


@dataclass(frozen=True)
class Plan(JobPlan):
    flow = "benchmark"
    request: RunRequest
    outline: Outline
    engine: type[Engine]
    phases: tuple[str, ...]
    queries: tuple[str, ...]
    streams: int
    registration: Registration | None = None  # read once, so that a run is of one registration throughout
    failed: tuple[FailedQuery, ...] = ()  # with keep_going, those that have been taken out of `queries`
    earlier_seed: int | None = None  # a resumed run draws the same parameters as the run before it
    auditor: Auditor | None = None  # if the request names one
    own_python: str | None = None

    @property
    def settings(self) -> dict[str, str]:
        """The request's, over those of a registered platform."""
        return (self.registration.settings if self.registration else {}) | self.request.settings

    @property
    def storage(self) -> Storage:
        """As far as it is known before the load."""
        format, on_objects = self.request.storage, bool(self.request.data)
        return Storage(format=format, read_only=not self.engine.can_refresh(format, on_objects=on_objects))

    @property
    def refreshes(self) -> bool:
        return self.outline.refreshes and "power" in self.phases and not self.storage.read_only

    @property
    def qualifies_apart(self) -> bool:
        """On a database of scale 1, which the reference answers are for, and not on the one that is timed."""
        return self.scale > 1 and self.benchmark.has_reference_answers

    @property
    def python(self) -> str | None:
        """The other Python that hosts the engine, if one is named."""
        return self.own_python or (self.registration and self.registration.python)

    @property
    def is_local_build(self) -> bool:
        return bool(self.python or (self.registration and self.registration.is_local_build))

    @property
    def timed_earlier(self) -> Sitting | None:
        """For a resumed run that has only the audit left."""
        return None

    @property
    def scale(self) -> float:
        return self.request.scale_factor

    @property
    def time_limit(self) -> float:
        return self.request.timeout or self.outline.time_limit * max(1, self.scale / 10)

    @property
    def stages(self) -> list[str]:
        stages = (stage for phase in self.phases for stage in STAGES.get(phase, ()))
        needed = {"qualify_auditor": self.auditor, "check_rewrites": self.rewritten}
        return [*(stage for stage in stages if needed.get(stage, True)), "report"]

    @property
    def rewritten(self) -> list[str]:
        """The queries in whose place a variant's rewrite or a replacement file runs."""
        return self.outline.rewritten(self.engine, self.queries)

    @property
    def steps(self) -> int:
        return len(self.stages)

    @property
    def work(self) -> str:
        return f"{self.outline.name}-sf{self.scale:g}" if self.outline.scaled else self.outline.name

    @property
    def name(self) -> str:
        return f"{self.work}-{self.request.platform}"

    @property
    def platforms(self) -> list[str]:
        return [self.request.platform]

    @property
    def trial_reasons(self) -> list[str]:
        return trial_reasons(self.outline, self.scale, self.phases, self.queries, self.request.iterations)

    def auditors(self, rows: float, underlying: str | None = None) -> tuple[Auditor, ...]:
        """For data whose largest table has `rows`. `underlying` is what the running engine says that it is."""
        names = [name for name in auditors_of(self.engine) if name != underlying]
        return choose(self.auditor, names, rows, audit_budget(self.request, self.settings))

    def built_in_auditors(self, engine: type[Engine], rows: float) -> tuple[Auditor, ...]:
        """Those that are independent of `engine`. The one under test comes last."""
        names = sorted(auditors_of(engine), key=lambda name: name not in auditors_of(self.engine))
        return choose(None, names, rows, audit_budget(self.request, self.settings))

    @property
    def needs(self) -> Needs:
        return self._needs_at(self.scale)

    def _needs_at(self, scale: float) -> Needs:
        """Of a user's server we know neither disk nor memory."""
        request, engine, auditor = self.request, None, None
        if "load" in self.phases and not request.connection:
            clients = max(1, self.streams, *request.concurrency)
            engine = LocalEngine(self.engine, self.settings, request.storage != "native", clients, bool(request.data))
        first = next(iter(self.auditors(self.outline.largest_table_rows * scale)), None)
        if self.outline.dialect and not (self.auditor or is_source_engine(self.engine, None, self.outline)):
            with suppress(PlatformError):
                first = installed_source_engine(self.outline)
        if first and not first.connection and ("power" in self.phases or self.auditor):
            auditor = LocalEngine(first.engine, first.settings, on_objects=bool(request.data))
        return needs(self.outline, scale, engine, auditor, data_is_here=not request.data)

    def check_fits(self, system: System) -> None:
        check_fits(self.outline, self.scale, system, self._needs_at)
        if "power" in self.phases and not self.auditors(rows := self.outline.largest_table_rows * self.scale):
            raise too_many_rows(rows)

    @cached_property
    def benchmark(self) -> Benchmark:
        return self.outline.load()

    @cached_property
    def design(self) -> Design:
        return self.outline.design_on(self._target)

    @property
    def _target(self) -> Target:
        return Target(self.engine, self.request.platform, self.request.storage, self.outline.design_layers)

    def of_side(self, side: str) -> "Plan":
        return self

    def hosted_by(self, pythons: Mapping[str, str | None]) -> Self:
        return replace(self, own_python=pythons.get("") or self.own_python)

    def with_seed(self, seed: int | None) -> "Plan":
        return replace(self, request=self.request.model_copy(update={"seed": seed}))

    def without(self, errors: Mapping[str, BenchgateError], stage: str) -> "Plan":
        """`stage` is where these queries failed."""
        failed = [FailedQuery(query=query, stage=stage, error=Failure(**errors[query].as_dict())) for query in errors]
        in_order = sorted([*self.failed, *failed], key=lambda each: self.outline.queries.index(each.query))
        return replace(
            self, queries=tuple(query for query in self.queries if query not in errors), failed=tuple(in_order)
        )

    def kit_source(self) -> str | None:
        kit = self.outline.load_kit() if "power" in self.phases else None
        return kit.source() if kit else None

    def check_runnable(self) -> None:
        if self.python and self.request.platform_version:
            raise invalid("python", "Both a version and another Python are named.", "Choose one of them.")
        check_available(self.request, self.engine, self.registration, self.own_python)
        check_extras_installed(self.request)
        if self.auditor:
            self.auditor.check_runnable()
        self.kit_source()
        self.outline.check_design(self._target)
        self.check_fits(this_system())

    def installation(self) -> dict[str, Any]:
        """What must be the same when the run is resumed, and is known before any stage."""
        return {
            "benchgate": benchgate_build(),
            "the machine": f"{socket.gethostname()} ({hardware(this_system())})",
            "the platform's registration": self.registration and self.registration.digest,
            "the variant": self.outline.variant and self.outline.variant.digest,
            "the list of queries": sorted([*self.queries, *(each.query for each in self.failed)]),
        }

    @contextmanager
    def checkpoint(self, run_id: str) -> Iterator[Checkpoint]:
        discard_old_checkpoints()
        workload, checkpoint = self.request.benchmark, Checkpoint(run_id)
        with checkpoint.held():
            folder = os.path.abspath(workload.__fspath__()) if isinstance(workload, Folder) else None  # noqa: PTH100
            checkpoint.add(installation=self.installation(), workload_folder=folder)
            yield checkpoint

    def keep(self, checkpoint: Checkpoint, stage: str, evidence: Record, log: EvidenceLog) -> None:
        checkpoint.keep(stage, evidence, self.facts(log))

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> Result:
        if error:
            return rejected(facts := self.facts(log), with_resume_advice(error, facts))
        facts = replace(self.facts(log), samples=[sample for scored in log.all(Scored) for sample in scored.timed])
        return finished(facts, facts.benchmark.outline().load() if facts.benchmark.workload else self.benchmark)

    def facts(self, log: EvidenceLog, side: str = "") -> Facts:
        request, outline, python = self.request, self.outline, self.own_python
        system, platform = log.last(SystemChecked, side), log.last(PlatformChecked, side)
        loaded, measured = log.last(Loaded, side), log.last(Measured, side)
        seed = request.seed or (loaded.clock_seed if loaded and "measure" in log.stages[side] else self.earlier_seed)
        started = loaded or platform
        named = PlatformInfo(name=request.platform, storage=self.storage, variant=outline.variant)
        passes = request.model_dump(include={"iterations", "warmup"})
        return Facts(
            run=RunInfo(**dict(log.identity), **passes, streams=self.streams, seed=seed, python=python),
            request=request.model_dump(mode="json"),
            benchmark=BenchmarkInfo(
                name=outline.name,
                title=outline.title,
                scale_factor=self.scale,
                phases=list(self.phases),
                queries=list(self.queries),
                workload=outline.record(log.last(VerifiedData, side)),
            ),
            platform=started.platform if started else named,
            system=system.system if system else log.system,
            phases=dict(log.stages[side]),
            failed_queries=list(self.failed),
            deviations=measured.deviations if measured else [],
            warnings=[LOCAL_BUILD] if self.python and "check_platform" in log.stages[side] else [],
        )


def make_plan(given: RunRequest | dict[str, Any], files: Change | None = None, outline: Outline | None = None) -> Plan:
    """`files` are those of a change that a try names by their paths. `outline` spares reading a workload again."""
    request = parse(RunRequest, given)
    outline, engine = outline or find_outline(request.benchmark), find_engine(request.platform)
    if change := replace(files or Change(), variant=request.variant):
        outline = outline.with_change(change, Target(engine, request.platform, request.storage))
    if outline.variant:
        request = parse(RunRequest, dict(request) | {"settings": request.settings | outline.variant.settings})
    outline.check_scale(request.scale_factor)
    if request.dask and not outline.has_generator:
        message = f"Dask generates a benchmark's data, and the data of {outline.name} is files on this machine."
        raise invalid("dask", message, "Leave --dask out.")
    if registration := plugins.registration(request.platform):
        request = with_registered_source(request, registration)
    check_platform_choices(request, engine)
    decided = registration.settings if registration else {}
    defaults = {n: value for n, value in default_settings(request, outline, engine).items() if n not in decided}
    request = request.model_copy(update={"settings": {**defaults, **request.settings}})
    phases = _phases(request, outline)
    for name in ("cold", "concurrency", "price_per_hour"):
        if getattr(request, name) and "power" not in phases:
            raise invalid(name, f"{name} needs the power phase, which this run does not have.", "Add the phase power.")
    streams = 0
    if "throughput" in phases:
        streams = outline.check_streams(request.scale_factor, request.streams, request.iterations)
    elif request.streams:
        message = "Streams belong to the throughput phase, which this run does not have."
        raise invalid("streams", message, "Leave streams out.")
    plan = Plan(
        request, outline, engine, phases, outline.chosen_queries(request.queries, request.skip), streams, registration
    )
    if request.auditor:
        auditor = find_auditor(request.auditor, outline, plan.queries)
        check_independent(auditor, request.platform, engine)
        plan = replace(plan, auditor=auditor, request=request.model_copy(update={"auditor": auditor.name}))
    if "power" not in phases:
        return plan
    if request.keep_going and len(refused := refused_queries(request, outline, engine, plan.queries)) < len(
        plan.queries
    ):
        return plan.without(refused, "plan")
    check_queries(request, outline, engine, plan.queries)
    return plan


def _phases(request: RunRequest, outline: Outline) -> tuple[str, ...]:
    for phase in request.phases:
        if phase not in outline.phases:
            raise unknown("phase", phase, outline.phases)
    return outline.phases[: 1 + max(map(outline.phases.index, request.phases or outline.phases))]
