"""The outcome of `compare --fail-if-slower`, short enough for a pull request."""

from collections.abc import Iterator

from ...results.comparison.gate import MOST_ROWS, GatedComparison
from ..deviations import deviation_blocks, replacement_notes
from ..page import Block, Page, Table, Text, interval, warning_blocks


def side_by_side(comparison: GatedComparison) -> Page:
    return Page(comparison.title, "passed" if comparison.gate.passed else "failed", list(_blocks(comparison)))


def _blocks(comparison: GatedComparison) -> Iterator[Block]:
    gate, (base, run) = comparison.gate, comparison.entries
    worst = sorted((each for each in gate.queries if each.slower), key=lambda each: -each.ratio)[:MOST_ROWS]
    rows = [
        (each.name, f"{each.ratio:.2f}", interval(each.low, each.high), "slower" if each.slower else "")
        for each in (gate.suite, *worst)
        if each
    ]
    yield Text(gate.finding)
    if rows:
        yield Table(("query", "ratio", "interval", "verdict"), rows, (1, 2))
        yield Text(f"These ratios hold {comparison.only_on}. " * bool(comparison.only_on) + gate.sensitivity)
    yield from replacement_notes(comparison.deviations)
    yield from warning_blocks(comparison.warnings)
    yield from deviation_blocks(comparison.deviations)
    yield Text(f"A ratio is the time of run {run.run_id} over that of the baseline, {base.run_id}.", "note")
