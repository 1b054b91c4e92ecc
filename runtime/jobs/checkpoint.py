"""What a benchmark run keeps so that it can be resumed. It is written between stages, never while the clock runs.

One folder, named after the first run, serves every run that resumes it. Its note is signed, and holds what must not
change, the evidence that may be used again, and the digest of the kept answers.
"""

import hashlib
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ...contracts.errors import BenchgateError, ClientError
from ...contracts.evidence import PlatformInfo, System, VerifiedData
from ...contracts.sample import Record
from ...results.benchmark.facts import Facts
from ...results.record import BenchmarkInfo
from ...results.record.resumption import RESUMABLE
from ...results.stored import Stage
from ...storage.caches import CHECKPOINTS, checkpointed_runs
from ...storage.files import is_locked, locked, sha256
from ...storage.signed_cache import Entry
from ..evidence import MeasuredChecked
from .kept_timings import write_timings

# The stages that need the engine under test. Once the last has passed, none of them runs again.
ENGINE_STAGES = (
    "check_system",
    "check_platform",
    "load",
    "verify_load",
    "check_rewrites",
    "qualify",
    "measure",
    "check_timings",
)
DAYS_KEPT = 30
FREE_SPACE = "Free some space, but not with `benchgate data clean`, which deletes what the run has kept."


class Sitting(Record):
    """The run in which the timed tests finished, with what it found out from the engine."""

    run: str
    seed: int
    sha256: str  # of the kept answers
    stages: dict[str, Stage]
    benchmark: BenchmarkInfo
    platform: PlatformInfo
    system: System
    deviations: list[str]


class Checkpoint:
    def __init__(self, first_run: str) -> None:
        self.first_run, self.folder = first_run, CHECKPOINTS.folder(first_run)
        self.note_file, self.answers_file = self.folder / CHECKPOINTS.note, self.folder / "answers.arrows"
        self.entry = Entry(self.note_file, {"first_run": first_run})
        self.databases, self.note = self.folder / "databases", self.entry.read() or {}

    @contextmanager
    def held(self) -> Iterator[None]:
        """Only one run at a time goes on from it."""
        CHECKPOINTS.claim(self.folder, 0o700)
        try:
            with locked(self.folder / "lock"):
                self.note = self.entry.read() or {}
                yield
        finally:
            if not self.note_file.exists():
                self.discard()

    def require_same(self, what: str, now: Mapping[str, Any]) -> None:
        """The first run to get here notes it, and any later one is refused if it finds something else."""
        if what not in self.note:
            self.add(**{what: now})
        self.check_same(what, now)

    def check_same(self, what: str, now: Mapping[str, Any]) -> None:
        if changes := list(_changes(self.note.get(what, now), now)):
            raise ClientError(
                "VALIDATION_RUN_OUTDATED",
                f"The {what} changed since run {self.first_run}: {'; '.join(changes[:3])}.",
                "A run is finished only as it began, or its result would describe two different things.",
                "Undo the change, or start a new run.",
            )

    def add(self, **entries: Any) -> None:
        CHECKPOINTS.claim(self.folder, 0o700)
        self.entry.write(note := self.note | entries)
        self.note = note

    def keep(self, stage: str, evidence: Record, facts: Facts) -> None:
        """After a stage has passed."""
        if stage == "check_platform":
            self.require_same("engine", facts.platform.model_dump(mode="json") | {"kit": facts.evidence(stage)["kit"]})
        elif stage == "verify_data":
            fingerprints = {name: table["fingerprint"] for name, table in facts.evidence(stage)["tables"].items()}
            self.require_same("workload", {"identity": facts.benchmark.identity, "fingerprint of": fingerprints})
            if isinstance(evidence, VerifiedData) and not facts.benchmark.outline().in_key_order:
                digests = {name: digest[:12] for name, digest in evidence.digests.items()}
                self.require_same("data", {"the digest of the keys and the rows' order of": digests})
        elif stage == "qualify" and not facts.platform.local_build:  # which can change without a sign
            passed = [query for query in facts.benchmark.queries if query not in getattr(evidence, "failures", ())]
            self.add(qualification={"queries": passed, "evidence": facts.evidence(stage)})
        elif isinstance(evidence, MeasuredChecked):
            self._keep_timings(evidence, facts)

    def timings(self, queries: tuple[str, ...]) -> Sitting | None:
        """With keep_going, timings are void once a query has been left out."""
        kept = self.note.get("timings")
        return Sitting(**kept) if kept and tuple(kept["benchmark"]["queries"]) == queries else None

    def qualification(self, queries: tuple[str, ...]) -> dict[str, Any] | None:
        """The evidence of the run in which these queries passed it."""
        kept = self.note.get("qualification")
        return kept["evidence"] | {"reused": True} if kept and tuple(kept["queries"]) == queries else None

    def answers(self) -> bytes:
        """The very bytes that are checked are used."""
        with suppress(OSError):
            if hashlib.sha256(content := self.answers_file.read_bytes()).hexdigest() == self.note["timings"]["sha256"]:
                return content
        raise not_resumable(
            f"The answers that run {self.note['timings']['run']} kept are missing or were changed: {self.answers_file}",
            "Its timings cannot be audited without them, and a finished test is never timed again.",
        )

    def discard(self) -> None:
        if self.note_file.exists():
            with suppress(OSError):
                CHECKPOINTS.mark(self.folder)  # or only the note would show whose the folder is
            self.note_file.unlink(missing_ok=True)  # first, since deleting a database takes a while
        CHECKPOINTS.remove(self.folder)

    def _keep_timings(self, checked: MeasuredChecked, facts: Facts) -> None:
        if not facts.request["keep_going"]:  # which may time the other queries again
            CHECKPOINTS.remove(self.databases)
        CHECKPOINTS.claim(self.folder, 0o700)
        write_timings(self.answers_file, checked.tests, checked.to_audit)
        sitting = Sitting(
            run=facts.run.id,
            seed=checked.seed,
            sha256=sha256(self.answers_file),
            stages={name: facts.phases[name] for name in ENGINE_STAGES if name in facts.phases},
            **{name: getattr(facts, name) for name in ("benchmark", "platform", "system", "deviations")},
        )
        self.add(timings=sitting.model_dump(mode="json"))


def _changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for name in dict.fromkeys([*then, *now]):
        old, new = then.get(name), now.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{name} {change}" for change in _changes(old, new))
        elif old != new:
            yield f"{name} was {old!s:.100} and is {new!s:.100}"


def not_resumable(message: str, cause: str, action: str = "Start a new run.") -> ClientError:
    return ClientError("VALIDATION_NOT_RESUMABLE", message, cause, action)


def with_resume_advice(error: BenchgateError, facts: Facts) -> BenchgateError:
    """A copy that says whether the run can be resumed. `details.resume` has the command, if there is one."""
    resumed, action, command = facts.resumed, error.action, None
    is_kept = Checkpoint(resumed.first if resumed else facts.run.id).note_file.exists()
    if resumable := is_kept and error.code in RESUMABLE:
        command = f"benchgate resume {facts.run.id}"
        mend = {"DISK_FULL": FREE_SPACE, "SECOND_ENGINE_FAILED": action}.get(error.code, "")
        action = f"{mend} The run can be resumed: {command}".strip()
    elif is_kept and resumed and not resumed.took_over:
        command = f"benchgate resume {resumed.earlier[-1].id}"
        action = f"{action} The earlier run can still be resumed: {command}"
    else:
        action = f"This run cannot be resumed. {action}"
    details = error.details | {"resumable": resumable, "resume": command}
    return BenchgateError.from_dict(error.as_dict() | {"action": action, "details": details})


def discard_old_checkpoints() -> None:
    for first_run in checkpointed_runs():
        with suppress(OSError):
            is_old = time.time() - CHECKPOINTS.folder(first_run).stat().st_mtime > DAYS_KEPT * 86_400
            if is_old and not is_locked(CHECKPOINTS.folder(first_run) / "lock"):
                Checkpoint(first_run).discard()
