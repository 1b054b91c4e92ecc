"""The part of a comparison's report that shows its further rounds."""

from ...reports.page import Block, Heading, Table, Text, interval
from ..comparison_record import Comparison
from .settling import TIE

FINDINGS = {"slower": "slower", "faster": "faster", "tied": f"within {TIE:.0%}", "open": "not settled"}


def settling_blocks(comparison: Comparison) -> list[Block]:
    if not ((settling := comparison.settling) and settling.pairs):
        return []
    rows = [
        (
            p.name,
            p.against,
            str(p.rounds),
            f"{p.ratio.ratio:.3f}",
            interval(p.ratio.low, p.ratio.high),
            FINDINGS[p.verdict],
        )
        for p in settling.pairs
    ]
    return [
        Heading("In turns"),
        Table(("name", "against", "rounds", "ratio", "interval", "finding"), rows, (2, 3, 4), keys=2),
        Text("Turns cancel the machine's drift, so these ratios decide their ranks.", "note"),
    ]
