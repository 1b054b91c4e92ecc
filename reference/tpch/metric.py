"""Power@Size, Throughput@Size and QphH@Size, with the rounding of clauses 5.3 and 5.4."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_HALF_UP, Decimal
from math import sqrt
from statistics import geometric_mean

HUNDREDTH = Decimal("0.01")


def rounded_time(seconds: float | Decimal) -> Decimal:
    return max(HUNDREDTH, Decimal(str(seconds)).quantize(HUNDREDTH, ROUND_HALF_UP))


def power_at_size(scale: float, queries: Sequence[float], refreshes: Sequence[float]) -> float:
    times = [rounded_time(seconds) for seconds in queries]
    if max(times) > 1000 * min(times):
        floor = max(times) / 1000
        times = [rounded_time(floor) if time < floor else time for time in times]
    return 3600 * scale / geometric_mean(map(float, [*times, *map(rounded_time, refreshes)]))


def throughput_at_size(scale: float, streams: int, seconds: float) -> float:
    # Nine places shed the float error of a sum of times, which would otherwise round a whole hundredth up.
    interval = Decimal(f"{seconds:.9f}").quantize(HUNDREDTH, ROUND_CEILING)
    return streams * 22 * 3600 * scale / float(interval)


def reported(power: float, throughput: float | None) -> dict[str, float]:
    if throughput is None:
        return {"power_at_size": _to_tenths(power)}
    power, throughput = _to_tenths(power), _to_tenths(throughput)
    composite = _to_tenths(sqrt(power * throughput))  # of the reported figures, so that a reader can check it
    return {"power_at_size": power, "throughput_at_size": throughput, "qphh_at_size": composite}


def _to_tenths(figure: float) -> float:
    return float(Decimal(str(figure)).quantize(Decimal("0.1"), ROUND_HALF_UP))
