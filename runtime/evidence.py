"""What each stage hands to the next. The result records every field that is not excluded.

The engine's `Database` travels in the evidence, so a stage can only time the engine that passed the gates before it.
"""

from typing import Annotated, TypeVar

from pydantic import Field, InstanceOf

from ..contracts.answer_check import Attempt, Case
from ..contracts.design import Built
from ..contracts.errors import BenchgateError
from ..contracts.evidence import Audit, PlatformInfo, Qualification, System, VerifiedData
from ..contracts.sample import Record, Sample
from ..contracts.workload import Query
from ..gates.audit import TimedTest
from ..gates.timings import Rerun
from ..gates.timings.deferred_work import CheckAfterRefresh
from ..results.profile.operators import Profile, ProfilePair
from ..results.regression.decision import Pair
from ..results.rounds.record import Ending, Turn
from ..results.stored import Failure
from .database import Database

Value = TypeVar("Value")
Excluded = Annotated[Value, Field(exclude=True)]


class SystemChecked(Record):
    disk_needed_bytes: int
    memory_needed_bytes: int
    system: Excluded[System]


class PlatformChecked(Record):
    second_engine: str
    kit: str | None = Field(description="Where the query templates came from, if the benchmark needs a kit.")
    platform: Excluded[PlatformInfo]
    database: Excluded[InstanceOf[Database]]


class AuditorQualified(Qualification):
    auditor: PlatformInfo
    refreshes: int = Field(description="Those after which its tables were compared with another engine's.")
    cache_key: Excluded[str]  # changes with all that decides its answers


class Tested(Record):
    """Which engine is under test, on which data, and who may check it: all that an audit needs to know of it."""

    platform: Excluded[PlatformInfo]
    data: Excluded[VerifiedData]
    auditor: Excluded[AuditorQualified | None]


class Loaded(Tested):
    seconds: float = Field(description="For a reused database, the time of its original load.")
    reused: bool
    storage_bytes: int | None = None
    design: list[Built] = Field(default=[], description="Each statement of `platform.design`, with its cost.")
    design_seconds: float | None = Field(default=None, description="The part of `seconds` for indexes and statistics.")
    design_bytes: int | None = Field(default=None, description="The part of `storage_bytes` for them.")
    in_memory: bool = False
    clock_seed: int = Field(description="The time at which the load ended, as mmddhhmmss.")
    file_digests: Excluded[dict[str, str] | None] = None  # of a cached database, if they are those that its load left
    database: Excluded[InstanceOf[Database]]


class VerifiedLoad(Record):
    tables: int
    rows: int
    aggregates: int
    rows_read_back: int = Field(description="Those that were compared with the files value by value.")
    reused: bool = Field(default=False, description="An earlier run made this check, on files with the same digests.")
    load: Excluded[Loaded]


class RewriteTried(Record):
    source: str = Field(description="The file whose text runs in place of the query's.")
    databases: int = Field(description="The generated databases on which both texts gave the same answer.")
    not_empty: int = Field(description="Those on which that answer was not the one that empty tables give.")
    engine: str
    reused: bool = Field(default=False, description="An earlier run made this check, with the same inputs.")


class RewritesChecked(Record):
    queries: dict[str, RewriteTried]
    failures: Excluded[dict[str, InstanceOf[BenchgateError]]] = {}  # with keep_going, those whose answer changed


class Qualified(Qualification):
    failures: Excluded[dict[str, InstanceOf[BenchgateError]]] = {}  # with keep_going, the queries that did not qualify
    load: Excluded[Loaded]


class QueriesChecked(Record):
    vouched_by: str
    executions: int
    restarts: int = Field(description="Of the engine, after a crash, a hang, or an error that left it unusable.")
    attempts: Excluded[list[Attempt]]
    failing: Excluded[list[tuple[Attempt, InstanceOf[Query]]]]  # one attempt of each query that the engine fails
    load: Excluded[Loaded]


class Reproduced(Record):
    written: int
    cases: Excluded[list[Case]]


class Timings(Record):
    """What the audit takes. No timing enters a result before the audit has passed."""

    tests: Excluded[list[InstanceOf[TimedTest]]]
    to_audit: Excluded[list[InstanceOf[Rerun]]]  # the timing gate's answers
    seed: Excluded[int]
    sides: Excluded[dict[str, Tested]]


class KeptTimings(Timings):
    """Those of an earlier run, in which they passed the timing gate."""


class Measured(Record):
    seed: int
    streams: int
    executions: int
    other_load: float = Field(description="Share of the machine's processor time that others used, in the worst test.")
    peak_memory_bytes: int | None = None
    cpu_seconds: float | None = None
    spill_bytes: int | None = None
    not_cold: str | None = Field(default=None, description="Why the cold test that was asked for could not be made.")
    tests: Excluded[list[InstanceOf[TimedTest]]]
    deviations: Excluded[list[str]]
    refresh_checks: Excluded[list[CheckAfterRefresh]]
    load: Excluded[Loaded]


class TimingsChecked(Record):
    rerun: list[str] = Field(description="The queries that ran again in a fresh form, and showed no sign of a cache.")
    refused: list[str] = Field(description="Those of which the engine ran no fresh form.")
    unreached: list[str] = Field(default=[], description="Those whose subqueries no fresh form reached.")
    seconds: float
    to_audit: Excluded[list[InstanceOf[Rerun]]]


class MeasuredChecked(TimingsChecked, Timings):
    """A run's timings, once they have passed the timing gate."""


class BuildsChecked(Record):
    builds: dict[str, str] = Field(description="Each side's version and build.")


class CloseRuns(Record):
    pairs: list[tuple[str, str]] = Field(description="The platforms that their stored runs cannot separate.")
    platforms: list[str]
    queries: Excluded[list[str]]  # those that are confirmed on every platform
    weights: Excluded[dict[str, float]]
    obstacle: str | None = Field(description="Why they cannot take turns.")


class Rounds(Record):
    pairs: int
    restarted: list[str] = Field(description="The sides whose engine got a new process for every round.")
    turns: Excluded[list[Turn]]  # those of the earlier rounds too
    tests: Excluded[list[InstanceOf[TimedTest]]]
    other_load: Excluded[float]


class Screened(Rounds):
    seconds: float
    seed: Excluded[int]
    loads: Excluded[dict[str, Loaded]]  # by side


class ScreenedChecked(TimingsChecked):
    screened: Excluded[Screened]


class FurtherTimings(Rounds, Timings):
    budget_seconds: float
    ended: Ending


class Confirmed(FurtherTimings):
    suspects: list[str]
    index_use: dict[str, list[str]]  # each index that only the candidate has, and the queries whose plans name it
    deviations: Excluded[dict[str, list[str]]]  # by side
    all_pairs: Excluded[list[Pair]]
    plans: Excluded[dict[str, dict[str, str]]]
    profiles: Excluded[dict[str, ProfilePair]]


class RoundsStopped(Record):
    """A comparison's further rounds failed, so none of their timings counts."""

    error: Failure


class Audited(Audit):
    timings: Excluded[Timings]


class Profiled(Record):
    operators: int
    profile: Excluded[Profile]


class Scored(Record):
    samples: int
    timed: Excluded[list[Sample]]
