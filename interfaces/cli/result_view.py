"""A result in the terminal."""

from rich.bar import Bar
from rich.table import Table
from rich.text import Text

from ...reports.page import Verdicts
from ...reports.pages.benchmark import failed_blocks, measure_blocks
from ...reports.pages.common import machine_fields, platform_fields
from ...results.record import Metrics, QueryStatistics, Result
from ...results.stored import warnings_of
from .page_view import print_block, print_title
from .terminal import console, print_error, print_fields, print_table


def print_result(result: Result, *, in_full: bool = False) -> None:
    out = console()
    print_title(result.status, result.title)
    if result.failed_queries:
        for block in failed_blocks(result):
            print_block(block)
        out.print()
    print_block(Verdicts(result.verdicts), "red" if result.error else "yellow")
    if result.summary.per_query:
        out.print()
        out.print(_bars(result.summary.per_query, side_by_side=2 if out.width >= 80 else 1))
    if result.summary.tpc_metrics:
        out.print()
        _print_metrics(result.summary.tpc_metrics)
    for block in measure_blocks(result):
        print_block(block)
    if in_full:
        out.print()
        _print_circumstances(result)
    if warnings := warnings_of(result):
        out.print()
        print_fields((Text("warning", "yellow"), warning) for warning in warnings)
    if result.error:
        out.print()
        out.file.flush()
        print_error(result.error.model_dump(), stderr=not in_full)
    if not in_full:
        out.print(f"\nStored as run {result.run.id}. For settings and deviations: benchgate show {result.run.id}")
    elif result.command:
        out.print(f"\nTo repeat it: {result.command}", soft_wrap=True)


def _bars(rows: list[QueryStatistics], side_by_side: int) -> Table:
    table, longest = Table(box=None, pad_edge=False, header_style="bold"), max(row.mean_ms for row in rows)
    side_by_side = side_by_side if len(rows) > 8 else 1
    for _ in range(side_by_side):
        table.add_column("query")
        table.add_column("mean ms", justify="right")
        table.add_column("cv", justify="right")
        table.add_column()
    cells = [
        (row.query, f"{row.mean_ms:,.1f}", "" if row.cv is None else f"{row.cv:.0%}", bar)
        for row in rows
        for bar in [Bar(longest, 0, max(row.mean_ms, longest / 110), width=14, color="cyan")]
    ]
    height = -(-len(cells) // side_by_side)
    for line in range(height):
        table.add_row(*(cell for row in cells[line::height] for cell in row))
    return table


def _print_metrics(metrics: Metrics) -> None:
    rows = [
        (spread.name, Text(f"{figure:,.1f}", "bold"), f"{spread.mean:,.1f} ± {spread.stdev:,.1f}")
        for figure, spread in metrics.figures()
    ]
    print_table(("metric", "reported", "mean of iterations"), rows)
    console().print(Text(metrics.label, "dim"))


def _print_circumstances(result: Result) -> None:
    fields = [
        ("run", f"{result.run.id}, {result.run.timestamp:%Y-%m-%d %H:%M:%S} UTC, seed {result.run.seed}"),
        *machine_fields(result.system).items(),
        *platform_fields(result.platform).items(),
        ("stages", ", ".join(f"{name} {stage.duration_ms / 1000:.1f} s" for name, stage in result.phases.items())),
        *(("deviation", deviation) for deviation in result.deviations),
    ]
    print_fields((name, text) for name, text in fields if text)
