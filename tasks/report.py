"""The last task of every flow. It derives the result from the evidence, stores it and publishes it."""

from types import SimpleNamespace
from typing import Any

from prefect import task

from ..contracts.sample import Record
from ..runtime.context import Context
from .stage import ONCE


@task(name="report", **ONCE)
def report(context: Context[Any], last: Record) -> SimpleNamespace:
    """The result is wrapped, or Prefect would walk through all its samples or transcripts."""
    context.job.require(last)
    return SimpleNamespace(result=context.job.finish())
