"""The random number generator of the TPC's tools: x becomes 16807 x mod (2^31 - 1)."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MODULUS = 2**31 - 1
MULTIPLIER = 16807


def state(seed: int, steps: int) -> int:
    return seed * pow(MULTIPLIER, steps, MODULUS) % MODULUS


def uniform(x: int, low: int, high: int) -> int:
    """Divides first, in floats, as the tools do."""
    return low + int(x / MODULUS * (high - low + 1))


def states(seed: int, first: int, count: int) -> "NDArray[np.int64]":
    """The states after `first`, `first + 1`, ... steps. Each round doubles the stretch that is known."""
    import numpy as np

    values = np.empty(count, np.int64)
    values[:1] = state(seed, first)
    known = 1
    while known < count:
        more = min(known, count - known)
        values[known : known + more] = values[:more] * state(1, known) % MODULUS
        known += more
    return values


def uniforms(x: "NDArray[np.int64]", low: int, high: int) -> "NDArray[np.int64]":
    return low + (x / MODULUS * (high - low + 1)).astype("int64")
