"""The result of a regression check: both sides' evidence, every pair, and the decision."""

from math import log
from typing import Any, Literal

from pydantic import Field

from ..contracts.evidence import PlatformInfo, System
from ..contracts.sample import Record
from .profile.operators import ProfilePair
from .record import BenchmarkInfo, RunInfo
from .stored import Rows, Stage, Stored
from .unconfirmed import Unconfirmed

Step = Literal["screen", "confirm"]
Finding = Literal["slower", "inconclusive", "faster", "no change"]


class Pair(Record):
    """One query with the same parameters on both sides, back to back."""

    step: Step
    round: int
    query: str
    parameters: list[str]
    first: Literal["baseline", "candidate"]
    baseline_seconds: float = Field(gt=0)
    candidate_seconds: float = Field(gt=0)

    @property
    def log_ratio(self) -> float:
        return log(self.candidate_seconds / self.baseline_seconds)


class Estimate(Record):
    ratio: float = Field(description="The candidate's time over the baseline's.")
    low: float
    high: float


class QueryFinding(Estimate):
    """From all its pairs. In method version 1, a suspect's figures come from its confirming pairs alone."""

    query: str
    baseline_ms: float
    candidate_ms: float
    verdict: Finding | None = Field(description="Null unless it was a suspect.")
    p_value: float | None


class SuiteFinding(Estimate):
    verdict: Finding
    p_value: float


class MixFigures(Record):
    """The times are those of a typical round, so the suite's ratio is their quotient."""

    baseline_ms: float
    candidate_ms: float
    geometric_mean: Estimate


class Decision(Record):
    verdict: Finding
    suite: SuiteFinding
    queries: list[QueryFinding]
    mix: MixFigures | None = Field(default=None, description="With weights, the suite is the mix. It decides a try.")
    unconfirmed: Unconfirmed = Field(
        default={},
        description="Queries that cannot clear the candidate. The suite is of the others, if any.",
    )

    def confirmed(self, *verdicts: str) -> list[QueryFinding]:
        return [each for each in self.queries if each.verdict in verdicts]

    def says_nothing(self, query: str) -> bool:
        """Whether the query is inconclusive for its answers, whatever its times."""
        return query in self.unconfirmed and all(each.query != query for each in self.confirmed("slower"))


class Side(Record):
    platform: PlatformInfo
    phases: dict[str, Stage]
    deviations: list[str] = []


class BuildCost(Record):
    build_seconds: float | None = Field(description="Of the statements that the change adds. Null if it has none.")
    build_bytes: int | None = Field(description="By which they made the database grow, if the engine tells.")
    load_seconds: tuple[float, float] = Field(description="The whole load, without the change and with it.")
    storage_bytes: tuple[int | None, int | None] = Field(description="Likewise all that is stored.")


class EarlierTry(Record):
    run_id: str
    verdict: str = Field(description="Or cancelled, or rejected.")


class TriedChange(Record):
    digest: str = Field(description="Of the change and the platform. Tries of one change share it.")
    variant: str | None
    rewrites: dict[str, str] = Field(description="The file of each, by query.")
    design: list[str] = Field(description="Its files.")
    settings: dict[str, str]
    generated_databases: int | None = Field(description="The fewest on which a rewrite gave the original's answer.")
    cost: BuildCost | None = Field(description="Null for a rewrite alone.")
    index_use: dict[str, list[str]] = Field(description="Each new index, and the queries whose plans name it.")
    earlier_tries: list[EarlierTry] | None = Field(description="On the same workload and data. Null if rejected.")

    def __str__(self) -> str:
        files = [f"variant {self.variant}"] if self.variant else [*self.rewrites.values(), *self.design]
        return ", ".join([*files, *map("=".join, self.settings.items())])


class RegressionResult(Stored):
    figures_in = ("summary", "pairs")
    kind: Literal["regression"] = "regression"  # pyright: ignore[reportIncompatibleVariableOverride]
    run: RunInfo = Field(description="Its iterations are the first rounds.")  # pyright: ignore
    trial_reasons: list[str]
    request: dict[str, Any]
    benchmark: BenchmarkInfo
    system: System
    baseline: Side
    candidate: Side
    same_sides: bool = Field(default=False, description="Both ran one build with the same settings.")
    change: TriedChange | None = Field(default=None, description="Of a try. Null for any other check.")
    phases: dict[str, Stage]
    summary: Decision | None
    pairs: list[Pair]
    plans: dict[str, dict[str, str]] = Field(description="For each confirmed query, both sides' plans.")
    profiles: dict[str, ProfilePair] = Field(default={}, description="Likewise their profiles, taken off the clock.")

    @property
    def title(self) -> str:
        if self.change:
            return f"{self.benchmark.work}: {self.change} on {self.baseline.platform.as_run(self.request['baseline'])}"
        sides = " against ".join(getattr(self, s).platform.as_run(self.request[s]) for s in ("candidate", "baseline"))
        return f"{self.benchmark.work}: {sides}"

    @property
    def finding(self) -> str:
        return self.summary.verdict if self.summary else ""

    @property
    def unconfirmed(self) -> Unconfirmed:
        return self.summary.unconfirmed if self.summary else {}

    @property
    def may_be_cached(self) -> bool:
        """Whether it clears the candidate on times that the check against result caches could not vouch for."""
        failed = {each.name for each in self.verdicts if not each.passed}
        return self.finding in ("faster", "no change") and "repetition and variance" in failed

    @property
    def deviations(self) -> dict[str, list[str]]:
        return {"baseline": self.baseline.deviations, "candidate": self.candidate.deviations}

    @property
    def is_negative(self) -> bool:
        """A try asks whether the change is a gain, and any other check whether it is a loss."""
        return self.finding != "faster" if self.change else self.finding == "slower"

    def _rows(self) -> Rows:
        run = {"run": self.run.id, "status": self.status}
        return [{**run, **dict(pair), "parameters": " | ".join(pair.parameters)} for pair in self.pairs] or [run]
