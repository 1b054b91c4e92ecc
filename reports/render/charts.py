"""Charts as SVG. A plotting library takes a tenth of a second for each, and a dashboard has many thousands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from math import ceil, exp, floor, log, log10

from ..page import Bars, Timeline, needs_log_scale

COLOURS = ("#2f6fb0", "#e08a1e", "#2e9a6b", "#b0468c", "#7a68c4", "#8a6a4a", "#3aa6b9", "#6b7280")
WIDTH, MARGIN, LETTER, AXIS = 440, 16, 6.6, 36
LONGEST_LABEL = 24
Scale = Callable[[float], float]


def svg(chart: Bars | Timeline) -> str:
    labels = list(chart.labels if isinstance(chart, Bars) else chart.streams)
    longest = max(map(len, labels), default=0)
    above = longest > LONGEST_LABEL  # each name then gets a line of its own, since cutting could make two alike
    left = MARGIN if above else 8 + LETTER * longest
    if isinstance(chart, Timeline):
        row, unit = 24, "seconds"
        x, ticks = _axis([start + length for spans in chart.streams.values() for _, start, length in spans], left)
        marks = _spans(chart, x, row)
    else:
        row, unit, values = 32 if above else 18, chart.unit, [value for each in chart.ranges for value in each if value]
        is_log = chart.ratios or needs_log_scale(value for value, _, _ in chart.ranges)
        x, ticks = _log_axis([*values, 0.9, 1.1] if chart.ratios else values, left) if is_log else _axis(values, left)
        marks = _bars(chart, x, row, as_points=is_log)
        unit += " (log scale)" * (is_log and not chart.ratios)
    bottom = row * len(labels)
    grid = "".join(f"M{x(tick):.0f} 0V{bottom}" for tick in ticks)
    names = (_text(left - 6, row * at + (11 if above else row / 2 + 4), label) for at, label in enumerate(labels))
    numbers = (_text(x(tick), bottom + 14, f"{tick:,g}") for tick in ticks)
    return (
        f'<svg viewBox="0 0 {WIDTH} {bottom + AXIS}" font-size="11" role="img" aria-label="{escape(chart.caption)}">'
        f'<path d="{grid}" stroke="#e3e7eb"/>{"".join(marks)}'
        f'<g text-anchor="{"start" if above else "end"}">{"".join(names)}</g>'
        f'<g text-anchor="middle">{"".join(numbers)}{_text((left + WIDTH) / 2, bottom + 30, unit)}</g></svg>'
    )


def _bars(chart: Bars, x: Scale, row: int, *, as_points: bool) -> Iterator[str]:
    """A bar's length would mean nothing on a logarithmic axis, which has no zero."""
    rows, colour = [(row * (at + 1) - 9, *each) for at, each in enumerate(chart.ranges) if each[0]], COLOURS[0]
    spreads = "".join(f"M{x(low):.1f} {y}H{x(high):.1f}" for y, _, low, high in rows if low is not None and high)
    if chart.ratios:
        yield f'<path d="M{x(1):.0f} 0v{row * len(rows)}" stroke="#1c2430"/>'
    if as_points:
        points = "".join(f"M{x(value):.1f} {y}h0" for y, value, _, _ in rows)
        yield f'<path d="{points}" stroke="{colour}" stroke-width="6" stroke-linecap="round"/>'
    else:
        bars = "".join(f"M{x(0):.1f} {y}H{x(value):.1f}" for y, value, _, _ in rows)
        yield f'<path d="{bars}" stroke="{colour}" stroke-width="12"/>'
    yield f'<path d="{spreads}" stroke="{colour if as_points else "#1c2430"}"/>'


def _spans(chart: Timeline, x: Scale, row: int) -> Iterator[str]:
    lanes = [
        (name, x(start), x(start + seconds), round(row * (at + 0.5)))
        for at, spans in enumerate(chart.streams.values())
        for name, start, seconds in spans
    ]
    for first, colour in enumerate((COLOURS[0], "#5b93c9")):
        path = "".join(f"M{start:.1f} {y}H{end:.1f}" for _, start, end, y in lanes[first::2])
        yield f'<path d="{path}" stroke="{colour}" stroke-width="{row - 5}"/>'
    names = (_text((start + end) / 2, y + 3, name) for name, start, end, y in lanes if end - start > 6 * len(name))
    yield f'<g fill="#fff" font-size="8" text-anchor="middle">{"".join(names)}</g>'


def _axis(values: Iterable[float], left: float) -> tuple[Scale, Sequence[float]]:
    most = max(values, default=0) or 1
    power = 10 ** floor(log10(most / 5))
    step = next(times * power for times in (1, 2, 5, 10, 20) if 5 * times * power >= most)
    stretch = (WIDTH - MARGIN - left) / most
    return (lambda value: left + stretch * value), [step * at for at in range(floor(most / step) + 1)]


def _log_axis(values: Iterable[float], left: float) -> tuple[Scale, Sequence[float]]:
    logs = list(map(log, values))
    low, high = min(logs), max(logs)
    step = next((log(base) for base in (1.1, 1.25, 1.5, 2, 10) if 6 * log(base) >= high - low), log(1000))
    ticks = [float(f"{exp(step * at):.3g}") for at in range(ceil(low / step), floor(high / step) + 1)]
    stretch = (WIDTH - 2 * MARGIN - left) / (high - low)
    return (lambda value: left + MARGIN + stretch * (log(value) - low)), ticks


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}">{escape(text)}</text>'
