"""The result of an agent benchmark: one immutable JSON document."""

from typing import Literal

from pydantic import Field

from ..agents.records import Attempt, Case, LeftOut
from ..agents.request import MatchName
from ..contracts.counting import counted
from ..contracts.evidence import System
from ..contracts.sample import Record
from .stored import Identity, Rows, Stage, Stored


class AgentRunInfo(Identity):
    label: str | None
    repeats: int = Field(description="Runs of every case. Only these count in the score.")
    max_repeats: int = Field(description="Runs of a case whose outcome varied.")
    concurrency: int
    timeout: float
    min_accuracy: float | None
    answers_from: str | None = Field(default=None, description="The run that this one resumed, or graded again.")


class Party(Record):
    """Describes the agent, or the evaluator that grades it."""

    kind: Literal["function", "command", "http", "model", "replay", "match", "scorer", "artifacts"]
    name: str
    target: str | None = Field(default=None, description="Without a URL's path, or a command's options.")
    instructions: str | None = None
    max_tokens: int | None = None
    match: MatchName | None = Field(
        default=None, description="Null in method version 1. With a judge: the match whose undecided answers it got."
    )
    faithfulness: bool = Field(default=False, description="Whether the judge also checked each answer's context.")


class Suite(Record):
    name: str
    total: int = Field(description="Cases that it has, of which the run may have chosen some.")
    left_out: list[LeftOut] = Field(default=[], description="Further cases of its file, which could not be used.")


class Interval(Record):
    low: float
    high: float


class CaseScore(Record):
    id: str
    passed: int = Field(description="In the repeats that every case has.")
    scored: int = Field(description="With the undecided.")
    undecided: int = 0
    extra_passed: int
    extra_scored: int

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None


class Tools(Record):
    calls: dict[str, int]
    ruled: int = Field(description="Answers to cases that require or forbid tools.")
    checked: int = Field(description="Those for which the agent reported its calls.")
    obeyed: int


class Grounding(Record):
    answers: int = Field(description="Answers that came with retrieved context.")
    recall: float = Field(description="The share of them whose context holds an expected answer.")
    support: float | None = Field(description="Mean share of an answer's own words that its context has too.")
    unsupported_passes: int = Field(description="Answers that passed although their context holds no expected answer.")


class Faithfulness(Record):
    judged: int = Field(description="Answers that had a context, and on which the judge gave a verdict.")
    supported: int
    unjudged: int = Field(description="Answers that had no context, or on which the judge failed.")
    share: float | None = Field(description="Of the judged, those whose every claim the context supports.")


class Baseline(Record):
    answer: str = Field(description="The expected answer that the most cases have.")
    accuracy: float = Field(description="Of an agent that always gives it.")


class Agreement(Record):
    """The evaluator's grades against the labels of recorded replies."""

    labelled: int
    labelled_accuracy: float = Field(description="The share of them that the labels call right.")
    agreed: int
    false_passes: int
    false_failures: int
    undecided: int = Field(description="Labelled replies that it neither passed nor failed.")
    share: float | None = Field(description="Of those that it passed or failed, the share that agree.")


class Generated(Record):
    """Of queries on SQLite, whose `accuracy` is their execution accuracy."""

    accuracy: float = Field(description="Like `accuracy`, for answers that pass on generated databases as well.")
    differed: int = Field(description="Answers that passed, but differ from the reference on a generated database.")
    untested: int = Field(description="Answers that passed, and could not be tested. They do not count in it.")


class Percentiles(Record):
    mean: float
    p50: float
    p95: float
    p99: float
    max: float


class Total(Record):
    total: float
    answers: int = Field(description="Those that reported the figure, extra runs included.")


class AgentSummary(Record):
    """A rejected run has no figures."""

    accuracy: float | None = Field(default=None, description="Mean over cases of the share of repeats that passed.")
    interval: Interval | None = Field(
        default=None, description="95% Wilson interval over cases, wide enough for the undecided."
    )
    unscored_range: Interval | None = Field(
        default=None, description="The accuracy if every undecided or unscored answer were wrong, or right."
    )
    threshold_met: bool | None = None
    pass_hat_k: dict[str, float] = Field(default={}, description="By k: the chance that k runs of a case all pass.")
    passed: int = 0
    failed: int = 0
    undecided: int = Field(default=0, description="Answers that a match could not decide. They do not count as passed.")
    unscored: int = 0
    truncated: int = Field(default=0, description="Of the unscored, those cut off at a limit on tokens.")
    extra: int = 0
    failures: dict[str, int] = {}
    unstable: list[str] = []
    exact_match: float | None = Field(default=None, description="SQuAD's, from 0 to 1, of the final answers.")
    f1: float | None = Field(default=None, description="Likewise.")
    baseline: Baseline | None = None
    agreement: Agreement | None = None
    generated: Generated | None = None
    tools: Tools | None = None
    grounding: Grounding | None = None
    faithfulness: Faithfulness | None = None
    steps: Percentiles | None = None
    latency_ms: Percentiles | None = None
    input_tokens: Total | None = None
    output_tokens: Total | None = None
    cost_usd: Total | None = None
    per_case: list[CaseScore] = []

    @property
    def answers(self) -> int:
        """Without the extra runs."""
        return self.passed + self.failed + self.undecided + self.unscored

    @property
    def open_kinds(self) -> str:
        """What makes the accuracy a range."""
        return " or ".join(kind for kind in ("undecided", "unscored") if getattr(self, kind))


class AgentResult(Stored):
    kind: Literal["agent"] = "agent"  # pyright: ignore[reportIncompatibleVariableOverride]
    trial_reasons: list[str]
    run: AgentRunInfo  # pyright: ignore[reportIncompatibleVariableOverride]
    agent: Party
    evaluator: Party
    suite: Suite
    system: System
    summary: AgentSummary
    phases: dict[str, Stage]
    cases: list[Case]
    attempts: list[Attempt]

    @property
    def title(self) -> str:
        return f"{self.agent.name} on {self.suite.name}" + (f" ({self.run.label})" if self.run.label else "")

    @property
    def finding(self) -> str:
        text = f"accuracy {self.summary.accuracy or 0:.1%}"
        if between := self.summary.unscored_range:
            count = self.summary.undecided + self.summary.unscored
            text += f" ({between.low:.1%} to {between.high:.1%} with the {count:,} {self.summary.open_kinds})"
        if self.summary.generated:
            text = f"execution {text}, {self.summary.generated.accuracy:.1%} also on generated databases"
        if self.summary.truncated:
            text += f", {counted(self.summary.truncated, 'reply', 'replies')} truncated"
        return text + (", below the minimum" if self.is_negative else "")

    @property
    def is_negative(self) -> bool:
        return self.summary.threshold_met is False

    @property
    def has_figures(self) -> bool:
        return self.summary.model_dump() != AgentSummary().model_dump()

    def _rows(self) -> Rows:
        run, questions = {"run": self.run.id, "status": self.status}, {case.id: case.question for case in self.cases}
        rows = [
            {
                **run,
                **attempt.model_dump(include={"case", "repeat", "seconds"}),
                "extra": attempt.repeat > self.run.repeats,
                **dict(attempt.grade),
                "question": questions[attempt.case],
                **(attempt.reply.model_dump(exclude={"tool_calls", "context"}) if attempt.reply else {}),
                **({"faithfulness": attempt.faithfulness.outcome} if attempt.faithfulness else {}),
                **({} if attempt.label is None else {"label": attempt.label}),
                "tools": "|".join(call.name for call in (attempt.reply and attempt.reply.tool_calls) or ()),
            }
            for attempt in self.attempts
        ]
        return rows or [run]
