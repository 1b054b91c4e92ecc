"""Bring a dashboard up to date. It keeps notes on what it wrote, and writes again only what has changed since."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from pydantic import Field

from ...contracts.sample import Record
from ...results import store
from ...results.history import series as history
from ...results.history.change_points import SHORTEST_SEGMENT
from ...results.stored import Point
from ...storage.files import locked, writing
from ...storage.home import folder
from .contents import FOLDER, RUNS, Note, signer_mark, write_data, write_run, write_series
from .own_files import OwnFiles, digest

SITE = Path(__file__).with_name("site")
NOTES = f"{FOLDER}/notes.txt"
WORTH_PROCESSES = 300  # runs to write, from which other processes save more time than starting them takes


class Built(Record):
    index: Path
    runs: int
    series: int
    written: int = Field(description="Runs whose pages this build wrote. The others were up to date.")
    refused: list[str] = Field(description="Stored files that are edited or unreadable, and are left out.")


def build(out: Path) -> Built:
    check_folder(out)
    with writing(out, "out"), locked(out / FOLDER / ".lock"):
        return _build(OwnFiles(out.absolute()))


def check_folder(out: Path) -> None:
    """Refuse, before anything is written, a folder in which a file of the user's is in the way."""
    with writing(out, "out"):
        for name in (*_fixed_files(), f"{FOLDER}/index.js"):
            OwnFiles(out).claim(name)
        (out / FOLDER).mkdir(parents=True, exist_ok=True)


def last_change() -> list[int]:
    """Moves when a result, a signer or the verdict of a rerun is added or removed."""
    return [folder(name).stat().st_mtime_ns for name in ("results", "signers", "reruns")]


def _build(site: OwnFiles) -> Built:
    earlier = json.loads(site.claim(NOTES) or "{}")
    if earlier.get("code") != _code():
        earlier = {"runs": {}, "series": {}}
    sizes = site.listing(RUNS) | site.listing(f"{FOLDER}/series")
    runs, written = _runs(site, earlier["runs"], sizes)
    shown = list({note["row"]["id"]: note for note in runs.values() if "row" in note}.values())
    by_series = history.in_series(Point(*note["point"]) for note in shown if note["point"])
    series = _series(site, by_series.values(), earlier["series"], sizes)
    refused = [note["refused"] for note in runs.values() if "refused" in note]
    write_data(site, "index", _index(shown, list(by_series.values()), list(series.values()), refused))
    for name, content in _fixed_files().items():
        site.write(name, content)
    for place, notes in ((RUNS, runs), (f"{FOLDER}/series", series)):
        site.keep_only(place, {name for note in notes.values() for name in note["files"]})
    site.write(NOTES, json.dumps({"code": _code(), "runs": runs, "series": series}))
    return Built(index=site.root / "index.html", runs=len(shown), series=len(series), written=written, refused=refused)


def _runs(site: OwnFiles, earlier: dict[str, Note], sizes: dict[str, int]) -> tuple[dict[str, Note], int]:
    """The notes, newest first, and how many are new. Any edit to a result moves its file's time of change."""
    paths = {f"{path.name} {(s := path.stat()).st_size} {s.st_ctime_ns}": path for path in store.stored()}
    mark = cache(signer_mark)

    def holds(note: Note | None) -> bool:
        return bool(note and "row" in note and _is_there(note, sizes) and note["signer"] == mark(note["key"]))

    stale = [stamp for stamp in paths if not holds(earlier.get(stamp))]
    notes = _each(partial(write_run, site), [paths[stamp] for stamp in stale], len(stale))
    known = earlier | dict(zip(stale, notes, strict=True))
    return {stamp: known[stamp] for stamp in paths}, sum("row" in note for note in notes)


def _series(
    site: OwnFiles, groups: Iterable[list[Point]], earlier: dict[str, Note], sizes: dict[str, int]
) -> dict[str, Note]:
    mark = cache(signer_mark)
    stamped = {
        digest(repr((points, mark(points[0].signer), history.reruns(history.id_of(points[0].series)))).encode()): points
        for points in groups
    }
    stale = [stamp for stamp in stamped if not (stamp in earlier and _is_there(earlier[stamp], sizes))]
    work = sum(min(len(stamped[stamp]), history.WINDOW) for stamp in stale)
    notes = _each(partial(write_series, site), [stamped[stamp] for stamp in stale], work // 4)
    known = earlier | dict(zip(stale, notes, strict=True))
    return {stamp: known[stamp] for stamp in stamped}


def _index(shown: list[Note], groups: list[list[Point]], series: list[Note], refused: list[str]) -> dict[str, Any]:
    series_of = {
        point.run_id: note["card"]["id"] for points, note in zip(groups, series, strict=True) for point in points
    }
    disclaimers = {text: at for at, text in enumerate(dict.fromkeys(note["row"]["disclaimer"] for note in shown))}
    rows = [
        row
        | {"disclaimer": disclaimers[row["disclaimer"]], "signer": note["signer"], "series": series_of.get(row["id"])}
        for note in shown
        for row in [note["row"]]
    ]
    return {
        "updated": f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
        "window": history.WINDOW,
        "fewest_runs": 2 * SHORTEST_SEGMENT,
        "runs": rows,
        "disclaimers": list(disclaimers),
        "series": [note["card"] for note in series],
        "refused": refused,
    }


def _each(write: Callable[[Any], Note], items: Sequence[Any], runs: int) -> list[Note]:
    if runs < WORTH_PROCESSES:
        return list(map(write, items))
    # Spawned, because `serve` builds from a process with threads, which cannot safely fork.
    workers = min(os.cpu_count() or 1, 8)
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        return list(pool.map(write, items, chunksize=min(50, 1 + len(items) // (4 * workers))))


def _is_there(note: Note, sizes: dict[str, int]) -> bool:
    return all(sizes.get(name) == size for name, size in note["files"].items())


def _fixed_files() -> dict[str, str]:
    files = (file for file in SITE.iterdir() if file.suffix in (".html", ".css", ".js"))
    return {f.name if f.name == "index.html" else f"{FOLDER}/{f.name}": f.read_text("utf-8") for f in files}


@cache
def _code() -> str:
    """Another release words its pages otherwise, and so writes them all again."""
    found = (file for package in ("reports", "results") for file in (SITE.parents[2] / package).rglob("*"))
    files = sorted(file for file in found if file.suffix in (".py", ".html", ".css"))
    return digest(b"".join(file.read_bytes() for file in files))
