"""Files that the full data gate has passed before they were shipped as digests. A file that matches is not read again.

interfaces/operations/ground_truth.py writes them, for generators whose output is the same byte for byte.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...reference.benchmark import DataSource

Inspection = dict[str, Any]  # a FileReport, as the manifest stores it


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
