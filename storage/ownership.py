"""Which files in the home benchgate made. A home may also be a project's folder, so nothing else is ever deleted.

A file is benchgate's if it lies in a folder that benchgate made, and has a name that benchgate gives its files there.
All the evidence is inside that folder, so it holds in a home that was moved or copied.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .home import home

MARKER = ".benchgate"  # a file in the folder. Also the suffix of a folder whose usual name is taken
SCRATCH = "benchgate-scratch"
SUFFIXES = r"(\.(benchgate|draft|scratch|rejected|s3-[0-9a-f]{16}))*"
SCALE, UUID = r"sf[0-9.e+-]+", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
TEMPORARY = r"tmp[a-z0-9_]{8}/.+"
DATA_FILE = r"(?P<table>[^/]+)/(?P=table)\.\d+\.parquet"


@dataclass(frozen=True)
class Kind:
    """One kind of folder. `place` has a pattern for each part of its path, and `files` one for the paths within it."""

    place: tuple[str, ...]
    files: str
    unmarked: Callable[[Path], object]  # whether one that has no marker is benchgate's
    listed_in: str | None = None  # a manifest, for files whose names an engine chooses


def _note(file: Path) -> dict[str, Any] | None:
    """What a signed file says, whoever signed it: the home may have a new key."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        if (stored := json.loads(file.read_bytes())).keys() == {"note", "seal"} and isinstance(stored["note"], dict):
            return stored["note"]
    return None


def _has_note(pattern: str) -> Callable[[Path], bool]:
    return lambda folder: any(map(_note, folder.glob(pattern)))


def _has(pattern: str) -> Callable[[Path], bool]:
    return lambda folder: any(folder.glob(pattern))


def _is_data(folder: Path) -> bool:
    note = _note(folder / "manifest.json")
    return ".s3-" in folder.name or bool(note and note.get("benchmark") in (None, folder.parent.name))


def _is_environment(folder: Path) -> bool:
    return f"{folder.name.removesuffix('.draft')}.draft" in (folder / "bin" / "activate").read_text(errors="replace")


def _is_server(folder: Path) -> bool:
    names = {file.name for file in folder.iterdir()}
    return bool(names & {"start.lock", "users.lock"}) or names == {"password"}


def _has_links(folder: Path) -> bool:
    return any(map(Path.is_symlink, folder.rglob("0.parquet")))


CACHE_KINDS = (
    Kind(("work", SCRATCH), ".+", Path.is_dir),
    Kind(("data", "workload-tables"), r"[0-9a-f]{32}(\.lock|\.draft/.+|/table\.(json|parquet))", Path.is_dir),
    Kind(("data", ".+", rf"{SCALE}{SUFFIXES}\.scratch"), f"{TEMPORARY}|{DATA_FILE}", _has("tmp????????/*/*.parquet")),
    Kind(("data", ".+", SCALE), rf"manifest\.json|{DATA_FILE}", _is_data),
    Kind(("tables", ".+", SCALE, "links"), r".+/\d+\.parquet", _has_links),
    Kind(
        ("tables", ".+", SCALE, "delta|iceberg"),
        rf"\.[^/]+\.json|.+/_delta_log/(\d{{20}}\..+|_last_checkpoint)|.+/[^/]*{UUID}[^/]*",
        _has_note(".*.json"),
    ),
    Kind(("refresh", ".+", SCALE), rf"\d+\.json|\w+\.\d+\.parquet|{TEMPORARY}", _has_note("*.json")),
    Kind(("databases", ".+", SCALE, r".+-[0-9a-f]{20}(-[0-9a-f]*)?"), ".+", _has_note("note.json"), "note.json"),
    Kind(("qualifications", ".+"), r"[0-9a-f]{20}\.json", _has_note("*.json")),
    Kind(("answers", ".+"), rf"{SCALE}/\d+/[0-9a-f]{{64}}", _has("sf*/[0-9]*")),
    Kind(
        ("environments", r".+-\w+-\d+"),
        r"(bin|etc|include|lib|lib64|share)(/.+)?|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock",
        _is_environment,
    ),
    Kind(("checkpoints", r"\w+"), r"lock|checkpoint\.json|answers\.arrows|databases/.+", _has_note("checkpoint.json")),
)
KINDS = (
    *CACHE_KINDS,
    Kind(("import",), ".+", lambda _: False),
    Kind(("kits", r"\w+"), r"note\.json|\w+\.tpl|tpcds\.idx|ds[dq]gen", _has_note("note.json")),
    Kind(("prefect",), ".+", _is_server),
)


def is_own(folder: Path) -> bool:
    """Whether benchgate made this folder. A copy of one in another place is the user's."""
    if not (known := _kind_of(folder)):
        return False
    try:
        marker = folder / MARKER
        return marker.read_bytes() in (b"", known[1]) if marker.exists() else bool(known[0].unmarked(folder))
    except OSError:
        return False


def usable(folder: Path) -> Path:
    """The folder if it is free or benchgate's, and otherwise one beside it that is."""
    while not (_is_free(folder) or is_own(folder)):
        folder = folder.with_name(folder.name + MARKER)
    return folder


def claim(folder: Path, mode: int = 0o777) -> Path:
    """Create and mark a folder that `usable` or `vacant` gave, before anything is written in it."""
    folder.mkdir(mode, parents=True, exist_ok=True)
    if _is_free(folder):
        mark(folder)
    return folder


def mark(folder: Path) -> None:
    if known := _kind_of(folder):
        (folder / MARKER).write_bytes(known[1])


def vacant(folder: Path) -> Path:
    """Remove the folder, to make it afresh. If a user's files stay in it, the result is a free place beside it."""
    remove(folder)
    return folder if _is_free(folder) else vacant(folder.with_name(folder.name + MARKER))


def draft_folder(path: Path) -> Path:
    """An empty folder beside `path`, to be filled and then renamed to it. Clears what a killed run left there."""
    return claim(vacant(path.with_name(f"{path.name}.draft")))


def remove(folder: Path) -> int:
    """Delete benchgate's files in one of its folders, or in a part of one. Follows no link. Returns the bytes freed."""
    root = next(filter(is_own, (folder, *folder.parents)), None)
    if not root or folder.is_symlink():
        return 0
    is_own_file, sizes = _own_files(root), []
    walked = [(Path(parent), [*folders, *files]) for parent, folders, files in os.walk(folder, topdown=False)]
    for parent, names in walked:
        for path in (parent / name for name in sorted(names, key=MARKER.__eq__)):  # a killed removal keeps the marker
            with suppress(OSError):
                if (path.is_symlink() or not path.is_dir()) and is_own_file(path):
                    size = path.lstat().st_size
                    path.unlink()
                    sizes.append(size)
    for parent, _ in walked if sizes or root != folder else ():
        with suppress(OSError):
            parent.rmdir()
    return sum(sizes)


def own_folders(cache: str) -> Iterator[Path]:
    """benchgate's folders under one of the home's, such as `data`."""
    for depth in {len(kind.place) for kind in CACHE_KINDS if kind.place[0] == cache}:
        yield from filter(is_own, list(home().glob(cache + "/*" * (depth - 1))))


def _own_files(root: Path) -> Callable[[Path], bool]:
    known = _kind_of(root)
    assert known
    kind = known[0]
    listed = (_note(root / kind.listed_in) or {}).get("files") if kind.listed_in else None

    def is_own_file(file: Path) -> bool:
        name = re.sub(r"(^|/)\.([^/]+)\.[0-9a-f]{8}$", r"\1\2", str(file.relative_to(root)))  # or a write cut short
        if listed and not file.is_symlink():
            return name in (MARKER, kind.listed_in) or name in listed
        return name == MARKER or bool(re.fullmatch(kind.files, name, re.DOTALL))

    return is_own_file


def _kind_of(folder: Path) -> tuple[Kind, bytes] | None:
    """The kind of folder that benchgate keeps at this path, and what its marker says."""
    root = home()
    if not folder.is_relative_to(root):
        root, folder = Path(os.path.realpath(root)), Path(os.path.realpath(folder.parent), folder.name)
    parts = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
    for kind in (kind for kind in KINDS if len(kind.place) == len(parts)):
        if all(map(re.fullmatch, (*kind.place[:-1], f"({kind.place[-1]}){SUFFIXES}"), parts)):
            # Without the scale: data that was copied to another is still ours, for the data gate to reject.
            usual = re.sub(f"/{SCALE}(?=/|$)", "/sf", re.sub(f"{SUFFIXES}$", "", "/".join(parts)))
            return kind, os.fsencode(f"Made by benchgate as {usual}\n")
    return None


def _is_free(folder: Path) -> bool:
    if not os.path.lexists(folder):
        return True
    with suppress(OSError):
        return not any(folder.iterdir()) and not folder.is_symlink()
    return False
