"""What the result of a resumed run says of the runs before it."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from ...contracts.sample import Record

# None of them says anything about the engine under test, so resuming gives it no second chance.
RESUMABLE = ("RUN_INTERRUPTED", "RUN_CANCELLED", "DISK_FULL", "SECOND_ENGINE_FAILED")
Reused = Literal["data", "database", "qualification", "timings"]


class EarlierRun(Record):
    id: str
    code: str = Field(description="The error with which it stopped.")
    stage: str | None = Field(description="Where it stopped. Null before its first stage or after its last.")
    timed_queries: int = Field(description="How many queries it had finished timing. 0 if it stopped before that.")

    def __str__(self) -> str:
        return f"{self.id} ({self.code}{' at ' + self.stage.replace('_', ' ') if self.stage else ''})"


class Resumption(Record):
    first: str = Field(description="The id of the run that was started first.")
    earlier: list[EarlierRun] = Field(description="That run, and each that resumed it before this one.")
    took_over: bool = Field(description="False if it stopped in its first checks, and left what was kept untouched.")
    reused: list[Reused]
    timed_in: str | None = Field(description="The earlier run in which all timings were taken. Null if in this one.")

    def __str__(self) -> str:
        *others, last = [f"the {each}" for each in self.reused] or ["nothing"]
        reused = f"{', '.join(others)} and {last}" if others else last
        timed = f" All timings were taken in run {self.timed_in}." if self.timed_in else ""
        return f"This run resumes run {', then '.join(map(str, self.earlier))}. It reused {reused}.{timed}"

    def problems(self, queries: int) -> Iterator[str]:
        """Of a finished run that timed this many queries."""
        if [each.id for each in self.earlier[:1]] != [self.first]:
            yield "it does not list the run that was started first"
        for each in self.earlier:
            if each.code not in RESUMABLE:
                yield f"run {each.id} stopped with {each.code}, and cannot be resumed"
            if each.timed_queries == queries and not self.timed_in:
                yield f"run {each.id} had finished its timed tests, and they were run again"
        if self.timed_in and self.timed_in not in [each.id for each in self.earlier]:
            yield f"its timings are from run {self.timed_in}, which it does not resume"
