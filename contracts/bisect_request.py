"""A request to find the release at which a query became wrong or slow."""

from typing import Annotated, Literal

from pydantic import Field

from .contests import Budget
from .request import (
    RELEASE,
    BenchmarkName,
    Label,
    PlatformName,
    Queries,
    Request,
    RunSeed,
    Scale,
    Settings,
    Skip,
    Timeout,
)

Symptom = Literal["wrong", "slow"]
Release = Annotated[str, Field(pattern=RELEASE, description="A release, such as 1.5.6.")]


class BisectRequest(Request):
    benchmark: BenchmarkName = "tpch"
    platform: PlatformName
    settings: Settings = {}
    good: Release
    bad: Release
    find: Symptom | None = Field(default=None, description="Default: wrong if a query has broken, and otherwise slow.")
    scale_factor: Scale | None = Field(default=None, description="Default: 0.01 for wrong, and 1 for slow.")
    queries: Queries = []
    skip: Skip = []
    seed: RunSeed = None
    timeout: Timeout = None
    budget: Budget | None = Field(default=None, description="Of each regression check.")
    label: Label = None
