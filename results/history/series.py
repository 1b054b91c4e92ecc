"""Stored runs as series over time, one for each signer, hardware, benchmark, scale, platform and settings."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from statistics import geometric_mean
from typing import Any

from pydantic import Field

from ...contracts.counting import first_few, grouped
from ...contracts.errors import ClientError, unknown
from ...contracts.sample import Record
from ...reference.outline import find_query
from ...storage.home import folder
from ...storage.signed_json import read_signed, write_signed
from .. import store
from ..method import figures_version, version_warnings
from ..signers import Signer, signer_of
from ..signing import own_key
from ..store import index
from ..stored import Point
from .change_points import change_points

WINDOW = 60  # the latest runs of a series, in which changes are looked for


class Rerun(Record):
    run_id: str
    verdict: str


class Entry(Record):
    run_id: str
    timestamp: datetime
    version: str
    release: str | None
    geometric_mean_ms: float
    method_version: int
    label: str | None = None
    query_ms: float | None = Field(default=None, description="Of the series' query, if it has one.")

    @property
    def milliseconds(self) -> float:
        return self.query_ms or self.geometric_mean_ms


class Change(Record):
    ratio: float = Field(description="The new level's time over the old one's.")
    net_ratio: float = Field(description="The new level's time over that of the first level of these runs.")
    before: Entry
    after: Entry
    rerun: Rerun | None = Field(description="The interleaved rerun of both versions, if there has been one.")


class Series(Record):
    id: str
    key: dict[str, Any]
    query: str | None = Field(default=None, description="If set, the changes are in this query's time.")
    signer: Signer | None = Field(default=None, description="Null for this installation's own runs.")
    total: int
    runs: list[Entry] = Field(description=f"The latest {WINDOW}, oldest first.")
    changes: list[Change]
    warnings: list[str] = Field(description="Of a change of method within these runs, and of unconfirmed queries.")

    @property
    def title(self) -> str:
        key = self.key
        work = "{benchmark} (identity {identity:.8})" if "identity" in key else "{benchmark} at scale {scale_factor:g}"
        words = [
            f"{work.format(**key)} on {key['platform']}",
            *(f"{name}={value}" for name, value in key["settings"].items()),
            key["connection"] and f"connection {key['connection']}",
            key.get("data") and f"data in {key['data']}",
            key.get("registration") and f"registration {key['registration']}",
            key.get("design") and f"design {key['design'][:8]}",
            key.get("variant") and f"variant {key['variant']}",
            key.get("local_build") and "local builds",
            None if key["warmed"] else "no warm-up",
            key["queries"] and f"queries {' '.join(key['queries'])}",
            self.signer and f"signed by {self.signer}",
        ]
        return (f"{self.query} in " if self.query else "") + ", ".join(filter(None, words))


class History(Record):
    series: list[Series] = Field(description="The one with the latest run first.")
    total: int
    unreadable: list[str]


def history(limit: int, query: str | None = None, **wanted: object) -> History:
    """The series that match the filters, such as platform="duckdb". A filter of None matches all."""
    by_series, unreadable = points()
    chosen = [key for key in by_series if matches(key, wanted)]
    queries = dict.fromkeys(chosen) if query is None else _having(query, {key: by_series[key][0] for key in chosen})
    found = [series(by_series[key], name) for key, name in list(queries.items())[:limit]]
    return History(series=found, total=len(queries), unreadable=unreadable)


def _having(query: str, latest: dict[str, Point]) -> dict[str, str]:
    """The series whose latest run timed the query, and its id in each."""
    timed = {key: point.query_times() for key, point in latest.items()}
    found = {key: name for key, times in timed.items() if (name := find_query(query, times))}
    if timed and not found:
        raise unknown("query", query, dict.fromkeys(name for times in timed.values() for name in times))
    return found


def matches(key: str, wanted: dict[str, object]) -> bool:
    """A series may have more settings than those wanted."""
    fields = json.loads(key)
    return all(
        value.items() <= fields[name].items() if isinstance(value, dict) else value in (None, fields[name])
        for name, value in wanted.items()
    )


def points() -> tuple[dict[str, list[Point]], list[str]]:
    """Each series' points, newest first, and the error of each file that could not be read."""
    with os.scandir(folder("results")) as listing:
        files = {file.name: file.stat() for file in listing if store.is_result_name(file.name)}
    known, unreadable = index.entries(files), []
    for name in sorted(files.keys() - known.keys(), reverse=True):
        try:
            result = store.read(path := folder("results") / name)
        except ClientError as error:
            unreadable.append(error.message)
            continue
        index.add(path, result)
        known[name] = result.point
    return in_series(filter(None, map(known.get, sorted(known, reverse=True)))), unreadable


def in_series(points: Iterable[Point]) -> dict[str, list[Point]]:
    """Another signer's runs form series of their own, so no imported run moves our baseline or raises our alarm."""
    by_series, ours = defaultdict(list), own_key()
    for point in points:
        if point.signer != ours:
            point = point._replace(series=json.dumps(json.loads(point.series) | {"signer": point.signer}))
        by_series[point.series].append(point)
    return by_series


def id_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:12]


def series(newest_first: list[Point], query: str | None = None) -> Series:
    """The trend of the geometric mean, or else of one query, which the latest run must have timed."""
    name, key = id_of(newest_first[0].series), json.loads(newest_first[0].series)
    runs = [
        Entry.model_validate(point._asdict() | {"query_ms": ms})
        for point in reversed(newest_first[:WINDOW])
        if (ms := point.query_times().get(query) if query else None) or not query
    ]
    times, doubts = _confirmed_times(newest_first[:WINDOW], query)
    return Series(
        id=name,
        key=key,
        query=query,
        signer=signer_of(key["signer"]) if "signer" in key else None,
        total=len(newest_first),
        runs=runs,
        changes=[change for alike in _by_method(runs) if times for change in _changes(alike, times, name)],
        warnings=version_warnings("benchmark", {run.method_version for run in runs}) + doubts,
    )


def note_rerun(of: Series, change: Change, rerun: Rerun) -> None:
    noted = {**reruns(of.id), _versions(change.before, change.after): rerun}
    write_signed(folder("reruns") / f"{of.id}.json", {key: each.model_dump() for key, each in noted.items()})


def _by_method(runs: list[Entry]) -> list[list[Entry]]:
    """Steps are looked for within each group, since one between two methods says nothing about the engine."""
    groups = grouped((figures_version("benchmark", run.method_version), run) for run in runs)
    return sorted(groups.values(), key=lambda group: runs.index(group[-1]))


def _confirmed_times(points: list[Point], query: str | None) -> tuple[dict[str, float], list[str]]:
    """Each run's time on the queries that all of them confirmed, and a warning if that leaves any out."""
    doubted = sorted({name for point in points for name in point.unconfirmed if query in (None, name)})
    if not (query or doubted):
        return {point.run_id: point.geometric_mean_ms for point in points}, []
    names = {query} if query else points[0].query_times().keys() - set(points[0].refreshes)
    times = {
        point.run_id: geometric_mean(own)
        for point in points
        if (own := [ms for name, ms in point.query_times().items() if name in names and name not in doubted])
    }
    warning = f"No step rests on {first_few(doubted)}, whose answers some of these runs did not confirm."
    return times, [warning] if doubted else []


def _changes(runs: list[Entry], times: dict[str, float], series_id: str) -> Iterator[Change]:
    upgrades = [at for at in range(1, len(runs)) if runs[at - 1].version != runs[at].version]
    for position, ratio, net_ratio in change_points([times[run.run_id] for run in runs], upgrades):
        before, after = runs[position - 1 : position + 1]
        rerun = reruns(series_id).get(_versions(before, after))
        yield Change(ratio=ratio, net_ratio=net_ratio, before=before, after=after, rerun=rerun)


def _versions(before: Entry, after: Entry) -> str:
    return f"{before.release} {after.release}"


def reruns(series_id: str) -> dict[str, Rerun]:
    note = read_signed(folder("reruns") / f"{series_id}.json") or {}
    return {key: Rerun(**each) for key, each in note.items()}
