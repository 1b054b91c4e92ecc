"""What the process that starts a flow may tell it, apart from the request. No remote caller can reach this."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime

from ..results.journal import Progress
from .plan import new_identity


@dataclass(frozen=True)
class Launch:
    identity: tuple[str, datetime] = field(default_factory=new_identity)  # the run's id and start
    python: str | None = None  # hosts the engine, in place of ours
    on_progress: Callable[[Progress], None] = lambda _: None


LAUNCH: ContextVar[Launch | None] = ContextVar("launch", default=None)
