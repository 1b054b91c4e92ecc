"""All that a job has established so far. Its result is made from this log; no stage reads it."""

from collections import defaultdict
from typing import TypeVar

from ...contracts.sample import Record
from ...machine.hardware import this_system
from ...results.stored import Stage
from ...tasks.launch import Launch

Wanted = TypeVar("Wanted", bound=Record)


class EvidenceLog:
    """A side is `baseline` or `candidate` in a regression check, a platform in a comparison, and otherwise empty."""

    def __init__(self, launch: Launch, flow_run_id: str | None = None) -> None:
        self.launch, self.identity, self.system = launch, launch.identify(flow_run_id), this_system()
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

    def require(self, evidence: object, side: str = "") -> None:
        """Refuse evidence from another run or side, and any that no stage returned."""
        if not any(record is evidence for record in self.all(Record, side)):
            raise TypeError(
                f"This {type(evidence).__name__} is not evidence from {f'the {side}' if side else 'this run'}."
            )
