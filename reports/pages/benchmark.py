"""A benchmark run's report."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ...contracts.counting import counted
from ...results.record import FailedQuery, Result
from ..figures import level_table, measure_fields
from ..page import Bars, Block, Bullets, Fields, Heading, Page, Table, Text, Timeline
from .common import machine_fields, platform_fields, result_page


def page(result: Result) -> Page:
    deviations = [Heading("Deviations from the specification"), Bullets(result.deviations)] if result.deviations else []
    environment = Fields({**machine_fields(result.system), **platform_fields(result.platform)})
    figures = [
        *metric_blocks(result),
        *_queries(result),
        *measure_blocks(result),
        *_throughput(result),
        *_stages(result),
    ]
    shown = result_page(result, *figures, Heading("Environment"), environment, *deviations)
    return replace(shown, blocks=[*failed_blocks(result), *shown.blocks])


def failed_blocks(result: Result) -> Iterator[Block]:
    if failed := result.failed_queries:
        cells = [(each.query, each.stage.replace("_", " "), _reason(each)) for each in failed]
        yield Text(f"{counted(len(failed), 'query')} failed, and no timing includes {'them' if failed[1:] else 'it'}.")
        yield Table(("query", "failed in", "why"), cells)


def _reason(failed: FailedQuery) -> str:
    """The table's other columns say which query failed, and where."""
    return re.sub(
        rf"^{re.escape(failed.query)} failed(?: qualification)?: ", "", " ".join(failed.error.message.split())
    )


def metric_blocks(result: Result) -> Iterator[Block]:
    if metrics := result.summary.tpc_metrics:
        figures = [(s.name, f"{value:,.1f}", f"{s.mean:,.1f} ± {s.stdev:,.1f}") for value, s in metrics.figures()]
        yield Heading("Metric")
        yield Table(("metric", "reported", "mean of iterations"), figures, (1, 2))
        yield Text(metrics.label, "note")


def measure_blocks(result: Result) -> Iterator[Block]:
    summary, in_memory = result.summary, bool(result.evidence("load").get("in_memory"))
    if result.resources.load_seconds is not None:
        yield Heading("Resources")
        yield Fields(measure_fields(result.resources, summary.cold, summary.cost, in_memory=in_memory))
    if summary.concurrency:
        yield Heading("Concurrency")
        yield level_table(summary.concurrency)


def _queries(result: Result) -> Iterator[Block]:
    times = result.power_milliseconds()
    if not (statistics := result.summary.per_query):
        return
    ranges = [(row.mean_ms, min(times[row.query]), max(times[row.query])) for row in statistics]
    caption = "Mean time in the power tests. The line runs from the fastest execution to the slowest."
    cells = [
        (row.query, *(f"{ms:,.1f}" for ms in spread), "" if row.cv is None else f"{row.cv:.0%}")
        for row, spread in zip(statistics, ranges, strict=True)
    ]
    yield Heading("Queries")
    yield Bars(caption, "milliseconds", [row.query for row in statistics], {result.platform.name: ranges})
    header = ("query", "mean ms", "fastest", "slowest", "variation")
    if cold := result.summary.cold:
        times = {query: f"{ms:,.1f}" for query, ms in cold.milliseconds.items()}
        header, cells = (*header, "cold ms"), [(*row, times.get(row[0], "")) for row in cells]
    yield Table(header, cells, range(1, len(header)))


def _throughput(result: Result) -> Iterator[Block]:
    tests = defaultdict(lambda: defaultdict(list))
    for sample in result.samples:
        if sample.phase in ("throughput", "maintenance"):
            stream = f"stream {sample.stream}" if sample.stream else "refresh"
            name = f"{sample.phase.capitalize()} test {sample.iteration}"
            tests[name][stream].append((sample.query, sample.start, sample.seconds))
    if tests:
        ends = {name: max(sum(spans[-1][1:]) for spans in streams.values()) for name, streams in tests.items()}
        yield Heading("Throughput")
        yield Text("; ".join(f"{name}: {seconds:,.2f} s" for name, seconds in ends.items()) + ".")
        yield from (Timeline(name, streams) for name, streams in tests.items() if len(streams) > 1)


def _stages(result: Result) -> Iterator[Block]:
    if result.phases:
        names = [name.replace("_", " ") for name in result.phases]
        stages = list(result.phases.values())
        seconds = [(stage.duration_ms / 1000, None, None) for stage in stages]
        cells = [
            (name, each.status, f"{each.duration_ms / 1000:,.1f}") for name, each in zip(names, stages, strict=True)
        ]
        yield Heading("Stages")
        yield Bars("Time in each stage, which is not a measure of the engine.", "seconds", names, {"stage": seconds})
        yield Table(("stage", "outcome", "seconds"), cells, (2,))
