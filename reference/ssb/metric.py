"""The geometric mean of the 13 query times, and that of each flight."""

from collections.abc import Mapping
from statistics import geometric_mean

FLIGHTS = {
    1: ("Q1.1", "Q1.2", "Q1.3"),
    2: ("Q2.1", "Q2.2", "Q2.3"),
    3: ("Q3.1", "Q3.2", "Q3.3", "Q3.4"),
    4: ("Q4.1", "Q4.2", "Q4.3"),
}
HEADLINE = "geometric_mean_ms"
METRICS = {HEADLINE: "Geometric mean (ms)", **{f"flight_{n}_ms": f"Flight {n} (ms)" for n in FLIGHTS}}


def means(seconds: Mapping[str, float]) -> dict[str, float]:
    """The metrics of one pass, from the time of every query."""
    flights = [[1000 * seconds[query] for query in flight] for flight in FLIGHTS.values()]
    everything = [time for flight in flights for time in flight]
    return {key: round(geometric_mean(times), 3) for key, times in zip(METRICS, [everything, *flights], strict=True)}
