"""How TPC-H grows with the scale factor, and which scales and stream counts it allows."""

from bisect import bisect_right
from typing import Any

from ...contracts.counting import counted
from ...contracts.errors import invalid
from ..outline import LISTED_SCALES

ROWS_AT_SCALE_ONE = {
    "supplier": 10_000,
    "customer": 150_000,
    "part": 200_000,
    "partsupp": 800_000,
    "orders": 1_500_000,
}
LAST_REFRESH_SET = 999  # from set 1000, dbgen deletes orders that do not exist


def rows(table: str, scale: float) -> int:
    return ROWS_AT_SCALE_ONE[table] * round(scale * 1000) // 1000


def orders_per_refresh(scale: float) -> int:
    return 1500 * int(scale) if scale >= 1 else 10 * (rows("orders", scale) // 10_000)


# These take plain integers, NumPy arrays and Polars expressions alike.
def order_key(row: Any) -> Any:
    """Base orders use the first 8 of every 32 keys."""
    return row // 8 * 32 + row % 8


def supplier_of(part: Any, choice: Any, suppliers: int) -> Any:
    return (part + choice * (suppliers // 4 + (part - 1) // suppliers)) % suppliers + 1


def check_scale(scale: float) -> None:
    thousandths = round(scale * 1000)
    if scale >= 1 or (thousandths / 1000 == scale and not _flaw(scale)):
        return
    nearest = next(n / 1000 for n in range(max(1, thousandths), 1001) if not _flaw(n / 1000))
    reason = "it is not a whole number of thousandths" if thousandths / 1000 != scale else _flaw(scale)
    raise invalid("scale", f"TPC-H cannot be generated correctly at scale {scale:g}: {reason}.", f"Use {nearest:g}.")


def _flaw(scale: float) -> str | None:
    suppliers = rows("supplier", scale)
    for part in range(1, rows("part", scale) + 1, suppliers):
        if len({supplier_of(part, choice, suppliers) for choice in range(4)}) < 4:
            return "partsupp would have duplicate keys"
    return None if orders_per_refresh(scale) else "its refresh sets would be empty"


def check_streams(scale: float, streams: int | None, iterations: int) -> int:
    least = 1 + max(1, bisect_right(LISTED_SCALES, scale))
    streams = streams or least
    if streams < least:
        message = f"TPC-H needs at least {least} throughput streams at scale {scale:g}, not {streams}."
        raise invalid("streams", message, f"Use {least} or more, or run the power phase alone.")
    if (sets := iterations * (streams + 1)) > LAST_REFRESH_SET:
        asked = f"{streams} streams for {counted(iterations, 'iteration')}"
        message = f"{asked} need {sets} refresh sets; {LAST_REFRESH_SET} exist."
        raise invalid("streams", message, "Use fewer streams or fewer iterations.")
    return streams
