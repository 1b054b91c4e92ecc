"""All that a job has established so far. Its result is made from this log; no stage reads it."""

import secrets
from collections import defaultdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TypeVar

from ...contracts.sample import Record
from ...machine.hardware import this_system
from ...results.stored import Identity, Stage

LIBRARIES = ("benchgate", "prefect", "pandera", "polars", "duckdb", "pyarrow", "sqlglot", "scipy")
Wanted = TypeVar("Wanted", bound=Record)


def new_identity() -> tuple[str, datetime]:
    return secrets.token_hex(6), datetime.now(UTC)


class EvidenceLog:
    """A side is `baseline` or `candidate` in a regression check, a platform in a comparison, and otherwise empty."""

    def __init__(self, identity: tuple[str, datetime] | None = None, flow_run_id: str | None = None) -> None:
        (run_id, started), versions = identity or new_identity(), {name: version(name) for name in LIBRARIES}
        self.identity = Identity(id=run_id, timestamp=started, flow_run_id=flow_run_id, versions=versions)
        self.system = this_system()
        self.stages: dict[str, dict[str, Stage]] = defaultdict(dict)  # by side and name
        self._records: list[tuple[str, Record]] = []

    def add(self, record: Record, side: str = "") -> None:
        self._records.append((side, record))

    def forget(self) -> None:
        """Evidence from before this is refused, and enters no result."""
        self.stages.clear()
        self._records.clear()

    def all(self, kind: type[Wanted], side: str = "") -> list[Wanted]:
        """Without a side, those of every side."""
        return [record for own, record in self._records if isinstance(record, kind) and side in ("", own)]

    def last(self, kind: type[Wanted], side: str = "") -> Wanted | None:
        return next(reversed(self.all(kind, side)), None)
