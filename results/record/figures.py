"""The figures that a benchmark's result holds."""

from typing import Literal

from pydantic import ConfigDict, Field

from ...contracts.sample import Record


class QueryCounts(Record):
    """Timed executions, and one for each failed query. A rejected run counts only those that its error names."""

    total: int
    passed: int
    failed: int
    audited: int = Field(description="Compared with an auditor's answer, and not empty on both sides.")
    unconfirmed: int = Field(
        default=0, exclude_if=lambda count: not count, description="No other engine confirmed them. Absent if 0."
    )


class Timing(Record):
    """Of the queries in the power tests."""

    total_ms: float = Field(description="Mean time of one pass.")
    geometric_mean_ms: float = Field(description="Over the queries' mean times.")
    mix_ms: float | None = Field(
        default=None,
        exclude_if=lambda ms: ms is None,
        description="The time of the mix: the sum of each query's mean time times its weight. Absent without weights.",
    )
    stdev_ms: float | None = Field(description="Of the passes' times; null for a single pass.")


class QueryStatistics(Record):
    """Of one query or refresh function over the power tests."""

    query: str
    mean_ms: float
    stdev_ms: float | None
    cv: float | None = Field(description="Coefficient of variation: deviation over mean.")


class Spread(Record):
    name: str
    iterations: list[float]
    mean: float
    stdev: float


class Metrics(Record):
    """Each of the benchmark's metrics is a further field, null if the run's phases do not give it."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)  # pyright: ignore[reportIncompatibleVariableOverride]

    label: str = Field(description="Must accompany the figures wherever they are shown.")
    iteration: int = Field(description="The lowest-scoring one, whose figures are reported.")
    spread: dict[str, Spread]

    def figures(self) -> list[tuple[float, Spread]]:
        """Each metric's value and spread, starting with the benchmark's main metric."""
        return [(getattr(self, key), spread) for key, spread in self.spread.items()]


class Resources(Record):
    """What the engine used. Each is null where it is unknown, as on a server that does not tell."""

    load_seconds: float | None = Field(default=None, description="For a reused database, of its original load.")
    storage_bytes: int | None = Field(default=None, description="Of the loaded tables. Null if they are in memory.")
    design_seconds: float | None = Field(default=None, description="The part of the load for indexes and statistics.")
    design_bytes: int | None = Field(default=None, description="The part of what is stored that they take.")
    peak_memory_bytes: int | None = Field(default=None, description="Resident in RAM during the power tests.")
    cpu_seconds: float | None = Field(default=None, description="User and system time, for one power test on average.")
    spill_bytes: int | None = Field(default=None, description="Temporary files, for one power test on average.")


class Cold(Record):
    """Each query's first run after the engine has restarted and its files have left the page cache."""

    total_ms: float
    geometric_mean_ms: float
    milliseconds: dict[str, float]


class ConcurrencyLevel(Record):
    clients: int
    queries: int = Field(description="Executions, by all clients together.")
    queries_per_second: float = Field(description="From the first submission to the last row.")
    p50_ms: float
    p95_ms: float


class Cost(Record):
    """In the currency of the price."""

    price_per_hour: float
    per_pass: float = Field(description="Of the queries of one power test.")
    per_1000_queries: float = Field(description="Run one after another, as in the power tests.")


class Summary(Record):
    queries: QueryCounts
    timing: Timing | None
    validation: Literal["passed", "failed"]
    tpc_metrics: Metrics | None
    per_query: list[QueryStatistics]
    cold: Cold | None = Field(default=None, description="Null unless it was asked for and could be done.")
    concurrency: list[ConcurrencyLevel] = []
    cost: Cost | None = Field(default=None, description="Null without a price.")
