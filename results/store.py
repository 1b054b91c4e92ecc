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


def id_of(path: Path) -> str:
    return path.stem.partition("_")[2]


def find(run: str) -> Path:
    """The file of the stored run that is named by its id, a unique prefix of it, or `latest`."""
    wanted, paths = run.strip().lower(), stored()
    matches = paths[:1] if wanted == "latest" else [p for p in paths if wanted and id_of(p).startswith(wanted)]
    if len(matches) > 1:
        ids = [id_of(path) for path in matches[:10]]
        message, action = f"{run!r} is the start of {len(matches)} run ids.", f"Give more of one: {', '.join(ids)}."
        raise ClientError("VALIDATION_AMBIGUOUS_RUN", message, "The prefix is too short.", action, valid=ids)
    if not matches:
        raise ClientError(
            "VALIDATION_UNKNOWN_RUN",
            f"No stored run matches {run[:200]!r}." if paths else "No run has been stored yet.",
            "The id is mistyped, or the run belongs to another BENCHGATE_HOME.",
            "See the stored runs with `benchgate list runs`." if paths else "Start one with `benchgate run`.",
            valid=[id_of(path) for path in paths[:10]],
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
