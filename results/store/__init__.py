"""Stored results: one file each, named by a time and the run's id, and never replaced. The names give their order."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ...contracts.errors import ClientError, invalid
from ...storage.files import write_once
from ...storage.home import folder
from .. import kinds, method
from ..signing import is_intact
from ..stored import Stored
from . import index

LARGEST_BYTES = 2_000_000_000  # an agent's result has every case and transcript
FORMAT_VERSIONS = (1, 2)
TIME_IN_NAME = "%Y%m%dT%H%M%S.%f"
AS_WRITTEN = "Use the file as benchgate wrote it."
UPGRADE = "Upgrade benchgate to read it."

Kind = TypeVar("Kind", bound=Stored)


def save(result: Stored, *, as_latest: bool = False) -> Path:
    """A run that has just ended is saved `as_latest`: after all others, even if the clock has been set back."""
    path = path_of(result)
    as_latest = as_latest and result.becomes_latest
    if as_latest and not path.exists() and (newest := next(filter(None, map(_time_in_name, stored())), None)):
        path = max(path, _path(newest + timedelta(microseconds=1), result.run.id))
    write(path, result.document())
    index.add(path, result)
    return path


def write(path: Path, document: dict[str, Any]) -> None:
    """Not by `json.dumps`, which lists every piece of an indented text, in six times the text's memory."""
    json.dump(document, text := StringIO(), indent=1)
    write_once(path, text.getvalue() + "\n", mode=0o444)


def path_of(result: Stored) -> Path:
    """Where it is stored, or else where its time puts it."""
    path = _path(result.listed_at, result.run.id)
    return path if path.exists() else find_file(result.run.id) or path


def path_for_import(result: Stored) -> Path:
    """Among the runs of its own time, but never in the future, where it would stay `latest`."""
    time, now = result.listed_at.replace(tzinfo=result.listed_at.tzinfo or UTC), datetime.now(UTC)
    return _path(min(max(time, datetime.fromtimestamp(0, UTC)), now).astimezone(UTC), result.run.id)


def check_id(result: Stored, path: Path) -> None:
    """Call this before the id of a result from elsewhere becomes part of a file's name."""
    if not re.fullmatch(r"[0-9a-z]{1,40}", result.run.id):
        raise _unreadable(path, f"its id {result.run.id[:80]!r} is not made of letters and digits")


def find_file(run_id: str) -> Path | None:
    results = folder("results")
    names = (name for name in os.listdir(results) if name.endswith(f"_{run_id}.json"))  # noqa: PTH208
    return next((results / name for name in names if is_result_name(name)), None)


def _path(time: datetime, run_id: str) -> Path:
    return folder("results") / f"{time:{TIME_IN_NAME}}_{run_id}.json"


def _time_in_name(path: Path) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(path.name.partition("_")[0], TIME_IN_NAME)
    return None


def stored() -> list[Path]:
    """Newest first."""
    results = folder("results")
    return [results / name for name in sorted(filter(is_result_name, os.listdir(results)), reverse=True)]  # noqa: PTH208


def mentioning(text: str) -> Iterator[Stored]:
    """The intact results whose file holds the text, newest first."""
    for path in stored():
        with suppress(OSError, ClientError):
            if text.encode() in path.read_bytes():
                yield read(path)


def is_result_name(name: str) -> bool:
    return name.endswith(".json") and name[0].isdigit()


def last_change() -> int:
    return folder("results").stat().st_mtime_ns


def id_of(path: Path) -> str:
    return path.stem.partition("_")[2]


def find(run: str) -> Path:
    """The file of the stored run that is named by its id, a unique prefix of it, or `latest`."""
    paths = {id_of(path): path for path in stored()}
    return paths[_match(run, list(paths))]


def find_id(run: str, among: list[str]) -> str:
    """Like `find`, but returns the id, and also searches the ids in `among`."""
    return _match(run, list(dict.fromkeys([*among, *map(id_of, stored())])))


def _match(run: str, ids: list[str]) -> str:
    wanted = run.strip().lower()
    matches = ids[:1] if wanted == "latest" else [each for each in ids if wanted and each.startswith(wanted)]
    if len(matches) > 1:
        message, shown = f"{run!r} is the start of {len(matches)} run ids.", matches[:10]
        action = f"Give more of one: {', '.join(shown)}."
        raise ClientError("VALIDATION_AMBIGUOUS_RUN", message, "The prefix is too short.", action, valid=shown)
    if not matches:
        raise ClientError(
            "VALIDATION_UNKNOWN_RUN",
            f"No stored run matches {run[:200]!r}." if ids else "No run has been stored yet.",
            "The id is mistyped, or the run belongs to another BENCHGATE_HOME.",
            "See the stored runs with `benchgate list runs`." if ids else "Start one with `benchgate run`.",
            valid=ids[:10],
        )
    return matches[0]


def read(path: Path, kind: type[Kind] = Stored) -> Kind:
    """Refuses a file that was edited after it was signed."""
    document = read_document(path)
    if not predates_signatures(document) and not is_intact(document):
        raise ClientError(
            "RESULT_EDITED",
            f"{path} was changed after it was signed, so its figures cannot be trusted.",
            "It was edited or damaged, or its signature was removed.",
            "Use the file as benchgate wrote it. `benchgate verify` says what no longer holds.",
        )
    result = parsed(document, path)
    if result.signature is None and (failed := [each.text for each in result.checks() if not each.passed]):
        raise ClientError("RESULT_EDITED", f"{path} contradicts itself. {failed[0]}", "It was edited.", AS_WRITTEN)
    if not isinstance(result, kind):
        message = f"Run {result.run.id} is of the kind {result.kind}, which cannot be used here."
        raise invalid("run", message, "Choose another from `benchgate list runs`.")
    return result


def predates_signatures(document: dict[str, Any]) -> bool:
    return document["format_version"] == 1 and not document.keys() & {"signature", "kind", "command", "method_version"}


def read_document(path: Path) -> dict[str, Any]:
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_BYTES:
            problem = f"it is not a file of up to {LARGEST_BYTES // 10**6} MB" if path.exists() else "it does not exist"
            raise _unreadable(path, problem, "Give a result file, or a run's id.")
        document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise _unreadable(path, str(error.strerror).lower()) from None
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, f"it is not valid JSON ({error})") from None
    version = document.get("format_version") if isinstance(document, dict) else None
    if version is None:
        raise _unreadable(path, "it has no format_version")
    if version not in FORMAT_VERSIONS:
        raise _unreadable(path, f"it has format version {version!r}", UPGRADE)
    if (version := document.get("method_version", 1)) not in list(method.VERSIONS):
        raise _unreadable(path, f"it has method version {version!r:.40}, whose rules are not known here", UPGRADE)
    return document


def parsed(document: dict[str, Any], path: Path) -> Stored:
    if (kind := str(document.get("kind", "benchmark"))) not in kinds.KINDS:
        raise _unreadable(path, f"it is of the kind {kind[:40]!r}", UPGRADE)
    try:
        return kinds.load(kind, "record").model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _unreadable(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key: a person would read its first value, while the signature covers the last."""
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


def _unreadable(path: Path, problem: str, action: str = AS_WRITTEN) -> ClientError:
    message = f"{path} is not a result that this benchgate can read: {problem}."
    return ClientError("RESULT_UNREADABLE", message, "It is another kind of file, or was edited or cut short.", action)
