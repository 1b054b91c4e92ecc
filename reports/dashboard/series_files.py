"""What the dashboard holds for one series: its card on the first page, and a file with every query's trend."""

from typing import Any

from ...results.history import series as history
from ...results.history.change_points import SMALLEST_STEP
from ...results.history.series import Series
from ...results.stored import Point
from .own_files import OwnFiles
from .run_files import Note, signer_mark, write_data


def write_series(site: OwnFiles, newest_first: list[Point]) -> Note:
    series, points = history.series(newest_first), newest_first[::-1]
    times = [point.query_times() for point in points]
    runs = [_run(point) for point in points]
    suite = _trend(series, [point.geometric_mean_ms for point in points])
    queries = [
        {"name": query, **_trend(of_query, [each.get(query) for each in times])}
        for query in times[-1]
        for of_query in [history.series(newest_first[: history.WINDOW], query)]
    ]
    whole = {"runs": runs, "suite": suite, "queries": queries, "warnings": series.warnings}
    file = write_data(site, f"series/{series.id}", whole)
    slower = [(each["name"], each["slowdown"]) for each in queries if each["slowdown"] > 1]
    card = {
        "id": series.id,
        "title": series.model_copy(update={"signer": None}).title,
        "where": series.key["hardware"] + (f"; key {series.signer.public_key[:16]}" if series.signer else ""),
        "signer": signer_mark(newest_first[0].signer),
        "total": series.total,
        "runs": runs[-history.WINDOW :],
        "suite": {**suite, "times": suite["times"][-history.WINDOW :]},
        "slower_queries": sorted(slower, key=lambda each: -each[1]),
    }
    return {"card": card, "files": {file: site.size(file)}}


def _run(point: Point) -> dict[str, Any]:
    time = point.timestamp[:16].replace("T", " ")
    shown = {"version": point.version, "label": point.label, "method": point.method_version}
    return {"id": point.run_id, "time": time, **shown}


def _trend(series: Series, times: list[Any]) -> dict[str, Any]:
    steps = [
        {
            "before": change.before.run_id,
            "after": change.after.run_id,
            "day": f"{change.after.timestamp:%Y-%m-%d}",
            "ratio": change.ratio,
            "net": change.net_ratio,
            "rerun": change.rerun and change.rerun.model_dump(),
        }
        for change in series.changes
    ]
    # A partial fix is a step down that leaves the series slower than it began.
    worst = max((max(last.ratio, last.net_ratio) for last in series.changes[-1:]), default=1)
    slowdown = worst if worst > SMALLEST_STEP else 1
    return {"times": [ms and round(ms, 4) for ms in times], "steps": steps, "slowdown": slowdown}
