"""Untimed work that a local run does while Prefect is imported, or while its server starts."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from time import perf_counter

from ...contracts.errors import BenchgateError, cancelled
from ...gates.data import Dataset
from ...machine.processes import kill_children
from ...platforms.worker.process import SpareProcesses
from ...reference.benchmark import DataSource
from .machine_lock import machine_lock

SPARE_PROCESSES = 3  # for the engine, for the same on a copy of its database, and for the second engine


class HeadStart:
    """One that has not begun does nothing. It skips no gate: a stage repeats whatever failed here, and reports it."""

    def __init__(self) -> None:
        self.spares = SpareProcesses()
        self.machine: ExitStack | None = None  # holds the machine lock, until the job takes it over
        self.stage = ""  # whose work this is
        self._digests: list[dict[str, str]] = []
        self._thread, self._closed, self._began, self._ended = ThreadPoolExecutor(1), False, 0.0, 0.0

    def take_machine(self, who: str) -> bool:
        """False if another run has it, and then nothing may begin."""

        def give_up(holder: str) -> None:
            raise BlockingIOError(holder)

        with suppress(BenchgateError, OSError), ExitStack() as held:
            held.enter_context(machine_lock(who, give_up))
            held.callback(self._stop)
            self.machine = held.pop_all()
        return self.machine is not None

    def start_processes(self, log: Path) -> None:
        for _ in range(SPARE_PROCESSES):
            self.spares.start(log)

    def start_on_data(self, source: DataSource, scale: float) -> None:
        """Hash the data, or generate it if there is none."""
        dataset = Dataset(source, scale, lambda *_: self._check_wanted())
        if dataset.folder.exists():
            self._begin("verify_data", lambda: self._digests.append(dataset.digests()))
        else:
            self._begin("generate", dataset.generate)

    def wait(self) -> None:
        self._thread.shutdown()

    def take_digests(self) -> dict[str, str] | None:
        """Those of the data files. Only once, since a run that begins again must hash them again."""
        self.wait()
        return self._digests.pop() if self._digests else None

    def seconds_before(self, stage: str) -> float:
        """Those of the stage's work that were done here."""
        return (self._ended or perf_counter()) - self._began if stage == self.stage else 0

    def close(self) -> None:
        if self.machine:
            self.machine.close()

    def _begin(self, stage: str, work: Callable[[], object]) -> None:
        def timed() -> None:
            try:
                work()
            finally:
                self._ended = perf_counter()

        self.stage, self._began = stage, perf_counter()
        self._thread.submit(timed)

    def _check_wanted(self) -> None:
        if self._closed:
            raise cancelled()

    def _stop(self) -> None:
        self._closed = True
        if self.stage and not self._ended:
            kill_children()
        self.wait()
        self.spares.close()
