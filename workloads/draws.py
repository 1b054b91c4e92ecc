"""Which of a parameter's values a seed gives a query. It needs only their number, so `verify` needs no data."""

import zlib
from collections.abc import Mapping
from itertools import count
from math import gcd, prod


def positions(query: str, counts: Mapping[str, int], seed: int) -> dict[str, int]:
    """Consecutive seeds give different combinations of the values, until every one has been used."""
    total = prod(counts.values())
    # The stride moves each parameter by a good part of its values, so that a short run spreads over them.
    places = [prod(list(counts.values())[:index]) for index in range(len(counts))]
    start = sum(place * max(1, size * 382 // 1000) for place, size in zip(places, counts.values(), strict=True))
    stride = next(step for step in count(start) if gcd(step, total) == 1)
    number = (zlib.crc32(query.encode()) + seed * stride) % total
    return {name: number // place % size for place, (name, size) in zip(places, counts.items(), strict=True)}
