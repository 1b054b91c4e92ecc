"""A run as a result file of ClickBench."""

import json

from ...contracts.errors import invalid
from ...results.record import Result, hardware
from ...results.stored import Reportable

HOT_RUNS = 2
CLIENTS = 10  # in ClickBench's concurrent test


def result_file(result: Reportable) -> str:
    """Each query has its cold time, then those of the first two power tests. What was not measured is null."""
    if not isinstance(result, Result):
        message = "ClickBench's result file holds one benchmark run."
        raise invalid("format", message, "Name one such run from `benchgate list runs`.")
    if not result.summary.timing:
        message = f"Run {result.run.id} {'was rejected' if result.error else 'timed nothing'}, so it has no times."
        raise invalid("format", message, "Name another run from `benchgate list runs`.")
    summary, hot = result.summary, result.power_milliseconds()
    cold = summary.cold.milliseconds if summary.cold else {}
    queries = result.benchmark.outline().queries  # all of them, because ClickBench knows a query by its position
    times = [[cold.get(query), *[*hot.get(query, ()), *[None] * HOT_RUNS][:HOT_RUNS]] for query in queries]
    rate = next((level.queries_per_second for level in summary.concurrency if level.clients == CLIENTS), None)
    tags = {"no-cold": not cold, "in-memory": result.evidence("load").get("in_memory")}
    document = {
        "system": f"{result.platform.name} {result.platform.version}",
        "date": f"{result.run.timestamp:%Y-%m-%d}",
        "machine": "unknown server" if result.request["connection"] else hardware(result.system),
        "cluster_size": result.platform.nodes,
        "proprietary": "no",
        "hardware": "cpu",
        "tuned": "yes" if result.settings else "no",
        "comment": f"{result.benchmark.work}. benchgate run {result.run.id}, {result.status}.",
        "tags": [tag for tag, applies in tags.items() if applies],
        "load_time": result.resources.load_seconds or result.evidence("load")["seconds"],
        "data_size": result.resources.storage_bytes,
        "concurrent_qps": rate,
        "concurrent_error_ratio": None if rate is None else 0,
        "result": [[ms and round(ms / 1000, 6) for ms in row] for row in times],
    }
    return json.dumps(document, indent=1) + "\n"
