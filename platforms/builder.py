"""Run the statements that create and lay out a table, and keep a record of them for the result."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from time import perf_counter

from ..contracts.design import Built, Step
from ..contracts.errors import BenchgateError, ExecutionError
from ..contracts.tables import Table
from .failures import engine_error

Run = Callable[[str], object]


class Builder:
    """An adapter's `load` calls `create`, fills the table, and then calls `build` and `analyze`."""

    def __init__(self, size: Callable[[], int | None]) -> None:
        self.size = size
        self.record: list[Built] = []
        self.schema = ""  # one whose name differs from run to run, and is left out of the record

    def create(self, run: Run, table: Table, own: str) -> None:
        """`own` is the adapter's CREATE TABLE, for a table whose design has none."""
        layout = table.layout
        self.create_types(run, layout.create_types if layout else ())
        for sql in ((layout and layout.create) or own, *(layout.before if layout else ())):
            self._run(run, sql, is_declared=sql != own)
            self.note(sql)

    def create_types(self, run: Run, statements: Iterable[str]) -> None:
        """Several tables may need a type."""
        for sql in statements:
            if sql not in (done.statement for done in self.record):
                self._run(run, sql, is_declared=True)
                self.note(sql)

    def build(self, run: Run, table: Table, own: Iterable[Step] = ()) -> None:
        """The adapter's own indexes, and then the statements of the table's design."""
        declared = table.layout.after if table.layout else ()
        for step in (*own, *declared):
            before, start = self._size(), perf_counter()
            self._run(run, step.sql, is_declared=step in declared)
            seconds, after = perf_counter() - start, self._size()
            self.note(step.sql, seconds, None if before is None or after is None else after - before, step.index)

    def analyze(self, run: Run, *statements: str) -> None:
        for sql in statements:
            start = perf_counter()
            run(sql)
            self.note(sql, perf_counter() - start)

    def note(self, sql: str, seconds: float | None = None, size: int | None = None, index: str = "") -> None:
        """Of a statement that has run."""
        self.record.append(Built(sql.replace(f"{self.schema}.", "") if self.schema else sql, seconds, size, index))

    def _size(self) -> int | None:
        with suppress(Exception):  # a login may lack the right to read a server's statistics
            return self.size()
        return None

    def _run(self, run: Run, sql: str, *, is_declared: bool) -> None:
        try:
            run(sql)
        except Exception as error:
            if not is_declared or isinstance(error, BenchgateError):
                raise
            raise _refused(sql, error) from error


def _refused(sql: str, error: Exception) -> ExecutionError:
    opening = sql.partition("(")[0].partition("'")[0].strip()[:100]
    failure = engine_error("DESIGN_FAILED", f"The engine refused `{opening} ...`", error)
    failure.likely_cause = "The statement has a mistake, needs another release or an extension, or the data breaks it."
    failure.action = "Correct it in schema.sql or in the design file. design/PLATFORM.sql replaces the schema's design."
    return failure
