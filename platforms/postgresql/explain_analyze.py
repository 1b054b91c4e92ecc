"""Read the operators from PostgreSQL's EXPLAIN (ANALYZE, FORMAT JSON)."""

import json
from collections.abc import Iterator
from typing import Any

from ...contracts.workload import Query
from ..engine import Execute
from ..profile import EngineProfile, Operator

NOTE = (
    "An operator's time leaves out its inputs', and under a Gather is the mean of the processes. The rows of one that "
    "runs many times are a rounded mean, multiplied."
)


def profile(execute: Execute, query: Query) -> EngineProfile:
    reports = (execute(f"explain (analyze, format json) {sql}")[0][0].as_py() for sql in query.statements)
    return EngineProfile([each for text in reports for each in operators(json.loads(text)[0]["Plan"])], NOTE)


def operators(node: dict[str, Any], depth: int = 0, processes: int = 1) -> Iterator[Operator]:
    """PostgreSQL gives means for each loop, with the inputs' time included. Each parallel process counts as a loop."""
    below = node.get("Workers Launched", processes - 1) + 1
    children = [(c, processes if c["Parent Relationship"] == "InitPlan" else below) for c in node.get("Plans", ())]
    own = _seconds(node, processes) - sum(_seconds(*child) for child in children)
    detail = node.get("Relation Name") or node.get("Join Type", "").lower()
    rounded_away = node["Actual Loops"] > 1 and not node["Actual Rows"]
    rows = None if rounded_away else round(node["Actual Rows"] * node["Actual Loops"])
    yield Operator(node["Node Type"], depth, max(0.0, own), rows, detail)
    for child, sharing in children:
        yield from operators(child, depth + 1, sharing)


def _seconds(node: dict[str, Any], processes: int) -> float:
    loops = node["Actual Loops"]
    return node["Actual Total Time"] / 1000 * loops / max(1, min(loops, processes))
