"""Find the files under a folder, and what their paths say about them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from ...contracts.errors import ClientError
from ...contracts.storage import HIVE_NULL
from .logs import table_format

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2", ".lz4": "lz4"}
DEEPEST = 10


def entries(folder: Path, skip: Callable[[Path], bool]) -> list[Path]:
    """With part-2 before part-10. Writers leave files such as .part-0.crc and ~$book.csv beside the data."""
    shown = (each for each in folder.iterdir() if not each.name.startswith((".", "~$")))
    in_order = sorted(shown, key=lambda each: (len(each.name), each.name))
    return [each for each in in_order if not (skip(each) or (each / "pyvenv.cfg").exists())]


def files_under(place: Path, skip: Callable[[Path], bool], depth: int = 0) -> Iterator[Path]:
    """A table with a log, such as Delta's, counts as one file, since only `read_log` knows which of its own count."""
    if not place.is_dir() or table_format(place):
        yield place
    elif depth > DEEPEST:
        message, cause = f"There are more than {DEEPEST} levels of folders above {place}.", "That is past the limit."
        action = "Remove any link that leads back to its own folder."
        raise ClientError("VALIDATION_DATA_LIMIT", message, cause, action, limit=DEEPEST)
    else:
        for entry in entries(place, skip):
            yield from files_under(entry, skip, depth + 1)


def compression_of(file: Path) -> str | None:
    return COMPRESSIONS.get(file.suffix.lower())


def partition_of(file: Path, root: Path) -> dict[str, str | None]:
    """The columns that Hive's `name=value` folders give to its rows. Folders above `root` do not count."""
    pairs = (folder.partition("=") for folder in Path(os.path.relpath(file.parent, root)).parts)
    return {_unescaped(key): None if value == HIVE_NULL else _unescaped(value) for key, sign, value in pairs if sign}


def _unescaped(text: str) -> str:
    return unquote(text, errors="backslashreplace")  # by default, all escapes that are not UTF-8 would become one
