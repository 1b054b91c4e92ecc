"""Files that the full data gate has passed before they were shipped as digests. A file that matches is not read again.

interfaces/operations/ground_truth.py writes them, for generators whose output is the same byte for byte.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from ...reference.benchmark import DataSource


class Inspection(TypedDict):
    """What reading one file found. Manifests and pinned files store it as JSON."""

    table: str
    row_hash: int
    profile: dict[str, int]
    key_range: Sequence[Sequence[int]] | None  # the least key and the greatest


def pinned_files(source: DataSource, scale: float) -> dict[str, Inspection]:
    """What reading each file in full found, by the file's SHA-256."""
    if not source.pinned_fingerprints(scale) or not (file := _file(source, scale)).exists():
        return {}
    return json.loads(file.read_text())


def write_pinned_files(source: DataSource, scale: float, found: Mapping[str, Inspection]) -> None:
    lines = (f'"{digest}":{json.dumps(each, separators=(",", ":"))}' for digest, each in found.items())
    _file(source, scale).parent.mkdir(exist_ok=True)
    _file(source, scale).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _file(source: DataSource, scale: float) -> Path:
    return source.folder / "pinned_files" / f"sf{scale:g}.json"
