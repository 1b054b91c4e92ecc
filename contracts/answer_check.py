"""The request for a check of an engine's answers, and what the check finds each time that it runs a query."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from .contests import SharedWork
from .request import (
    ConnectionName,
    DataConnection,
    PlatformName,
    PlatformVersion,
    Scale,
    Seed,
    Settings,
    StorageChoice,
    Timeout,
    VariantName,
    as_phrases,
)
from .sample import Record

# From the worst. A query has the worst status of its attempts.
QueryStatus = Literal["wrong", "error", "timeout", "unsupported", "unconfirmed", "right"]
STATUSES: tuple[QueryStatus, ...] = get_args(QueryStatus)
FAILURES = STATUSES[:4]
DEFAULT_SCALE = 0.01

KnownFailure = Annotated[str, Field(pattern=rf"^\w[\w.-]{{0,69}}( ({'|'.join(FAILURES)}))?$")]


class CheckRequest(SharedWork):
    """Which of an engine's answers are right. Nothing is timed."""

    platform: PlatformName = "duckdb"
    scale_factor: Scale = DEFAULT_SCALE
    settings: Settings = {}
    platform_version: PlatformVersion = None
    connection: ConnectionName = None
    storage: StorageChoice = "native"
    variant: VariantName = None
    data: DataConnection = None
    timeout: Timeout = Field(
        default=None, description="Seconds per query. Default: 60 on up to 50 MB of data, and otherwise as for a run."
    )
    seeds: int = Field(
        default=3, ge=1, le=100, description="Drawn sets of parameters for each query, besides those of qualification."
    )
    seed: Seed = Field(default=1, description="Decides the drawn parameters.")  # pyright: ignore[reportIncompatibleVariableOverride]
    known: Annotated[list[KnownFailure], BeforeValidator(as_phrases)] = Field(
        default=[], max_length=1000, description="Expected failures, such as Q13, or Q6 wrong."
    )


class Attempt(Record):
    """One query with one set of parameters."""

    query: str
    seed: int | None = Field(description="As `benchgate query --seed` takes it. Null for qualification parameters.")
    parameters: list[str]
    status: QueryStatus
    cause: str = Field(default="", description="The kind of failure, by which failures are grouped.")
    detail: str = ""
    code: str | None = Field(default=None, description="Of the error, if there was one.")
    against: str | None = Field(default=None, description="The auditor whose answer it was compared with.")
    empty: bool = Field(default=False, description="The answer is empty on both engines, which proves nothing.")
    rows: list[dict[str, Any]] = Field(default=[], description="The first that differ: row, found and expected.")
    blamed: str | None = Field(
        default=None,
        exclude_if=lambda blamed: not blamed,
        description="translation, replacement, rewrite or answers, if a likelier cause than the engine. Else absent.",
    )
    ran: bool = Field(default=True, description="False if the query was never sent to the engine.")
    stated: bool = Field(default=False, description="The parameters are those of the user's own answer.")

    @property
    def ends_query(self) -> bool:
        """Its other parameters are not tried, as each might cost another time limit or restart."""
        return not self.ran or self.status == "timeout" or self.code == "ENGINE_CRASHED"


class Case(Record):
    """A script that reproduces a failure."""

    query: str
    file: str
    rows: dict[str, int] = Field(description="Of each table that it creates.")
    confirmed: bool = Field(description="The failure recurred with these rows, in new processes of the engines.")
    note: str = ""
