"""What a caller may choose about an agent benchmark. It carries names, and never code, a path, a URL or a secret."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from ..contracts.errors import invalid
from ..contracts.request import Metavar, Request, as_phrases

NAME = r"^[a-z0-9][a-z0-9-]{0,39}$"
EXAMPLE = "rag-example"
BENCHMARKING = "benchmarking"
MATCH = "match"
LEAST_REPEATS = 3

MatchName = Literal["auto", "text", "number", "math", "yesno", "choice", "exact", "sql"]
Name = Annotated[str, Field(pattern=NAME)]


class AgentRequest(Request):
    """Which agent answers which cases."""

    cases: Name = Field(default=EXAMPLE, description=f"{EXAMPLE}, {BENCHMARKING}, or as in `agent add-cases`.")
    agent: Name = Field(default=EXAMPLE, description=f"{EXAMPLE}, or as in `agent add`.")
    judge: Name = Field(default=MATCH, description=f"{MATCH} for a string match, or a model as in `agent add`.")
    match: MatchName | None = Field(default=None, description="Without a judge. Default: auto, by each case's answers.")
    faithfulness: bool = Field(default=False, description="The judge also checks each answer against its context.")
    repeats: int = Field(
        default=LEAST_REPEATS, ge=1, le=100, description="1 to 100 runs of every case. Fewer than 3 makes a trial."
    )
    max_repeats: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Runs of a case whose outcome varies. The extra ones are not scored. Default: 10, or the repeats.",
    )
    concurrency: int = Field(default=4, ge=1, le=64, description="1 to 64 questions or verdicts at a time.")
    timeout: Annotated[float | None, Metavar("S")] = Field(
        default=None, gt=0, le=86_400, description=f"Seconds per answer. Default: 120, and 1800 for {BENCHMARKING}."
    )
    min_accuracy: Annotated[float | None, Metavar("SHARE")] = Field(
        default=None, ge=0, le=1, description="0 to 1. Below it, the flow run fails, and the exit code is 1."
    )
    only: list[Annotated[str, Field(max_length=200)]] = Field(
        default=[], max_length=1000, description="Ids of cases. A subset makes a trial. Default: all."
    )
    label: Annotated[str | None, Metavar("TEXT")] = Field(
        default=None,
        pattern=r"^[^\x00-\x1f\x7f-\x9f]*$",
        max_length=60,
        description="A note to tell this run from others.",
    )

    @field_validator("only", mode="before")
    @classmethod
    def _ids_as_list(cls, given: Any) -> Any:
        return as_phrases(given)

    @model_validator(mode="after")
    def _room_for_the_repeats(self) -> "AgentRequest":
        if self.most_repeats < self.repeats:
            message = f"max_repeats is {self.max_repeats}, which is fewer than the {self.repeats} repeats."
            raise invalid("max_repeats", message, f"Give {self.repeats} for no extra runs, or more.")
        return self

    @property
    def most_repeats(self) -> int:
        return self.max_repeats or max(10, self.repeats)

    @property
    def time_limit(self) -> float:
        return self.timeout or (1800 if self.cases == BENCHMARKING else 120)

    @property
    def lanes(self) -> int:
        """In the benchmarking suite a run belongs to the attempt during which it starts, so attempts take turns."""
        return 1 if self.cases == BENCHMARKING else self.concurrency
