"""The text of a case: one SQL script with the tables, their rows, both answers and the query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.counting import counted
from ...contracts.evidence import PlatformInfo
from ...contracts.workload import Query
from ...gates.shrinking.parts import Subset
from ...platforms.table_sql import table_scripts
from ...reports.pages.check import evidence_of
from ..plans.benchmark import Plan
from .case_files import FIRST_WORDS, table_file
from .trials import Shown

if TYPE_CHECKING:
    import pyarrow as pa

MOST_ROWS_WRITTEN = 100_000  # a larger table goes in a Parquet file beside the script
ANSWER_ROWS = 25


@dataclass(frozen=True)
class Script:
    plan: Plan
    platform: PlatformInfo
    query: Query
    statements: Sequence[str]  # as the engine got them
    subset: Subset
    shown: Shown

    def text(self, file: Path, *, confirmed: bool, note: str) -> str:
        """Only a statement's last line ends with a semicolon, so a few lines of code can split and run it."""
        sections = [
            comment(*self._header(confirmed, note)),
            *self._tables(file),
            comment(*self._answers()),
            "\n\n".join(map(ended, self.statements)),
        ]
        return f"{FIRST_WORDS} It needs only the engine, and an empty database.\n" + "\n\n".join(sections) + "\n"

    def write_large_tables(self, file: Path) -> None:
        for part in self.subset.values():
            if part.rows.num_rows > MOST_ROWS_WRITTEN:
                part.write(table_file(file, part.table.name))

    def _header(self, confirmed: bool, note: str) -> Iterator[str]:
        platform, failure, outline = self.platform, self.shown.failure, self.plan.outline
        yield f"Engine: {self.plan.engine.title} {platform.version}" + f" ({platform.build})" * bool(platform.build)
        if settings := ", ".join(f"{name}={value}" for name, value in platform.settings.items() if value):
            yield f"Settings: {settings}"
        parameters = f", with the parameters {', '.join(self.query.parameters)}" * bool(self.query.parameters)
        yield f"Query: {self.query.id} of {outline.title}{parameters}"
        if not self.plan.engine.speaks_sql:
            yield f"The engine ran it as dataframe code, {self.query.dataframe}, and not as this SQL."
        yield f"Fault: {failure.status}, {failure.detail}"
        both = "both engines" if self.shown.expected else "the engine"
        yield f"{f'Confirmed with these rows, in new processes of {both}.' if confirmed else 'Not confirmed.'} {note}"

    def _tables(self, file: Path) -> Iterator[str]:
        parts = self.subset.values()
        written = (part.rows.slice(0, 0) if part.rows.num_rows > MOST_ROWS_WRITTEN else part.rows for part in parts)
        rows = (list(zip(*(column.to_pylist() for column in each.columns), strict=True)) for each in written)
        tables = zip((part.table.with_layout(self.plan.design) for part in parts), rows, strict=True)
        for part, script in zip(parts, table_scripts(self.plan.engine.table_script, tables), strict=True):
            statements = list(map(ended, script))
            if part.rows.num_rows > MOST_ROWS_WRITTEN:
                beside = table_file(file, part.table.name)
                statements.append(comment(f"Load its {part.rows.num_rows:,} rows from {beside.name}"))
            yield "\n".join(statements)

    def _answers(self) -> Iterator[str]:
        expected, found = self.shown.expected, self.shown.found
        if found is None and self.shown.failure.status == "wrong":
            yield f"In the check, on all the data, against {self.shown.failure.against}:"
            yield evidence_of(self.shown.failure)
            return
        if expected:
            yield f"Expected, as {expected.title} answers:"
            yield from (line for answer in expected.answers for line in answer_lines(answer))
        else:
            yield "No auditor gave an answer to compare with."
        yield ""
        yield f"Found, on {self.plan.engine.title} {self.platform.version}:"
        if found is None:
            yield from (f"  {line}" for line in self.shown.failure.detail.splitlines())
        else:
            yield from (line for answer in found for line in answer_lines(answer))


def answer_lines(answer: "pa.Table") -> Iterator[str]:
    from ...gates.answers import shown_row

    rows = [answer.column_names, *(shown_row(answer, row) for row in range(answer.num_rows)[:ANSWER_ROWS])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
    yield f"  ({counted(answer.num_rows, 'row')}{f', of which {ANSWER_ROWS} are shown' * (len(answer) > ANSWER_ROWS)})"


def comment(*texts: str) -> str:
    """Text from an engine or from the data stays inside the comment."""
    lines = (line for text in texts for line in text.splitlines() or [""])
    printable = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    return "\n".join(f"-- {line}".rstrip(" ;\\") for line in printable)


def ended(sql: str) -> str:
    """After a last line that may hold a comment, the semicolon gets a line of its own."""
    sql = sql.strip().removesuffix(";")
    return f"{sql}\n;" if "--" in sql.rpartition("\n")[2] else f"{sql};"
