"""Stored results: one file each, named by start time and id, and never replaced."""

import json
from pathlib import Path

from pydantic import ValidationError

from ..contracts.errors import ClientError
from ..contracts.files import write_once
from ..contracts.home import folder
from .record import Result

LARGEST_BYTES = 200_000_000


def save(result: Result) -> Path:
    path = path_of(result)
    write_once(path, result.model_dump_json(indent=1) + "\n", mode=0o444)
    return path


def path_of(result: Result) -> Path:
    return folder("results") / f"{result.run.timestamp:%Y%m%dT%H%M%S.%f}_{result.run.id}.json"


def stored() -> list[Path]:
    """Newest first."""
    names = (path.name for path in folder("results").iterdir())
    results = folder("results")
    return [results / name for name in sorted(names, reverse=True) if name.endswith(".json") and name[0].isdigit()]


def last_change() -> int:
    return folder("results").stat().st_mtime_ns


def id_of(path: Path) -> str:
    return path.stem.partition("_")[2]


def find(run: str) -> Path:
    """The file of the stored run that is named by its id, a unique prefix of it, or `latest`."""
    paths = {id_of(path): path for path in stored()}
    return paths[_match(run, list(paths))]


def find_id(run: str, among: list[str]) -> str:
    """The same, for a run that is either stored or among the others named."""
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


def read(path: Path) -> Result:
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise _unreadable(path, f"it is larger than {LARGEST_BYTES // 10**6} MB")
        document = json.loads(path.read_bytes())
        version = document.get("format_version") if isinstance(document, dict) else None
        if version is None:
            raise _unreadable(path, "it has no format_version")
        if version != 1:
            raise _unreadable(path, f"it has format version {version!r}", "Upgrade benchgate to read it.")
        return Result.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _unreadable(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}") from None
    except OSError as error:
        raise _unreadable(path, str(error.strerror).lower()) from None
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, f"it is not valid JSON ({error})") from None


def _unreadable(path: Path, problem: str, action: str = "Use the file as benchgate wrote it.") -> ClientError:
    message = f"{path} is not a result that this benchgate can read: {problem}."
    return ClientError("RESULT_UNREADABLE", message, "It is another kind of file, or was edited or cut short.", action)
