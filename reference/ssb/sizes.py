"""How SSB grows with the scale factor."""

from math import ceil, log
from typing import Any

from ...contracts.errors import invalid

DAYS = 2556  # at every scale: below 1, ssb-dbgen would cut the calendar short and leave most orders without a date


def _scaled(at_scale_one: int, scale: float) -> int:
    """Truncates a product of floats, as ssb-dbgen does."""
    return max(1, int(at_scale_one * scale))


def customers(scale: float) -> int:
    return _scaled(30_000, scale)


def suppliers(scale: float) -> int:
    return _scaled(2_000, scale)


def orders(scale: float) -> int:
    return _scaled(1_500_000, scale)


def parts(scale: float) -> int:
    return _scaled(200_000, scale if scale < 1 else int(scale).bit_length())


def parts_sold(scale: float) -> int:
    """The table grows with the binary logarithm, but the keys that orders draw only with the natural one."""
    return _scaled(200_000, scale if scale < 1 else 1 + int(log(scale)))


def buying_customer(drawn: Any, last: int) -> Any:
    """Every third customer never orders, so the next does, or at the end the one before. Takes integers or arrays."""
    return drawn + (drawn % 3 == 0) * (1 - 2 * (drawn == last))


def check_scale(scale: float) -> None:
    if scale < 1 and round(scale, 3) != scale:
        message = f"SSB is not generated at scale {scale:g}: it is not a whole number of thousandths."
        raise invalid("scale", message, f"Use {ceil(scale * 1000) / 1000:g}.")
