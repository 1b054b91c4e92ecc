"""Under which Python, and with which settings, a worker starts an engine."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from ..machine.memory import cores
from ..platforms.engine import Engine, Setup
from ..storage.names.registered_platforms import Registration
from .environments import python_with


def python_for(
    engine: type[Engine],
    release: str | None,
    registration: Registration | None,
    url: str | None,
    report: Callable[[str], None],
    local_build: str | None = None,
) -> str:
    """That of the named release or of the user's own build, or else this one, which must have the engine installed."""
    if release:
        return python_with(engine, release, report)
    if not (local_build or (registration and registration.is_local_build)):
        engine.check_installed(url)
    return local_build or (registration and registration.python) or sys.executable


def setup_for(
    engine: type[Engine], folder: Path, settings: Mapping[str, str], registration: Registration | None, url: str | None
) -> Setup:
    # Left to itself, an engine may start a thread for each of the machine's cores, whatever this process may use.
    is_limited = "threads" in engine.options and not url and cores() < (os.cpu_count() or 1)
    defaults = {"threads": str(cores())} if is_limited else {}
    return Setup(folder, {**defaults, **settings}, url, **registration.for_setup() if registration else {})
