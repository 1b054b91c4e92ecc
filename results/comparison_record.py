"""The result of a comparison flow. Each platform's own run is stored beside it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import exp, log
from statistics import fmean
from typing import Any, Literal

from pydantic import Field

from ..contracts.evidence import PlatformInfo, System, Weight
from ..contracts.sample import Record
from .record import BenchmarkInfo
from .record.figures import Cold, ConcurrencyLevel, Cost, Resources
from .rounds.record import Turn
from .stored import Failure, Rows, SideBySide, Stage, Stored
from .unconfirmed import Unconfirmed

PairVerdict = Literal["slower", "faster", "tied", "open"]


class Ratio(Record):
    """A ratio of times: above 1 is slower. It has no interval if either run has a single iteration."""

    ratio: float
    low: float | None
    high: float | None

    @property
    def range(self) -> tuple[float, float | None, float | None]:
        return self.ratio, self.low, self.high


class RunDetails(Record):
    """Copied from the run's own result, which `verify` derives again."""

    platform: PlatformInfo
    chosen_settings: dict[str, str]
    system: System
    on_server: bool = Field(description="If so, `system` is the client's machine.")
    protocol: str
    trial_reasons: list[str]
    resources: Resources
    in_memory: bool
    cold: Cold | None
    concurrency: list[ConcurrencyLevel]
    cost: Cost | None


class Entry(Record):
    name: str
    run_id: str
    status: str
    metric: str | None = Field(description="The headline metric, if the runs' protocols make it comparable.")
    milliseconds: dict[str, list[float]] = Field(description="Each query's time in each power test.")
    query_time: Literal["mean", "geometric mean"] = Field(
        default="geometric mean", description="Of those. From method version 2 the mean, as in a run's own summary."
    )
    details: RunDetails | None = Field(default=None, description="Null in method version 1.")
    confirmed: bool = Field(default=True, description="If false for any entry, there are no ranks and no ratios.")
    deviations: list[str] = Field(default=[], description="Those of its run, with each replacement file.")
    weights: dict[str, Weight] = Field(
        default={}, description="If the runs share any, ranks and ratios are of the mix."
    )


def log_times(entry: Entry) -> dict[str, list[float]]:
    """Each query's, centred on the logarithm of its time, so that every ratio is the quotient of two such times."""
    logs = {query: list(map(log, ms)) for query, ms in entry.milliseconds.items()}
    if entry.query_time == "geometric mean":
        return logs
    shifts = {query: log(fmean(entry.milliseconds[query])) - fmean(own) for query, own in logs.items()}
    return {query: [each + shifts[query] for each in own] for query, own in logs.items()}


class Standing(Record):
    name: str
    run_id: str
    geometric_mean_ms: float
    mix_ms: float | None = Field(default=None, description="The time of the mix, if the runs share their weights.")
    rank: int | None = Field(
        description="1 plus the number of runs shown to be faster. Null if none can be told apart."
    )
    against_first: Ratio | None = Field(description="Of the two stored runs, also if the platforms then took turns.")
    queries: dict[str, Ratio] = Field(description="Against the first run.")
    suspects: list[str] = Field(description="Queries slower than in the first run, allowing for how many were tested.")

    @property
    def milliseconds(self) -> float:
        """The figure that its rank and ratio rest on."""
        return self.mix_ms or self.geometric_mean_ms


class FailedRun(Record):
    """A platform that failed a gate. It has no entry and no standing, so a comparison may be left with only one."""

    name: str
    run_id: str
    error: Failure


class HeadToHead(Record):
    """Two platforms that their stored runs could not separate, as measured in the rounds in which they took turns."""

    name: str
    against: str
    rounds: int
    ratio: Ratio = Field(description="The time of `name` over that of `against`.")
    verdict: PairVerdict = Field(description="Of `name`. Tied: within 5%.")


def ratio_in_turns(pairs: Sequence[HeadToHead], name: str, against: str) -> Ratio | None:
    for pair in pairs:
        if (pair.name, pair.against) == (name, against):
            return pair.ratio
        if (pair.against, pair.name) == (name, against):
            ratio, low, high = pair.ratio.range
            return Ratio(ratio=1 / ratio, low=high and 1 / high, high=low and 1 / low)
    return None


class Settling(Record):
    """Further rounds. They decide ranks; a standing's times and ratios stay those of its stored run."""

    note: str = Field(description="A sentence for the report: how many rounds ran, or why none did.")
    budget_seconds: float
    pairs: list[HeadToHead] = []
    seed: int | None = Field(default=None, description="Decides the parameters of the rounds.")


class Comparison(SideBySide):
    shown_by = "comparison"
    title: str
    finding: str
    label: str | None
    standings: list[Standing]
    entries: list[Entry]
    warnings: list[str]
    validation: str | None = Field(default=None, description="How many answers were confirmed, and why not all.")
    failed_queries: dict[str, dict[str, str]] = Field(
        default={}, exclude_if=lambda failed: not failed, description="By platform, each with why. Absent if none."
    )
    only_on: str | None = Field(default=None, description="If queries were left out: how many remain, and why.")
    unconfirmed: Unconfirmed = Field(default={}, description="In any of the runs. No rank or ratio rests on them.")
    failed: list[FailedRun] = []
    settling: Settling | None = Field(default=None, description="Null if no further rounds were called for.")
    plans_seem_public: bool = Field(default=False, exclude=True)  # for runs that are not stored here

    @property
    def pairs(self) -> list[HeadToHead]:
        return self.settling.pairs if self.settling else []

    @property
    def weights(self) -> dict[str, float]:
        return self.entries[0].weights

    @property
    def confirmed(self) -> bool:
        return all(each.confirmed for each in self.entries)

    @property
    def trial_reasons(self) -> list[str]:
        return list(dict.fromkeys(why for each in self.entries if each.details for why in each.details.trial_reasons))

    @property
    def deviations(self) -> dict[str, list[str]]:
        return {each.name: each.deviations for each in self.entries}

    def in_turns(self, name: str, against: str) -> Ratio | None:
        """The time of `name` over that of `against`, if they took turns. Their ranks rest on it, so quote it."""
        return ratio_in_turns(self.pairs, name, against)

    def rows(self) -> Rows:
        """In the order of the runs, with ratios to the first. The line for `all` also has the run's resources."""
        lines: Rows = []
        for each, entry in zip(self.standings, self.entries, strict=True):
            run = {"run": each.run_id, "name": each.name}
            whole = {"query": "all", "geometric_mean_ms": each.geometric_mean_ms, **dict(each.against_first or {})}
            whole |= {"mix_ms": each.mix_ms} if each.mix_ms else {}
            in_turns = self.in_turns(each.name, self.entries[0].name)
            whole |= {"rank": each.rank, "ratio_in_turns": in_turns and in_turns.ratio, "only_on": self.only_on}
            lines.append(run | whole | dict(entry.details.resources if entry.details else {}))
            lines += [
                run | {"query": query, "geometric_mean_ms": exp(fmean(logs)), **dict(each.queries.get(query) or {})}
                for query, logs in log_times(entry).items()
            ]
        return lines


class ComparisonResult(Stored):
    figures_in = ("summary", "turns")
    kind: Literal["comparison"] = "comparison"  # pyright: ignore[reportIncompatibleVariableOverride]
    request: dict[str, Any]
    benchmark: str
    scaled: bool = Field(default=True, description="False for a user's workload.")
    runs: list[str]
    last_run_started: datetime
    summary: Comparison | None
    work: BenchmarkInfo | None = Field(default=None, description="What the further rounds ran.")
    turns: list[Turn] = Field(default=[], description="Every timing of the further rounds.")
    phases: dict[str, Stage] = Field(default={}, description="The comparison's own stages.")
    gates: dict[str, dict[str, Stage]] = Field(default={}, description="What each platform passed to take turns.")

    @property
    def listed_at(self) -> datetime:
        """Just after its own runs, so that `latest` is the comparison."""
        return self.last_run_started + timedelta(microseconds=1)

    @property
    def title(self) -> str:
        scale = f" at scale {self.request['scale_factor']:g}" if self.scaled else ""
        return f"{self.benchmark}{scale}: {', '.join(self.request['platforms'])}"

    @property
    def is_negative(self) -> bool:
        return bool(self.summary and (self.summary.failed or self.summary.failed_queries))

    def _rows(self) -> Rows:
        return self.summary.rows() if self.summary else [{"run": self.run.id, "status": self.status}]
