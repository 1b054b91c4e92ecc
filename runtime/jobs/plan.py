"""What the life cycle of a job needs to know about its kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Self

from ...contracts.errors import BenchgateError
from ...contracts.sample import Record
from ...results.stored import Stored
from .checkpoint import Checkpoint
from .evidence_log import EvidenceLog


class JobPlan(ABC):
    flow: ClassVar[str]  # the module under flows/
    needs_machine: ClassVar[bool] = True  # false if the job starts runs that take the machine lock themselves
    request: Any

    @property
    @abstractmethod
    def name(self) -> str:
        """Of its flow run in Prefect."""

    @property
    def entry_point(self) -> str:
        return f"benchgate.flows.{self.flow}.{self.flow}"

    @property
    def flow_request(self) -> Any:
        """The parameter of its flow."""
        return self.request

    def checkpoint(self, run_id: str) -> AbstractContextManager[Checkpoint | None]:
        """Held for the whole job. None for a kind that cannot be resumed."""
        return nullcontext()

    def keep(self, checkpoint: Checkpoint, stage: str, evidence: Record, log: EvidenceLog) -> None:  # noqa: B027
        """After a stage has passed, if it has a checkpoint."""

    def hosted_by(self, pythons: Mapping[str, str | None]) -> Self:
        """With each side's engine under another Python, which only a local caller may name."""
        return self

    @property
    def platforms(self) -> list[str]:
        """The engines under test, for the flow run's tags."""
        return []

    @property
    @abstractmethod
    def steps(self) -> int:
        """How many stages the progress bar counts."""

    @abstractmethod
    def check_runnable(self) -> None:
        """Raise now what the flow's first stages would raise."""

    @abstractmethod
    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> Stored:
        """The signed result. With an error it is rejected, and holds the evidence so far."""
