"""The folder of `--reproduce`. An earlier script is replaced, unless it was edited, and no other file is."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from ...contracts.errors import invalid
from ...storage.files import write_atomically

FIRST_WORDS = "-- Written by benchgate check."
ANOTHER = "Choose another folder for --reproduce."


def script_file(folder: Path, query: str) -> Path:
    return folder / f"{quote(query, safe='')}.sql"


def prepare_folder(given: Path, queries: Sequence[str]) -> Path:
    """Raises before the check begins if a script could not be written there."""
    folder = given.expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise invalid("reproduce", f"Cannot write to {folder}.", ANOTHER)
        for query in queries:
            check_replaceable(script_file(folder, query))
    except OSError as error:
        raise invalid("reproduce", f"Cannot use {error.filename}: {error.strerror}.", ANOTHER) from None
    return folder


def write_script(script: Path, text: str) -> None:
    """The earlier script's tables go with it. The first line gets a digest of the others, which shows an edit."""
    check_replaceable(script)
    for table in _tables_of(script):
        table.unlink()
    first, _, rest = text.partition("\n")
    write_atomically(script, f"{first} (digest {_digest(rest.encode())})\n{rest}")


def check_replaceable(script: Path) -> None:
    """The script must be one that benchgate wrote, and must name each Parquet file that is named after it."""
    text = script.read_bytes() if script.is_file() and not script.is_symlink() else b""
    if os.path.lexists(script) and not text.startswith(FIRST_WORDS.encode()):
        raise invalid("reproduce", f"{script} exists, and is not a script that benchgate wrote.", ANOTHER)
    first, _, rest = text.partition(b"\n")
    if b"(digest " in first and _digest(rest).encode() not in first:
        raise invalid("reproduce", f"{script} was edited after benchgate wrote it.", ANOTHER)
    for table in _tables_of(script):
        if table.is_symlink() or f" rows from {table.name}".encode() not in text:
            raise invalid("reproduce", f"{table} exists, and no script of benchgate's loads it.", ANOTHER)


def table_file(script: Path, table: str) -> Path:
    return script.with_suffix(f".{quote(table, safe='').replace('.', '%2E')}.parquet")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _tables_of(script: Path) -> list[Path]:
    """Those of Q1.sql, such as Q1.orders.parquet, and not those of Q1.1.sql."""
    return [file for file in script.parent.glob(f"{script.stem}.*.parquet") if Path(file.stem).stem == script.stem]
