"""A comparison's main table and the charts of the whole suite, both from one list of figures."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ....contracts.counting import counted, number, size
from ....reference.geometric_mean import MIX_NAME
from ....results.comparison_record import Comparison, FailedRun, Ratio, RunDetails
from ....results.record.figures import ConcurrencyLevel, Cost
from ...page import Bar, Block, Folded, Panel, Table, Text
from ..common import UNKNOWN, cost_unit, ratio_cells, ratio_text, seconds, stored
from .contenders import Contender, took_turns

Columns = dict[str, Sequence[str]]
NOT_MEASURED = "-"
OWN_RUNS = "These runs were made one after another, so the machine's drift is in their times. The turns overrule them."


class Figure(NamedTuple):
    title: str
    values: list[float | None]  # each contender's
    texts: list[str]
    charted: bool = True


def ranking_blocks(comparison: Comparison, contenders: Sequence[Contender]) -> Iterator[Block]:
    """Turns cancel the machine's drift, so they can contradict the stored runs. Those then get a table of their own."""
    own: Columns = {main_title(comparison): [number(each.standing.milliseconds) for each in contenders]}
    figures: Columns = {figure.title: figure.texts for figure in _figures(contenders)}
    if not comparison.confirmed:
        yield _table(contenders, own | figures, comparison.failed)
        return
    ratios = _ratio_columns([each.ratio for each in contenders])
    if not took_turns(contenders):
        yield _table(contenders, own | ratios | figures, comparison.failed)
        return
    sources = ["-", *("in turns" if each.in_turns else "in its own run" for each in contenders[1:])]
    yield _table(contenders, ratios | {"measured": sources}, comparison.failed)
    own |= _ratio_columns([each.own_ratio for each in contenders])
    table = _table(contenders, {f"own-run {title}": cells for title, cells in own.items()} | figures, ())
    yield Folded("Each platform's own run", [Text(OWN_RUNS, "note"), table], open=True)


def main_title(comparison: Comparison) -> str:
    """Over fewer queries, it is not the figure that the run itself reports."""
    queries = counted(len(comparison.entries[0].milliseconds), "query")
    name = MIX_NAME if comparison.weights else "geometric mean"
    return f"{name} ms of {queries}" if comparison.only_on else f"{name} ms"


def _ratio_columns(ratios: Sequence[Ratio | None]) -> Columns:
    return dict(zip(("ratio", "interval"), zip(*map(ratio_cells, ratios), strict=True), strict=True))


def _table(contenders: Sequence[Contender], columns: Columns, failed: Sequence[FailedRun]) -> Table:
    rows = [
        [str(each.standing.rank or "-"), each.name, *cells]
        for each, *cells in zip(contenders, *columns.values(), strict=True)
    ]
    rows += [["-", each.name, "failed", *[""] * (len(columns) - 1)] for each in failed]
    return Table(("rank", "platform", *columns), rows, range(2, 2 + len(columns)), keys=2)


def suite_panels(comparison: Comparison, contenders: Sequence[Contender]) -> Iterator[Panel]:
    """The first shows the ratios of the first table, as times if those are their quotients."""
    in_turns, bars = took_turns(contenders), []
    unit = 1 if in_turns else contenders[0].standing.milliseconds
    for each in contenders:
        ratio, low, high = each.ratio.range if each.ratio else (1, None, None)
        text = ratio_text(ratio) if in_turns else number(each.standing.milliseconds)
        bars.append(Bar(each.name, (ratio * unit, low and low * unit, high and high * unit), text))
    yield Panel("ratio" if in_turns else main_title(comparison), bars)
    for figure in _figures(contenders):
        if figure.charted and any(figure.values):
            figures = zip(contenders, figure.values, figure.texts, strict=True)
            yield Panel(figure.title, [Bar(each.name, (value or 0, None, None), text) for each, value, text in figures])


def _figures(contenders: Sequence[Contender]) -> list[Figure]:
    """Those of a test or a price appear only if a run has them."""
    runs = [each.details for each in contenders]

    def figure(
        title: str, read: Callable[[RunDetails], float | None], write: Callable[[float], str], none: str
    ) -> Figure:
        values = [read(run) if run else None for run in runs]
        return Figure(title, values, [none if value is None else write(value) for value in values])

    def level(run: RunDetails, clients: int) -> ConcurrencyLevel | None:
        return next((each for each in run.concurrency if each.clients == clients), None)

    def rate(clients: int) -> Figure:
        title = f"queries/s, {counted(clients, 'client')}"
        return figure(title, lambda run: (own := level(run, clients)) and own.queries_per_second, number, NOT_MEASURED)

    def latency(clients: int) -> Figure:
        levels = [run and level(run, clients) for run in runs]
        texts = [f"{number(own.p50_ms)} / {number(own.p95_ms)}" if own else NOT_MEASURED for own in levels]
        return Figure(f"p50/p95 ms, {counted(clients, 'client')}", [own and own.p95_ms for own in levels], texts, False)

    def cost(of_one: Callable[[Cost], float], one: str, many: str) -> Figure:
        count, words = cost_unit(min((of_one(run.cost) for run in runs if run and run.cost), default=1), one, many)
        return figure(f"cost of {words}", lambda run: run.cost and count * of_one(run.cost), number, NOT_MEASURED)

    on_disk = figure("stored", lambda run: run.resources.storage_bytes, size, UNKNOWN)
    always = [
        figure("load time", lambda run: run.resources.load_seconds, seconds, UNKNOWN),
        on_disk._replace(texts=[stored(run.resources, run.in_memory) if run else UNKNOWN for run in runs]),
        figure("peak memory", lambda run: run.resources.peak_memory_bytes, size, UNKNOWN),
        figure("CPU a pass", lambda run: run.resources.cpu_seconds, seconds, UNKNOWN),
        figure("spill a pass", lambda run: run.resources.spill_bytes, size, UNKNOWN),
    ]
    building = [
        figure("indexing time", lambda run: run.resources.design_seconds, seconds, "none")._replace(charted=False),
        figure("indexes stored", lambda run: run.resources.design_bytes, size, "none")._replace(charted=False),
    ]
    clients = sorted({each.clients for run in runs if run for each in run.concurrency})
    asked = [
        *(building if any(run and run.platform.design_digest for run in runs) else ()),
        figure("cold geomean ms", lambda run: run.cold and run.cold.geometric_mean_ms, number, NOT_MEASURED),
        *map(rate, clients),
        *map(latency, clients[-1:]),
        cost(lambda own: own.per_pass, "pass", "passes")._replace(charted=False),
        cost(lambda own: own.per_1000_queries / 1000, "query", "queries"),
    ]
    means: list[float | None] = [each.standing.geometric_mean_ms for each in contenders]
    beside_mix = [Figure("geometric mean ms", means, list(map(number, means)))] * bool(contenders[0].entry.weights)
    return [*beside_mix, *(always if any(always[0].values) else ()), *(each for each in asked if any(each.values))]
