"""What the dashboard holds for each stored result and for each series."""

import json
import re
from html import escape
from pathlib import Path
from typing import Any

from ...contracts.errors import ClientError
from ...results import store
from ...results.comparison.likeness import likeness_of
from ...results.history import series as history
from ...results.history.change_points import SMALLEST_STEP
from ...results.history.series import Series
from ...results.signers import signer_of
from ...results.store.subjects import benchmark_of, platforms_of
from ...results.stored import Point, Stored
from ..pages import page_of
from .own_files import OwnFiles, digest

FOLDER = "dashboard"
RUNS = f"{FOLDER}/runs"
INDEX = "../../index.html"
# The side-by-side view opens the page at #framed, where the links would only lead into its frame.
STYLE = """
#framed { display: flex; flex-wrap: wrap; gap: .2rem 1.4rem; margin-bottom: 1rem; }
#framed a { color: #1f5c9e; } #framed:target { display: none; }
"""
Note = dict[str, Any]  # all that the next build needs to know of a result, so that it need not open it again


def write_data(site: OwnFiles, name: str, data: object) -> str:
    """As a script, since a page that is opened from disk may fetch nothing. Returns the file's name."""
    text = json.dumps(data, separators=(",", ":"))
    site.write(file := f"{FOLDER}/{name}.js", f"received({json.dumps(name)}, {text});")
    return file


def write_run(site: OwnFiles, path: Path) -> Note:
    """Its page, its half of a side by side, and its row in the list."""
    try:
        result = store.read(path)
        store.check_id(result, path)
        page, side, row = _page(result), _side(result), _row(result, point := result.point)
    except ClientError as error:
        return {"refused": error.message.replace(str(path), path.name), "files": {}}
    except (ValueError, LookupError, TypeError, ArithmeticError) as error:  # anyone can sign a senseless result
        return {"refused": f"{path.name} cannot be shown ({type(error).__name__}: {str(error)[:200]}).", "files": {}}
    site.write(file := f"{RUNS}/{result.run.id}.html", page)
    files = {name: site.size(name) for name in (file, write_data(site, f"runs/{result.run.id}", side))}
    return {
        "row": row,
        "point": point,
        "files": files,
        "key": result.public_key,
        "signer": signer_mark(result.public_key),
    }


def signer_mark(key: str | None) -> dict[str, Any] | None:
    """None for this installation's own results."""
    if key is None:
        return {"text": "unsigned", "known": False}
    return {"text": signer.mark, "known": signer.known} if (signer := signer_of(key)).mark else None


def _page(result: Stored) -> str:
    """Its report, with links to the rest of the dashboard."""
    from ..render import html  # slow to import, and a dashboard that is up to date does without it

    links = {
        "Trends": "trends",
        "Runs": "runs",
        **({"This run's trend": f"series?run={result.run.id}"} if result.point else {}),
        "Beside another run": f"runs?with={result.run.id}",
    }
    anchors = "".join(f'<a href="{INDEX}#{escape(view)}">{escape(text)}</a>' for text, view in links.items())
    head, body = html.rendered(page_of(result)).split("</head>\n<body>", 1)
    for run in filter(str.isalnum, result.parts):  # wherever the text, and not a tag, names one of its runs
        body = re.sub(rf"\b{run}\b(?![^<]*>)", f'<a href="{INDEX}#run?id={run}" target="_top">{run}</a>', body)
    return f'{head}<style>{STYLE}</style></head>\n<body><nav id="framed"><b>benchgate</b>{anchors}</nav>{body}'


def _row(result: Stored, point: Point | None) -> dict[str, Any]:
    document = result.model_dump(include={"request", "benchmark", "platform"})
    return {
        "id": result.run.id,
        "time": f"{result.run.timestamp:%Y-%m-%d %H:%M}",
        "kind": result.kind,
        "status": result.shown_status,
        "title": result.title,
        "benchmark": benchmark_of(document),
        "platforms": [each["platform"] for each in platforms_of(document)],
        "outcome": result.error.code if result.error else result.finding,
        "ms": point and round(point.geometric_mean_ms, 4),
        "negative": result.is_negative,
        "label": result.run_label,
        "disclaimer": result.label,
    }


def _side(result: Stored) -> dict[str, Any]:
    """Names that users chose are in lists: as keys, some would mean something to JavaScript."""
    try:
        likeness = likeness_of(result)
    except ClientError as error:
        return {"refusal": error.message}
    return {
        "work": [("kind", result.kind), *((name, str(value)) for name, value in likeness.work.items())],
        "conditions": [(warning, digest(repr(value).encode())) for warning, value in likeness.conditions.items()],
        "warnings": likeness.warnings,
        "figures": list(map(vars, likeness.figures)),
        "made_of": likeness.made_of,
        "parts": [{name: value for name, value in vars(each).items() if value is not None} for each in likeness.parts],
        "better_and_worse": likeness.better_and_worse,
        "changes": list(likeness.changes.items()),
    }


def write_series(site: OwnFiles, newest_first: list[Point]) -> Note:
    """Its card on the first page, and a file with every query's trend."""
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
