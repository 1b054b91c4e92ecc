"""A bisection's report."""

from ...results.bisect.record import BisectResult
from ..page import Block, Heading, Page, Table, Text
from .common import result_page


def page(result: BisectResult) -> Page:
    blocks: list[Block] = []
    if search := result.search:
        order = {release: number for number, release in enumerate(search.releases)}
        trials = sorted(result.trials, key=lambda each: order.get(each.release, 0))
        cells = [(each.release, each.verdict, each.run_id or "", each.reason) for each in trials]
        note = f"{len(trials)} of {len(order)} releases were tried. For one's details: benchgate show RUN"
        blocks += [Heading("Releases"), Table(("release", "verdict", "run", "reason"), cells), Text(note, "note")]
    return result_page(result, *blocks)
