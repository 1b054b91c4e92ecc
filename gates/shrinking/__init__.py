"""Find few rows that still show a fault, by delta debugging: drop a run of rows, and keep what still fails."""

from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic

from .parts import Part, Subset

# The first passes end early on each table, so that a slow query or a table that needs many rows leaves time for others.
ROUGH_RUN_ROWS = 1000
FEW_PIECES = 8


@dataclass
class Shrinker:
    subset: Subset  # the least so far that shows the fault
    shows_fault: Callable[[Subset], bool]
    referenced: Callable[[Subset, str], Part | None]  # a guess at the rows of a table that the others need
    deadline: float
    out_of_time: bool = False

    def shrink(self) -> Subset:
        """Until no single row can go, or the time is up."""
        self._each_table(shortest_run=ROUGH_RUN_ROWS)
        self._each_table(shortest_run=1)
        before = None
        while self.subset is not before:
            before = self.subset
            for name in self.subset:
                self._drop_runs(name, 1, None)
        return self.subset

    def _each_table(self, shortest_run: int) -> None:
        """The largest first: it is usually the table that points to the others."""
        for name in sorted(self.subset, key=lambda each: -self.subset[each].rows.num_rows):
            if self.subset[name].rows.num_rows >= shortest_run and (guess := self.referenced(self.subset, name)):
                self._try(name, guess)
            self._drop_runs(name, shortest_run, FEW_PIECES)

    def _drop_runs(self, name: str, shortest_run: int, most_pieces: int | None) -> None:
        """All rows, then each half, each quarter and so on."""
        import pyarrow as pa

        size = self.subset[name].rows.num_rows
        while size >= shortest_run and not self.out_of_time:
            rows = self.subset[name].rows
            if most_pieces and rows.num_rows > most_pieces * size:
                return
            for start in reversed(range(0, rows.num_rows, size)):
                part = self.subset[name]
                self._try(name, part.with_rows(pa.concat_tables([part.rows[:start], part.rows[start + size :]])))
                if self.out_of_time:
                    return
            size = 0 if size == 1 else (min(size, self.subset[name].rows.num_rows) + 1) // 2

    def _try(self, name: str, part: Part) -> None:
        if part.rows.num_rows < self.subset[name].rows.num_rows:
            self.out_of_time = monotonic() > self.deadline
            if not self.out_of_time and self.shows_fault(candidate := {**self.subset, name: part}):
                self.subset = candidate
