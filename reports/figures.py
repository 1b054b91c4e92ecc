"""How a run's figures are written, so that each reads the same in every report."""

from ..contracts.counting import number
from ..results.record import ConcurrencyLevel, Resources

UNKNOWN = "unknown"
LEVEL_HEADER = ("clients", "queries/s", "p50 ms", "p95 ms", "queries run")


def seconds(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.{2 if value < 10 else 1}f} s"


def size(count: float | None) -> str:
    if not count:
        return UNKNOWN if count is None else "0"
    unit, name = next(((u, n) for u, n in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")) if count >= u), (1e3, "kB"))
    return f"{count / unit:,.{0 if count >= 100 * unit else 1}f} {name}"


def stored(resources: Resources, in_memory: bool) -> str:
    return "in memory" if in_memory and resources.storage_bytes is None else size(resources.storage_bytes)


def level_cells(level: ConcurrencyLevel) -> tuple[str, ...]:
    figures = map(number, (level.queries_per_second, level.p50_ms, level.p95_ms))
    return str(level.clients), *figures, f"{level.queries:,}"
