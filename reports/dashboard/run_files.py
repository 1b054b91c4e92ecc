"""What the dashboard holds for one stored result: its page, its half of a side by side, and its row in the list."""

import json
import re
from html import escape
from pathlib import Path
from typing import Any

from ...contracts.errors import ClientError
from ...results import store
from ...results.comparison.likeness import likeness_of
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
