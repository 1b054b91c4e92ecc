"""One timed execution."""

from pydantic import BaseModel, ConfigDict, Field

from .workload import SamplePhase


class Record(BaseModel):
    """Base of everything that a result stores."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Sample(Record):
    phase: SamplePhase
    iteration: int = Field(description="From 1. Warm-up passes are numbered apart.")
    stream: int = Field(description="Throughput query streams count from 1; all else is stream 0.")
    query: str
    parameters: list[str] = Field(description="In the specification's order. For a refresh, its set.")
    start: float = Field(ge=0, description="Seconds from the first submission of its test.")
    seconds: float = Field(gt=0, description="Unrounded, from submission to the last row.")
    rows: int = Field(description="Rows fetched. For a refresh, the rows in its set.")
