"""Which of a parameter's values a seed gives a query. It needs only their number, so `verify` needs no data."""

import zlib
from collections.abc import Mapping
from itertools import count
from math import gcd, prod
from random import Random

MOST_IN_A_SPREAD = 24


def names_in(*keys: str) -> list[str]:
    """Of the parameters that these keys draw, as a query writes them: `late.1,late.2` has 1 and 2."""
    return [name.rpartition(".")[2] for key in keys for name in key.split(",")]


def positions(query: str, counts: Mapping[str, int], seed: int) -> dict[str, int]:
    """Consecutive seeds give different combinations of the values, until every one has been used."""
    total = prod(counts.values())
    # The stride moves each parameter by a good part of its values, so that a short run spreads over them.
    places = [prod(list(counts.values())[:index]) for index in range(len(counts))]
    start = sum(place * max(1, size * 382 // 1000) for place, size in zip(places, counts.values(), strict=True))
    stride = next(step for step in count(start) if gcd(step, total) == 1)
    number = (zlib.crc32(query.encode()) + seed * stride) % total
    return {name: number // place % size for place, (name, size) in zip(places, counts.items(), strict=True)}


def spread(query: str, counts: Mapping[str, int]) -> list[dict[str, int]]:
    """Every combination if there are few. Otherwise some, in which each parameter goes from its first to its last."""
    if (total := prod(counts.values())) <= MOST_IN_A_SPREAD:
        return [positions(query, counts, seed) for seed in range(total)]
    steps = {name: Random(name).sample(range(MOST_IN_A_SPREAD), MOST_IN_A_SPREAD) for name in counts}
    return [
        {name: round(steps[name][number] * (size - 1) / (MOST_IN_A_SPREAD - 1)) for name, size in counts.items()}
        for number in range(MOST_IN_A_SPREAD)
    ]
