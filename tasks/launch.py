"""The options of a run that this process starts. They are not flow parameters, so no remote caller can set them."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from ..contracts.progress import Progress
from ..results.stored import Identity
from ..runtime.jobs.head_start import HeadStart

LIBRARIES = ("benchgate", "prefect", "pandera", "polars", "duckdb", "pyarrow", "sqlglot", "scipy")


@dataclass(frozen=True)
class Launch:
    identity: tuple[str, datetime] = field(default_factory=lambda: (secrets.token_hex(6), datetime.now(UTC)))
    python: str | None = None  # hosts the engine, in place of ours
    on_progress: Callable[[Progress], None] = lambda _: None
    pythons: Mapping[str, str | None] = field(default_factory=dict)  # the same for a regression's two sides
    check_wanted: Callable[[], None] = lambda: None  # raises if the flow that started this one has been stopped
    head_start: HeadStart = field(default_factory=HeadStart, compare=False)  # each run is given one of its own
    reproduce: Path | None = None  # the folder in which a check writes a script for each failure
    shrink_seconds: float = 60  # how long it may search for fewer rows, for each

    def python_of(self, side: str) -> str | None:
        return self.pythons.get(side) if side else self.python

    def identify(self, flow_run_id: str | None) -> Identity:
        (run_id, started), versions = self.identity, {name: version(name) for name in LIBRARIES}
        return Identity(id=run_id, timestamp=started, flow_run_id=flow_run_id, versions=versions)
