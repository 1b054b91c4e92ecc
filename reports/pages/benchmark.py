"""A benchmark run's report."""

from collections import defaultdict
from collections.abc import Iterator

from ...contracts.counting import counted, first_few, number, size
from ...results.record import Result
from ...results.record.figures import QueryStatistics
from ...results.stored import warnings_of
from ..page import Bars, Block, Bullets, Error, Fields, Heading, Page, Table, Text, Timeline, Verdicts, warning_blocks
from .common import LEVEL_HEADER, cost_unit, environment_blocks, level_cells, result_page, seconds, stored

METRIC, QUERIES, DEVIATIONS = "Metric", "Queries", "Deviations from the specification"


def page(result: Result) -> Page:
    figures = [*_metric(result), *_queries(result), *_measures(result), *_throughput(result), *_stages(result)]
    deviations = [Heading(DEVIATIONS), Bullets(result.deviations)] if result.deviations else []
    environment = environment_blocks(result.system, result.platform)
    return result_page(result, *figures, *environment, *deviations, first=[*_headline(result), *_failed(result)])


def brief(result: Result) -> Page:
    statistics, run = result.summary.per_query, result.run.id
    cells = [(row.query, f"{row.mean_ms:,.1f}", _variation(row)) for row in statistics]
    queries = Table(("query", "mean ms", "cv"), cells, (1, 2), bars=[row.mean_ms for row in statistics])
    metric = [block for block in _metric(result) if block != Heading(METRIC)]
    blocks = [*_failed(result), Verdicts(result.verdicts), *([queries] if cells else ()), *metric, *_measures(result)]
    if left_out := [each.partition(": ")[0] for each in result.platform.design_left_out]:
        blocks.append(Text(f"Left out of the design: {first_few(left_out)}.", "note"))
    blocks += warning_blocks(warnings_of(result))
    blocks += [Error(result.error, to_stderr=True)] if result.error else []
    blocks.append(Text(f"\nStored as run {run}. For settings and deviations: benchgate show {run}"))
    return Page(result.title, result.status, blocks)


def _headline(result: Result) -> Iterator[Block]:
    if timing := result.summary.timing:
        queries = counted(len(result.benchmark.queries), "query")
        trial = ", in a trial" * (result.status == "trial") + " with unconfirmed answers" * bool(result.unconfirmed)
        yield Text(f"Geometric mean of {queries}: {number(timing.geometric_mean_ms)} ms{trial}.", "answer")


def _failed(result: Result) -> Iterator[Block]:
    if failed := result.failed_queries:
        cells = [(each.query, each.stage.replace("_", " "), each.reason) for each in failed]
        yield Text(f"{counted(len(failed), 'query')} failed, and no timing includes {'them' if failed[1:] else 'it'}.")
        yield Table(("query", "failed in", "why"), cells)


def _metric(result: Result) -> Iterator[Block]:
    if metrics := result.summary.tpc_metrics:
        figures = [(s.name, f"{value:,.1f}", f"{s.mean:,.1f} ± {s.stdev:,.1f}") for value, s in metrics.figures()]
        yield Heading(METRIC)
        yield Table(("metric", "reported", "mean of iterations"), figures, (1, 2))
        yield Text(metrics.label, "note")


def _measures(result: Result) -> Iterator[Block]:
    used, cold, cost = result.resources, result.summary.cold, result.summary.cost
    if used.load_seconds is not None:
        fields = {
            "load time": seconds(used.load_seconds),
            "stored": stored(used, bool(result.evidence("load").get("in_memory"))),
            "peak memory": size(used.peak_memory_bytes),
            "CPU a pass": seconds(used.cpu_seconds),
            "spill a pass": size(used.spill_bytes),
        }
        if used.design_seconds is not None:
            stored_part = f", and {size(used.design_bytes)} of what is stored" if used.design_bytes else ""
            fields["indexes, statistics"] = f"{seconds(used.design_seconds)} of the load{stored_part}"
        if cold:
            fields["cold"] = (
                f"geometric mean {number(cold.geometric_mean_ms)} ms, {seconds(cold.total_ms / 1000)} in all"
            )
        if cost:
            each = _cost(cost.per_pass, "pass", "passes"), _cost(cost.per_1000_queries / 1000, "query", "queries")
            fields["cost"] = f"{', '.join(each)}, at {cost.price_per_hour:g} an hour"
        yield from (Heading("Resources"), Fields(fields))
    if levels := result.summary.concurrency:
        yield Heading("Concurrency")
        yield Table(LEVEL_HEADER, list(map(level_cells, levels)), range(len(LEVEL_HEADER)))


def _cost(of_one: float, one: str, many: str) -> str:
    count, words = cost_unit(of_one, one, many)
    return f"{number(of_one * count)} for {words}"


def _queries(result: Result) -> Iterator[Block]:
    times = result.power_milliseconds()
    if not (statistics := result.summary.per_query):
        return
    ranges = [(row.mean_ms, min(times[row.query]), max(times[row.query])) for row in statistics]
    caption = "Mean time in the power tests. The line runs from the fastest execution to the slowest."
    cells = [
        (row.query, *(f"{ms:,.1f}" for ms in spread), _variation(row))
        for row, spread in zip(statistics, ranges, strict=True)
    ]
    yield Heading(QUERIES)
    yield Bars(caption, "milliseconds", [row.query for row in statistics], ranges)
    header = ("query", "mean ms", "fastest", "slowest", "variation")
    if cold := result.summary.cold:
        times = {query: f"{ms:,.1f}" for query, ms in cold.milliseconds.items()}
        header, cells = (*header, "cold ms"), [(*row, times.get(row[0], "")) for row in cells]
    yield Table(header, cells, range(1, len(header)), bars=[row.mean_ms for row in statistics])


def _variation(row: QueryStatistics) -> str:
    return "" if row.cv is None else f"{row.cv:.0%}"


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
        yield Text("; ".join(f"{name}: {end:,.2f} s" for name, end in ends.items()) + ".")
        yield from (Timeline(name, streams) for name, streams in tests.items() if len(streams) > 1)


def _stages(result: Result) -> Iterator[Block]:
    if stages := {name.replace("_", " "): stage for name, stage in result.phases.items()}:
        lengths = [(stage.duration_ms / 1000, None, None) for stage in stages.values()]
        cells = [(name, stage.status, f"{stage.duration_ms / 1000:,.1f}") for name, stage in stages.items()]
        yield Heading("Stages")
        yield Bars("Time in each stage, which is not a measure of the engine.", "seconds", list(stages), lengths)
        yield Table(("stage", "outcome", "seconds"), cells, (2,))
