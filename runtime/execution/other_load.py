"""How much of the machine other processes used while the clock ran."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

SHORTEST_SECONDS = 1  # the system counts in hundredths of a second, so shorter tests are judged together


class OtherLoad:
    def __init__(self) -> None:
        self.windows = [[0.0, 0.0]]  # processor seconds: those that others used, and all that there were

    @contextmanager
    def watching(self, timed: bool) -> Iterator[None]:
        before = _processor_seconds()
        yield
        if timed:
            if self.windows[-1][1] >= SHORTEST_SECONDS * (psutil.cpu_count() or 1):
                self.windows.append([0.0, 0.0])
            for index, (start, end) in enumerate(zip(before, _processor_seconds(), strict=True)):
                self.windows[-1][index] += end - start

    @property
    def worst_share(self) -> float:
        *whole, (others, there) = self.windows
        if whole and there < SHORTEST_SECONDS * (psutil.cpu_count() or 1):
            others, there = others + whole[-1][0], there + whole.pop()[1]
        return round(max(0.0, *(used / total for used, total in [*whole, (others, there or 1)])), 3)


def _processor_seconds() -> tuple[float, float]:
    times = psutil.cpu_times()._asdict()
    total = sum(seconds for name, seconds in times.items() if not name.startswith("guest"))  # counted in user already
    ours = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):
            ours += sum(process.cpu_times()[:4])
    return total - times["idle"] - times.get("iowait", 0) - ours, total
