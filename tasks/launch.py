"""The options of a run that this process starts. They are not flow parameters, so no remote caller can set them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from ..contracts.progress import Progress
from ..runtime.jobs.evidence_log import new_identity

_handed_over: ContextVar["list[tuple[Any, Launch]]"] = ContextVar("launch")


@dataclass(frozen=True)
class Launch:
    identity: tuple[str, datetime] = field(default_factory=new_identity)
    python: str | None = None  # hosts the engine, in place of ours
    on_progress: Callable[[Progress], None] = lambda _: None
    pythons: Mapping[str, str | None] = field(default_factory=dict)  # the same for a regression's two sides
    check_wanted: Callable[[], None] = lambda: None  # raises if the flow that started this one has been stopped
    reproduce: Path | None = None  # the folder in which a check writes a script for each failure
    shrink_seconds: float = 60  # how long it may search for fewer rows, for each
    is_step: bool = False  # of another flow, to which a negative verdict is a finding and no failure

    @contextmanager
    def handing_over(self, plan: Any) -> Iterator[None]:
        """To the flow that the block calls. Both stay in this process, where Prefect's API cannot put any."""
        token = _handed_over.set([(plan, self)])
        try:
            yield
        finally:
            _handed_over.reset(token)


def take_over() -> tuple[Any, Launch]:
    """The plan and the launch, once. For a flow that a deployment started, None and the defaults."""
    waiting = _handed_over.get([])
    return waiting.pop() if waiting else (None, Launch())
