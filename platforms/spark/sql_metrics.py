"""Read the operators of a DataFrame that has been run from Spark's SQL metrics."""

import re
from collections.abc import Iterator
from typing import Any

from ..profile import Operator, descend

NOTE = (
    "Times are summed over tasks, and overlap: a WholeStageCodegen includes the operators compiled into it. Spark "
    "times only some operators, to the millisecond."
)
SECONDS_IN = {"timing": 1e-3, "nsTiming": 1e-9}
Metric = tuple[str, str, int]  # its key, type and value


def operators_in_jvm(rows: Any) -> Iterator[Operator]:
    for node, depth in descend(rows._jdf.queryExecution().executedPlan(), _children):
        metrics = [(pair._1(), pair._2().metricType(), pair._2().value()) for pair in _listed(node.metrics())]
        yield _operator(node.nodeName(), depth, metrics)


def operators_over_connect(rows: Any) -> Iterator[Operator]:
    root, nodes = rows.executionInfo.metrics.extract_graph()
    for node, depth in descend(nodes[root], lambda parent: (nodes[n] for n in parent.children if n != parent.id)):
        if node.name:
            yield _operator(node.name, depth, [(each.name, each.metric_type, each.value) for each in node.metrics])


def _children(node: Any) -> list[Any]:
    """Adaptive execution keeps the plan that ran, and each of its stages, outside `children`."""
    if node.nodeName() == "AdaptiveSparkPlan":
        return [node.executedPlan()]
    if node.nodeName().endswith("QueryStage"):
        return [node.plan()]
    return [*_listed(node.children()), *_listed(node.subqueries())]


def _listed(collection: Any) -> Iterator[Any]:
    items = collection.iterator()
    while items.hasNext():
        yield items.next()


def _operator(title: str, depth: int, metrics: list[Metric]) -> Operator:
    times = [value * SECONDS_IN[kind] for _, kind, value in metrics if kind in SECONDS_IN]
    rows = next((value for key, _, value in metrics if key == "numOutputRows"), None)
    name, _, rest = re.sub(r" \(\d+\)$", "", title.strip()).partition(" ")
    return Operator(name, depth, sum(times) if times else None, rows, rest.rpartition(".")[2] if name == "Scan" else "")
