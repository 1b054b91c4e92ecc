"""Find the files that declare a workload's design."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...contracts.design import DesignFile
from ...reference.outline import Target
from ...storage.names import plugins
from ..data.declared import read_file

FOLDER = "design"
IN_PLACE = "parquet"  # the name of the design file for every engine that reads Parquet in place
INDEX = r"create\s+(\w+\s+)?index\b|alter\s+table\b.*\badd\s+(\w+\s+)?(index|key|projection)\b"
BESIDE_INDEXES = r"(analy[sz]e|vacuum|cluster|set|begin|commit|drop\s+index|create\s+statistics|alter\s+table)\b"


def only_lays_out(texts: Sequence[str]) -> bool:
    """Whether these statements of a file are indexes, and no queries."""
    others = [sql for sql in texts if not re.match(INDEX, sql, re.IGNORECASE | re.DOTALL)]
    return len(others) < len(texts) and all(re.match(BESIDE_INDEXES, sql, re.IGNORECASE) for sql in others)


def design_files(folder: Path) -> dict[str, Path]:
    """Of a workload's or a variant's folder, by the platform that each is named for."""
    files = sorted((folder / FOLDER).glob("*"))
    return {file.stem.lower(): file for file in files if file.suffix.lower() == ".sql" and file.name[0] != "."}


def platform_names(target: Target) -> list[str]:
    """Those that a file for it may have, the most particular first."""
    return [target.platform.lower(), *plugins.platforms_of(target.engine)]


def design_file(folder: Path, target: Target, prefix: str = "") -> DesignFile | None:
    """`prefix` is the folder as a result should name it."""
    files, names = design_files(folder), [*[IN_PLACE] * (target.storage == "parquet"), *platform_names(target)]
    file = next((files[name] for name in names if name in files), None)
    return file and read_file(file, f"{prefix}{FOLDER}/{file.name}")
