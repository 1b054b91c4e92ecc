"""Show a stored result on its flow run's page, and let API callers fetch it from there."""

import json
import logging
from typing import Any

from prefect.artifacts import Artifact

from ..results import markdown
from ..results.record import Failure, Result


def publish(result: Result) -> None:
    if result.error:
        _create("error", "markdown", markdown.failure(result.error))
    _create("verdicts", "markdown", markdown.verdicts(result))
    if figures := markdown.metrics(result):
        _create("metric", "markdown", figures)
    if result.summary.per_query:
        rows = [
            {
                "query": row.query,
                "mean (ms)": round(row.mean_ms, 2),
                "deviation (ms)": row.stdev_ms and round(row.stdev_ms, 2),
                "variation": "" if row.cv is None else f"{row.cv:.1%}",
            }
            for row in result.summary.per_query
        ]
        _create("queries", "table", json.dumps(rows))
    _create("result", "result", result.model_dump(mode="json"), f"The whole result of run {result.run.id}, as JSON.")


def publish_refusal(error: Failure) -> None:
    _create("error", "markdown", markdown.failure(error))
    _create("result", "result", {"error": error.model_dump(mode="json")}, "The error, as JSON.")


def _create(key: str, kind: str, data: Any, description: str | None = None) -> None:
    try:
        Artifact(key=key, type=kind, data=data, description=description).create()
    except Exception:  # the result is already stored, and an unreachable server does not undo it
        logging.getLogger("prefect.benchgate").exception("Could not publish the %s artifact", key)
