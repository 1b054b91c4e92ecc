"""What a result keeps of each case and of each answer."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from ..contracts.sample import Record

Outcome = Literal["passed", "failed", "undecided", "unscored"]
LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
MOST_LEFT_OUT = 0.01  # of the cases in a file
Count = Annotated[int, Field(ge=0, le=10**12)]
TOKEN_LIMITS = ("length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")


class Message(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class Case(Record):
    id: str
    question: str
    expected: list[str] = Field(description="Any one of them is right.")
    wrong: list[str] = []
    must_call: list[str] = []
    must_not_call: list[str] = []
    place: str = Field(default="", description="Where its file has it, such as row 4.")
    passage: str = ""
    choices: list[str] = Field(default=[], description="The options A, B, and so on. The answers are then letters.")
    history: list[Message] = Field(default=[], description="The turns before the question.")
    rubric: str = ""
    worked_number: bool = Field(default=False, description="Its file gave a worked solution that ends in a number.")
    unsplit: bool = Field(default=False, description="An answer holds `;`, and no list separator was named.")
    unanswerable: bool = Field(default=False, description="The right reply is to decline.")
    spans: list[list[str]] = Field(default=[], description="Expected answers in several parts, all of them needed.")
    database: str = Field(default="", description="The SQLite database that its queries run on: its `db_id`.")

    @property
    def prompt(self) -> str:
        """What the agent is sent."""
        options = "".join(f"\n{letter}) {text}" for letter, text in zip(LETTERS, self.choices, strict=False))
        return (f"{self.passage}\n\n" if self.passage else "") + self.question + options

    @property
    def task(self) -> tuple[str, ...]:
        """All that the agent is given. No two cases have the same."""
        return (*(message.content for message in self.history), self.prompt)


class LeftOut(Record):
    place: str
    why: str


class ToolCall(Record):
    name: str
    arguments: Any = None
    result: str | None = None


class Reply(Record):
    """All but the answer is null where the agent does not report it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    answer: str
    tool_calls: list[ToolCall] | None = None
    context: list[str] | None = Field(default=None, description="The passages that it retrieved.")
    steps: Count | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost_usd: float | None = Field(default=None, ge=0, le=10**6)
    finish_reason: str | None = Field(default=None, description="Why the model stopped. `length` means truncated.")

    @field_validator("answer", mode="before")
    @classmethod
    def _truth_as_text(cls, answer: Any) -> Any:
        return str(answer) if isinstance(answer, bool) else answer

    @field_validator("tool_calls", mode="before")
    @classmethod
    def _names_alone(cls, calls: Any) -> Any:
        return [{"name": c} if isinstance(c, str) else c for c in calls] if isinstance(calls, list) else calls

    @field_validator("context", mode="before")
    @classmethod
    def _one_passage(cls, context: Any) -> Any:
        return [context] if isinstance(context, str) else context

    @property
    def is_truncated(self) -> bool:
        return (self.finish_reason or "").lower() in TOKEN_LIMITS

    def retrieved(self) -> list[str] | None:
        """The context that it names, or else what its tools returned."""
        if self.context is not None:
            return self.context
        return [call.result for call in self.tool_calls or () if call.result is not None] or None


class RunSeen(Record):
    """A benchmark run that was started while the agent worked."""

    id: str
    status: Literal["qualified", "trial", "rejected", "unfinished", "unverified"]
    asked: dict[str, Any] = Field(default={}, description="Its benchmark, platform, scale_factor and queries.")
    verdicts: dict[str, bool] = {}
    figures: dict[str, float] = {}


class Grade(Record):
    outcome: Outcome
    failure: str | None = Field(default=None, description="The kind, unless it passed.")
    explanation: str = ""
    on_generated: bool | None = Field(
        default=None, description="For a query that passed on SQLite: whether it does on generated databases too."
    )

    @staticmethod
    def failed(failure: str, explanation: str) -> "Grade":
        return Grade(outcome="failed", failure=failure, explanation=explanation)

    @staticmethod
    def undecided(explanation: str) -> "Grade":
        """A match read the answer, and cannot tell whether it is right."""
        return Grade(outcome="undecided", failure="undecided", explanation=explanation)

    @staticmethod
    def unscored(failure: str, explanation: str) -> "Grade":
        return Grade(outcome="unscored", failure=failure, explanation=explanation)


PASSED = Grade(outcome="passed")
TRUNCATED = Grade.unscored("truncated", "The reply was cut off at the limit on tokens.")


class Attempt(Record):
    case: str
    repeat: int = Field(description="From 1. Those beyond the run's repeats are extra, and are not in the score.")
    seconds: float = Field(ge=0)
    reply: Reply | None = Field(description="Null, or as far as it came, if the agent failed.")
    runs: list[RunSeen] | None = Field(default=None, description="Only in the benchmarking suite.")
    grade: Grade
    conversation: list[Message] = Field(default=[], description="The turns before the question, with its own replies.")
    faithfulness: Grade | None = Field(default=None, description="Null unless it was asked for, and has a context.")
    label: bool | None = Field(default=None, description="From --labels: whether the recorded reply is right.")
    settled: bool = Field(default=False, description="The match left it undecided, so the judge graded it.")

    @property
    def was_answered(self) -> bool:
        return self.reply is not None and self.grade.failure not in (*AGENT_FAILURES, "outage", "truncated")


AGENT_FAILURES = ("error", "timeout", "crash", "bad reply", "step limit")


class AgentFailed(Exception):
    """One question got no answer. The run goes on, and counts it as a failure."""

    def __init__(self, kind: str, explanation: str, so_far: dict[str, Any] | None = None) -> None:
        super().__init__(explanation)
        self.kind = kind
        self.so_far = so_far  # the fields of a Reply


class Unreachable(AgentFailed):
    """The server is down or refuses us. Until it has answered once, that says nothing about the agent."""

    def __init__(self, explanation: str) -> None:
        super().__init__("error", explanation)
