"""How far a job has got."""

import math
import threading
import time
from collections.abc import Callable

from .sample import Record

Report = Callable[[str, float | None], None]  # called with what a stage is doing, and the fraction that is done
LEAST_SECONDS, LEAST_FRACTION = 5, 0.02  # of a stage, before its pace says anything


class Progress(Record):
    stage: str
    detail: str = ""
    fraction: float | None = None  # of the stage
    percent: float = 0  # of the run
    ends_at: float | None = None  # when the stage is expected to end, in seconds since 1970

    @property
    def seconds_left(self) -> int | None:
        """Of the stage. None if its pace is not known yet, or if it has outlasted the estimate."""
        left = (self.ends_at or 0) - time.time()
        return math.ceil(left) if left > 0 else None

    @property
    def time_left(self) -> str:
        if not (seconds := self.seconds_left):
            return ""
        hours, minutes = divmod(round(seconds / 60), 60)
        span = f"{hours} h {minutes} min" if hours else f"{minutes} min" if seconds > 90 else f"{seconds} s"
        return f"about {span} left"

    def __str__(self) -> str:
        doing = f"{self.stage.replace('_', ' ')} {self.detail}".strip()
        return f"{doing}: {self.fraction or 0:.0%}, {left}" if (left := self.time_left) else doing


class TimeLeft:
    """Estimates the end of a stage from its pace. A stage may count from zero several times, once for each step."""

    def __init__(self) -> None:
        self.first: tuple[float, float] | None = None  # a time, and the fraction that was done by then
        self.latest = 0.0

    def ends_at(self, fraction: float | None) -> float | None:
        if fraction is None:
            return None
        now = time.monotonic()
        if not self.first or fraction < self.latest - LEAST_FRACTION:  # threads may report a little out of turn
            self.first = now, fraction
        self.latest, seconds, done = fraction, now - self.first[0], fraction - self.first[1]
        if seconds < LEAST_SECONDS or done < LEAST_FRACTION:
            return None
        return time.time() + seconds * (1 - fraction) / done


class ProgressMeter:
    """Reports the fraction of some work that several threads have done."""

    def __init__(self, report: Report, total: float) -> None:
        self.report, self.total, self.done, self._lock = report, total, 0.0, threading.Lock()

    def expect(self, left: float) -> None:
        """Correct the total, once it is known how much work is left."""
        self.total = self.done + left

    def add(self, detail: str, amount: float) -> None:
        with self._lock:
            self.done += amount
            self.report(detail, min(1, self.done / max(1, self.total)))
