"""Register the deployments and run them on this machine, one at a time."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from uuid import UUID

from prefect.runner import Runner

from ..contracts.errors import ClientError
from ..results import store
from ..results.stored import Stored
from ..runtime.jobs.publish import report_killed_runs
from .definitions import deployments, scheduled
from .registration import register
from .schedule import Suite

POLL_SECONDS = 1


def serve(
    name: str,
    on_ready: Callable[[dict[str, UUID]], None],
    on_result: Callable[[Stored], None],
    suites: Sequence[Suite] = (),
) -> None:
    """Until interrupted. `on_ready` hears each deployment's full name and id."""
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"  # runs log to the API, not to our terminal
    # Without prefetching, a run that is scheduled for later does not keep the only slot from one that is due.
    runner = Runner(name="benchgate", query_seconds=POLL_SECONDS, prefetch_seconds=0, limit=1, pause_on_shutdown=False)
    everything = [*deployments(name), *scheduled(name, suites)]
    ids = register(everything, runner.add_deployment)
    threading.Thread(target=copy_context().run, args=(_follow_results, on_result), daemon=True).start()
    with suppress(KeyboardInterrupt):
        asyncio.run(_run(runner, lambda: on_ready(ids)))


async def _run(runner: Runner, on_started: Callable[[], None]) -> None:
    """A request to stop can be lost while the runner starts, so nobody hears that it is ready before it has."""
    running = asyncio.ensure_future(runner.start())
    while not (runner.started or running.done()):
        await asyncio.sleep(0.02)
    if runner.started:
        on_started()
    await running


def _follow_results(on_result: Callable[[Stored], None]) -> None:
    seen, changed = set(store.stored()), store.last_change()
    while True:
        time.sleep(2)
        with suppress(OSError, ClientError):
            report_killed_runs()
            if changed != (changed := store.last_change()):
                for path in sorted(set(store.stored()) - seen):
                    seen.add(path)
                    on_result(store.read(path))
