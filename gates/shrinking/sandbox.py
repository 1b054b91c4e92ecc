"""An engine of its own for trials on small tables."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...contracts.errors import STOPPED, BenchgateError
from ...contracts.workload import Query
from ...platforms.worker import Worker
from .parts import Part, Subset


@dataclass
class Sandbox:
    """An engine whose tables are replaced between trials. One that cannot replace a table is started afresh."""

    start: Callable[[], Worker]
    file_of: Callable[[Part], Path]
    drops: bool  # false for a built-in auditor, whose `load` replaces a table
    replaces: bool = True
    worker: Worker | None = None
    held: Subset = field(default_factory=dict)

    def holding(self, subset: Subset) -> Worker:
        worker = self.worker
        if worker and not worker.channel.closed and self.replaces and subset.keys() == self.held.keys():
            changed = [part for name, part in subset.items() if part is not self.held[name]]
            self.replaces = all(self._replaced(worker, part) for part in changed)
            if self.replaces:
                self.held = subset
                return worker
        self.close()
        worker = self.worker = self.start()
        for part in subset.values():
            worker.load(part.table, [self.file_of(part)])
        self.held = subset
        return worker

    def close(self) -> None:
        if self.worker:
            self.worker.close()

    def _replaced(self, worker: Worker, part: Part) -> bool:
        name = part.table.sql_name
        try:
            if self.drops:  # an error is no matter here: some engines have no DROP, and their `load` replaces
                worker.answer_or_error(Query("drop", (), (f"drop table {name}",)))
            worker.load(part.table, [self.file_of(part)])
            [rows] = worker.answer(Query("count", (), (f"select count(*) from {name}",)))
        except BenchgateError as error:
            if error.code in STOPPED:
                raise
            return False
        return str(rows[0][0].as_py()) == str(part.rows.num_rows)
