"""Watch a run from another thread: show its progress in Prefect, and stop it when it is no longer wanted."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from time import monotonic
from uuid import UUID

import psutil
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.logging.loggers import flow_run_logger
from prefect.states import Running

from ...contracts.errors import BenchgateError, ExecutionError, cancelled
from .flow_run_labels import begin_attempt
from .journal import Journal

LOCAL_SECONDS = 0.25
PREFECT_SECONDS = 5
WHILE_MEASURING_SECONDS = 20  # seldom, because the server may share the machine with the engine
TIMED_STAGES = ("measure", "check_timings", "interleave", "check_pair_timings", "confirm")
NO_PAUSE = (
    "This run cannot be paused, and goes on: it holds the machine, and its timings must come from one sitting. "
    "To stop it, cancel it. Retry then resumes a benchmark run, and starts any other afresh."
)


class Monitor:
    def __init__(self, journal: Journal, flow_run: UUID, stop: Callable[[BenchgateError], None]) -> None:
        self.journal = journal
        self.flow_run = flow_run
        self.stop = stop
        self.runners = _runners(flow_run)
        self.over = threading.Event()
        self.bar: UUID | None = None

    @contextmanager
    def kept(self, name: str, platforms: Sequence[str]) -> Iterator[None]:
        with showing() as client:
            begin_attempt(client, self.flow_run, name, platforms)
            bar = ArtifactCreate(key="progress", type="progress", data=0.0, flow_run_id=self.flow_run)
            self.bar = client.create_artifact(bar).id
        self._check_locally()
        for loop in (self._watch_locally, self._watch_prefect):
            threading.Thread(target=copy_context().run, args=(loop,), daemon=True).start()
        finished = False
        try:
            yield
            finished = True
        finally:
            self.over.set()
            with showing() as client:
                self._show_progress(client, finished)

    def _watch_locally(self) -> None:
        while not self.over.wait(LOCAL_SECONDS):
            self._check_locally()

    def _check_locally(self) -> None:
        if self.journal.cancellation_requested():
            self.stop(cancelled())
        if not all(map(_is_alive, self.runners)):
            cause = "The runner or worker was killed."
            self.stop(ExecutionError("RUN_INTERRUPTED", "The run lost its runner.", cause, "Start it and run again."))

    def _watch_prefect(self) -> None:
        """A run that no runner started has nobody else to notice that it was cancelled in the UI."""
        last = monotonic()
        while not self.over.wait(PREFECT_SECONDS):
            progress = self.journal.progress()
            if progress and progress.stage in TIMED_STAGES and monotonic() - last < WHILE_MEASURING_SECONDS:
                continue
            last = monotonic()
            with showing() as client:
                self._show_progress(client, finished=False)
                state = (run := client.read_flow_run(self.flow_run)).state
                _undo_pause(client, run)
                if state and not self.runners and (state.is_cancelling() or state.is_cancelled()):
                    self.stop(cancelled())

    def _show_progress(self, client: SyncPrefectClient, finished: bool) -> None:
        if self.bar and (progress := self.journal.progress()):
            percent = 100.0 if finished else round(progress.percent, 1)
            update = ArtifactUpdate(data=percent, description="finished" if finished else str(progress))
            client.update_artifact(self.bar, update)


@contextmanager
def showing() -> Iterator[SyncPrefectClient]:
    """Trouble in showing a run does not end it."""
    with get_client(sync_client=True) as client:
        try:
            yield client
        except Exception as error:
            logging.getLogger("prefect.benchgate").warning("Prefect did not take an update: %s", error)


def refuse_pauses(context: FlowRunContext, flow_run: UUID) -> None:
    """Prefect would end the flow at its next task, and has no setting against that."""

    def on_request(state: State) -> None:
        with showing() as client:
            _undo_pause(client, client.read_flow_run(flow_run))

    context.flow_run_suspension_request.mark_requested = on_request


def _undo_pause(client: SyncPrefectClient, run: FlowRun) -> None:
    """Also Resume, if it was pressed before we saw the pause: it would start the run a second time."""
    if run.state and (run.state.is_paused() or run.state.is_scheduled()):
        flow_run_logger(run).warning(NO_PAUSE)
        client.set_flow_run_state(run.id, Running(message=NO_PAUSE), force=True)


def _runners(flow_run: UUID) -> list[psutil.Process]:
    """The process that launched this flow run, and any that stand between it and us."""
    if os.environ.get("PREFECT__FLOW_RUN_ID", "").replace("-", "") != flow_run.hex:
        return []
    chain = []
    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            chain.append(parent)
            if "PREFECT__FLOW_RUN_ID" not in parent.environ():
                break
    return chain


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
