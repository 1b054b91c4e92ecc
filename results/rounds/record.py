"""What a result stores of its rounds."""

from typing import Annotated, Literal, NamedTuple, Protocol

from pydantic import Field

from ...contracts.sample import Record

Ending = Literal["settled", "time", "rounds", "answers"]
MOST_ROUNDS, MOST_ANSWER_BYTES = 200, 1_000_000_000  # of further rounds; their answers wait in memory for the audit
ENDINGS = {
    "settled": "that settled it",
    "time": "the time budget was spent",
    "rounds": f"the limit of {MOST_ROUNDS} further rounds was reached",
    "answers": f"the answers to audit reached {MOST_ANSWER_BYTES / 1e9:g} GB",
}


class Turn(Record):
    """One query with the same parameters on several engines, back to back."""

    round: int
    query: str
    parameters: list[str]
    order: list[str] = Field(description="The engines, in the order in which they ran it.")
    seconds: dict[str, Annotated[float, Field(gt=0)]]


class NextRound(NamedTuple):
    engines: list[str]
    queries: list[str]


class Question(Protocol):
    """What further rounds are to settle. It depends on the timings alone, so `verify` can ask it again."""

    def next_round(self) -> NextRound | None:
        """None once it is settled."""

    def add_round(self, turns: list[Turn]) -> None: ...
