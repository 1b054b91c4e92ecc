"""Tables in the user's own files: which files make a table, and how a delimited one is laid out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class DataFile:
    path: Path
    # The columns that it lacks. Their values come from folders such as `year=1994/`, or from the table's log.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    # By the table's log, its name for each other column. It may also hold columns that were dropped.
    names: Mapping[str, str] = field(default_factory=dict)
    in_log: bool = False
