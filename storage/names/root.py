"""The folder of `mcp --root`, in which a request may name folders. The runs that the server starts inherit it."""

import glob
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ...contracts.errors import ClientError, invalid
from ...contracts.workload import Folder

VARIABLE = "BENCHGATE_MCP_ROOT"
MOST_ENTRIES = 500_000
NOT_DATA = ("queries", "answers", "design", "variants")  # a workload's own folders


def set_root(folder: Path | None) -> None:
    os.environ.pop(VARIABLE, None)
    if folder is not None:
        if not os.path.isdir(folder := folder.expanduser()):  # noqa: PTH112
            raise invalid("root", f"{folder} is not a folder.", "Give the folder that the agent works in.")
        os.environ[VARIABLE] = str(folder.resolve())


def root() -> Path | None:
    return Path(os.environ[VARIABLE]) if os.environ.get(VARIABLE) else None


def is_under_root(path: str | Path) -> bool:
    """With links resolved. A relative path starts at the root."""
    top = root()
    return bool(top and "\0" not in str(path) and Path(os.path.realpath(top / path)).is_relative_to(top))


def folder_under_root(name: str) -> Folder | None:
    """None without a root, or if there is no such folder. A path outside is refused, whether or not it exists."""
    if not ((top := root()) and name.strip()):
        return None
    if not is_under_root(name):
        raise _outside(f"{name[:200]!r} is")
    return Folder(path) if os.path.isdir(path := os.path.realpath(top / name)) else None  # noqa: PTH112


def confine(folder: Path, patterns: Iterable[str] = ()) -> None:
    """Refuses a folder under the root if a link in it, or one of its patterns of files, leads outside."""
    if not is_under_root(folder):
        return  # there is no root, or the folder was registered on the command line
    waiting, seen = [folder], set()
    for pattern in patterns:
        # A wildcard may stand for a link or for no folder at all, so nothing says where `..` goes from there.
        fixed = list(Path(pattern).parts)
        wild = next((at for at, part in enumerate(fixed) if glob.has_magic(part)), len(fixed))
        if ".." in fixed[wild:] or not is_under_root(folder.joinpath(*fixed[:wild])):
            raise _outside(f"The pattern {pattern[:200]!r} in workload.toml leads")
        matches = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        waiting += [folder / pattern, *(folder / each for each in islice(matches, MOST_ENTRIES))]
    while waiting:
        if not is_under_root(path := waiting.pop()):
            raise _outside(f"The link {os.path.relpath(path, folder)} leads")
        if os.path.isdir(path) and (real := path.resolve()) not in seen and os.access(path, os.R_OK):  # noqa: PTH112
            seen.add(real)
            waiting += [each for each in path.iterdir() if _may_be_read(each, folder)]


def _may_be_read(entry: Path, folder: Path) -> bool:
    """Only these can lead elsewhere. Nothing looks into a hidden folder, or for data in a virtual environment."""
    may_be_data = os.path.relpath(entry, folder).lower().split(os.sep)[0] not in NOT_DATA  # noqa: PTH206
    is_ignored = entry.name.startswith(".") or (may_be_data and os.path.exists(entry / "pyvenv.cfg"))  # noqa: PTH110
    return not is_ignored and (entry.is_symlink() or entry.is_dir())


def _outside(what: str) -> ClientError:
    return ClientError(
        "VALIDATION_OUTSIDE_ROOT",
        f"{what} outside {root()}.",
        "A path must lie under this server's --root, with links resolved.",
        "Copy the files into that folder. Or, on the command line: benchgate workload add NAME DIR",
    )
