"""Decide whether a run can be resumed, and plan the run that finishes it. That run goes through the same flow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any

from ...contracts.evidence import System
from ...contracts.request import ResumeRequest
from ...contracts.workload import Folder
from ...results import store
from ...results.benchmark.facts import Facts
from ...results.record import Result
from ...results.record.resumption import RESUMABLE, EarlierRun, Resumption, Reused
from ...results.signing import own_key
from ...results.stored import Stored, failed_stage
from ...storage.caches import work_folder
from ...storage.files import is_locked, size_on_disk
from ...storage.home import folder
from ...storage.names.root import is_under_root
from ..evidence import KeptTimings
from ..jobs.checkpoint import DAYS_KEPT, Checkpoint, Sitting, not_resumable
from ..jobs.evidence_log import EvidenceLog
from ..jobs.journal import journals, store_killed_runs, unreported
from ..request_parsing import parse
from .benchmark import LOCAL_BUILD, Plan, make_plan

NO_SECOND_CHANCE = (
    f"Only {', '.join(RESUMABLE[:-1])} and {RESUMABLE[-1]} can be resumed, so that nobody retries until a wrong "
    "engine passes or a slow iteration is gone."
)


@dataclass(frozen=True, kw_only=True)
class ResumedPlan(Plan):
    flow = "resume"
    source: Result  # the run that is resumed
    kept: Checkpoint

    @property
    def flow_request(self) -> ResumeRequest:
        return ResumeRequest(run_id=self.source.run.id)

    @property
    def earlier(self) -> list[EarlierRun]:
        return [*_earlier_runs(self.source), _summary(self.source)]

    @property
    def timed_earlier(self) -> Sitting | None:
        return self.kept.timings(self.queries)

    def check_runnable(self) -> None:
        if not self.timed_earlier:  # an audit needs neither the engine nor room for it
            super().check_runnable()

    def check_fits(self, system: System) -> None:
        """A killed run leaves its scratch folder, which is deleted when the next one takes the machine."""
        left = 0 if is_locked(folder() / "machine.lock") else size_on_disk(work_folder())
        super().check_fits(system.model_copy(update={"free_disk_bytes": system.free_disk_bytes + left}))

    def check_answers(self) -> None:
        source, kept = self.source, self.kept
        if self.timed_earlier:
            kept.answers()
        elif timed := next((each for each in self.earlier if each.timed_queries == len(self.queries)), None):
            message = f"Run {timed.id} finished its timed tests, and {kept.note_file} is from before that."
            raise not_resumable(message, "A finished test is never timed again.", _run_again(source))

    @contextmanager
    def checkpoint(self, run_id: str) -> Iterator[Checkpoint]:
        with self.kept.held():
            _check_not_resumed(self.source, ())  # again, now that no other run can take it
            _check_kept(self.source, self.kept)
            yield self.kept

    def facts(self, log: EvidenceLog, side: str = "") -> Facts:
        facts, sitting = super().facts(log, side), self.timed_earlier
        timed_in = sitting.run if sitting and sitting.run != facts.run.id else None
        if sitting and timed_in and facts.benchmark.identity in (None, sitting.benchmark.identity):
            facts.benchmark = sitting.benchmark  # with the parameters of then, unless the checkpoint must see a change
        if sitting and log.last(KeptTimings):
            stages = sitting.stages | facts.phases
            facts.phases = {name: stages[name] for name in self.stages if name in stages}
            facts.platform, facts.system, facts.deviations = sitting.platform, sitting.system, sitting.deviations
            facts.warnings = [LOCAL_BUILD] * bool(self.python)
        used: dict[Reused, object] = {
            "data": facts.evidence("generate").get("cached"),
            "database": facts.evidence("load").get("reused") and not timed_in,
            "qualification": facts.evidence("qualify").get("reused") or (timed_in and facts.evidence("qualify")),
            "timings": timed_in and facts.evidence("check_timings"),
        }
        resumed = Resumption(
            first=self.kept.first_run,
            earlier=self.earlier,
            took_over="load" in facts.phases or len(self.failed) > len(self.source.failed_queries),
            reused=[what for what, was in used.items() if was],
            timed_in=timed_in,
        )
        return replace(facts, resumed=resumed, warnings=[str(resumed), *facts.warnings])


def plan_resume(given: Any, *, local: bool = False) -> ResumedPlan:
    """Only a `local` caller may resume a run that named a folder or a Python."""
    source = _source(parse(ResumeRequest, given).run_id)
    kept = Checkpoint(_first(source))
    others = (each for each in journals() if not store.find_file(each.folder.name))
    _check_not_resumed(source, [each.so_far() for each in others])
    _check_kept(source, kept)
    workload = kept.note.get("workload_folder")
    if not local and (source.run.python or (workload and not is_under_root(workload))):
        raise not_resumable(
            f"Run {source.run.id} named a folder or a Python, which only the command line may do.",
            "A request carries names only.",
            f"On that machine, run: benchgate resume {source.run.id}",
        )
    fresh = make_plan(source.request | ({"benchmark": Folder(workload)} if workload else {}))
    kept.check_same("installation", fresh.installation())
    plan = ResumedPlan(**{field.name: getattr(fresh, field.name) for field in fields(fresh)}, source=source, kept=kept)
    plan = replace(
        plan, queries=tuple(source.benchmark.queries), failed=tuple(source.failed_queries), earlier_seed=source.run.seed
    ).hosted_by({"": source.run.python})
    plan.check_answers()
    return plan


def plan_retry(make: Callable[[Any], Plan], flow_run_id: str, given: Any) -> Plan:
    """Prefect's Retry resumes the flow run's last attempt, unless that only found something wrong with the setup."""
    store_killed_runs()
    attempts = [each for each in store.mentioning(flow_run_id) if each.run.flow_run_id == flow_run_id]
    for marker in unreported():  # reporting the kill now would mark this attempt as crashed
        if marker.name in [each.run.id for each in attempts]:
            marker.unlink(missing_ok=True)
    last = next((each for each in attempts if isinstance(each, Result) and not _failed_in_setup(each)), None)
    return plan_resume({"run_id": last.run.id}) if last else make(given)


def _failed_in_setup(run: Result) -> bool:
    """Before the engine had any data, or before any timing if the request or the machine was at fault."""
    if not run.error or run.error.code in RESUMABLE:
        return False
    return ("measure" if run.error.category in ("CLIENT", "PLATFORM") else "load") not in run.phases


def _source(run_id: str) -> Result:
    store_killed_runs()
    wanted = store.find_id(run_id, among=[each.folder.name for each in journals() if each.so_far()])
    if not (file := store.find_file(wanted)):
        cause = "Its process is alive."
        raise not_resumable(f"Run {wanted} is still under way.", cause, "Wait for it to end, or cancel it.")
    if not isinstance(source := store.read(file), Result):
        cause = "Only a run of one platform keeps its work: engines that take turns must do so in one sitting."
        own_runs = "The run of each platform can be resumed alone: see `benchgate list runs`. "
        action = own_runs * (source.kind == "comparison") + _run_again(source)
        raise not_resumable(f"Run {wanted} is of the kind {source.kind}, which cannot be resumed.", cause, action)
    if not source.error:
        cause = "Only a run that was cut short can be resumed."
        raise not_resumable(f"Run {wanted} has finished.", cause, f"See its result: benchgate show {wanted}")
    if source.error.code not in RESUMABLE:
        instead = source.error.details.get("resume")
        action = f"Resume the run before it: {instead}" if instead else _run_again(source)
        raise not_resumable(f"Run {wanted} was rejected with {source.error.code}.", NO_SECOND_CHANCE, action)
    if source.public_key != own_key():
        cause = "What a run keeps stays in the home where it ran, and is not exported."
        action = f"Resume it where it ran. {_run_again(source)}"
        raise not_resumable(f"Run {wanted} was not made by this installation.", cause, action)
    return source


def _check_kept(source: Result, kept: Checkpoint) -> None:
    if "installation" in kept.note:
        return
    if "resumable" not in (source.error.details if source.error else ()):
        problem, cause = "was made by an earlier release", "That release kept nothing of a run that was cut short."
    elif kept.note_file.exists():
        problem, cause = f"has a checkpoint that is not as it signed it: {kept.note_file}", "It was edited or swapped."
    else:
        problem = "has no checkpoint"
        cause = f"It had not begun, or `benchgate data clean` deleted it, or it was over {DAYS_KEPT} days old."
    raise not_resumable(f"Run {source.run.id} {problem}.", cause, _run_again(source))


def _check_not_resumed(source: Result, under_way: Sequence[Stored | None]) -> None:
    """By the results, so that putting back a copy of the checkpoint does not help."""
    first, own_line = _first(source), {source.run.id, *(each.id for each in _earlier_runs(source))}
    for later in (*under_way, *store.mentioning(first)):
        if not (isinstance(later, Result) and later.resumed and later.resumed.first == first):
            continue
        if later.run.id in own_line or not (later.resumed.took_over or not later.error or later in under_way):
            continue
        if later in under_way:
            outcome, action = "is still under way", "Wait for it to end."
        elif later.error and later.error.code in RESUMABLE:
            outcome, action = "was cut short too", f"Resume that one: benchgate resume {later.run.id}"
        else:
            outcome = f"was rejected with {later.error.code}" if later.error else "has finished"
            action = f"See its result: benchgate show {later.run.id}"
        message = f"Run {source.run.id} has already been resumed as run {later.run.id}, which {outcome}."
        raise not_resumable(message, "A run has one outcome, so that nobody can choose among several.", action)


def _first(run: Result) -> str:
    return run.resumed.first if run.resumed else run.run.id


def _earlier_runs(run: Result) -> list[EarlierRun]:
    return run.resumed.earlier if run.resumed else []


def _summary(run: Result) -> EarlierRun:
    stage = failed_stage(run.phases)
    timed = len(run.benchmark.queries) if run.evidence("check_timings") else 0
    return EarlierRun(id=run.run.id, code=run.error.code if run.error else "", stage=stage, timed_queries=timed)


def _run_again(run: Stored) -> str:
    return f"To start a new run: {run.command}" if run.command else "Start a new run."
