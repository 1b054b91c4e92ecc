"""The memory, processor time and spill of an engine, from counters that are read before and after a timed test."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean

import psutil

from ...machine.page_cache import can_evict
from ...platforms.worker import Worker

RESET_PEAK = "5"  # written to /proc/PID/clear_refs


class UsageMeter:
    """Covers the worker and all its descendants. Of a user's server it knows only what the engine reports."""

    def __init__(self, engine: Worker, folder: Path) -> None:
        self.engine, self.is_local = engine, not engine.url
        self.writes_are_counted = can_evict(folder)  # the kernel counts only what goes to a device
        self._peaks: list[int | None] = []
        self._processor: list[float | None] = []
        self._spills: list[float | None] = []
        self._sampling = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        spilled = self.engine.spilled_bytes(self.writes_are_counted)
        processes = self._processes()
        is_reset = self.is_local and _reset_peaks(processes)
        self._sampling = is_reset and len(processes) > 1
        used = _processor_seconds(processes)
        yield
        self._sampling = False
        processes = self._processes()
        self._processor.append(_growth(used, _processor_seconds(processes)))
        self._peaks.append(_peak(processes, exact=True) if is_reset else None)
        self._spills.append(_growth(spilled, self.engine.spilled_bytes(self.writes_are_counted)))

    def sample(self) -> None:
        """Call it while the test runs. A process that ends, such as a parallel worker, takes its peak with it."""
        if self._sampling:
            self._peaks.append(_peak(self._processes(), exact=False))

    @property
    def peak_memory_bytes(self) -> int | None:
        return None if None in self._peaks else max(filter(None, self._peaks), default=None)

    @property
    def cpu_seconds(self) -> float | None:
        return None if (mean := _mean(self._processor)) is None else round(mean, 3)

    @property
    def spill_bytes(self) -> int | None:
        return None if (mean := _mean(self._spills)) is None else round(mean)

    def _processes(self) -> list[psutil.Process]:
        if not self.is_local:
            return []
        worker = psutil.Process(self.engine.process.pid)
        return [worker, *worker.children(recursive=True)]


def _growth(before: float | None, after: float | None) -> float | None:
    return None if before is None or after is None or after < before else after - before


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None


def _processor_seconds(processes: list[psutil.Process]) -> float | None:
    """A process that has ended is counted in its parent's times."""
    seconds = 0.0
    for process in processes:
        try:
            seconds += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            continue
        except psutil.AccessDenied:
            return None
    return round(seconds, 6) if processes else None


def _reset_peaks(processes: list[psutil.Process]) -> bool:
    for process in processes:
        try:
            Path(f"/proc/{process.pid}/clear_refs").write_text(RESET_PEAK)
        except OSError:
            with suppress(psutil.NoSuchProcess):
                if process.status() != psutil.STATUS_ZOMBIE:
                    return False
    return True


def _peak(processes: list[psutil.Process], *, exact: bool) -> int:
    """The sum of the processes' peaks. Shared memory, such as PostgreSQL's buffers, counts once, as does a program.

    `exact` has the kernel walk the page tables for each process's share, which is too slow while the clock runs.
    """
    private, shared, programs = 0, 0, defaultdict(int)
    for status in (Counter(_sizes(process, "status")) for process in processes):
        private += status["VmHWM"] - status["RssShmem"] - status["RssFile"]
        shared = max(shared, status["RssShmem"])
        programs[status["VmExe"]] = max(programs[status["VmExe"]], status["RssFile"])  # told apart by their code's size
    shares = [_sizes(each, "smaps_rollup").get("Pss_Shmem", 0) for each in processes if exact and processes[1:]]
    return private + max(shared, sum(shares)) + sum(programs.values())


def _sizes(process: psutil.Process, name: str) -> dict[str, int]:
    """In bytes. Empty if the process has ended."""
    try:
        text = Path(f"/proc/{process.pid}/{name}").read_text(errors="replace")
    except OSError:
        return {}
    return {key: 1024 * int(size) for key, size in re.findall(r"^(\w+):\s+(\d+) kB$", text, re.MULTILINE)}
