"""Print the outcome of `data check` for people."""

from typing import TYPE_CHECKING

from rich.text import Text

from ...contracts.counting import first_few
from .terminal import console, print_table

if TYPE_CHECKING:
    from ..operations.data_check import DataCheck, TableCheck


def print_check(check: "DataCheck") -> None:
    print_table(("Table", "Rows", "Files", "Verdict"), (_row(name, table) for name, table in check.tables.items()))
    lines = [""]
    if ignored := check.ignored_files:
        lines.append(f"Not read: {first_few(ignored)}.")
    scale = f"scale {check.scale_factor:g}{' (inferred from the row counts)' if check.scale_inferred else ''}"
    lines.append(f"This is {'' if check.official else 'not '}the official {check.benchmark} data at {scale}.")
    if not check.pinned:
        lines.append("That scale has no pinned fingerprints, so it was compared with verified data generated here.")
    if check.variant:
        lines.append(f"Its row counts are those of a known variant: {check.variant}. Its answers will differ.")
    console().print("\n".join(lines), soft_wrap=True)


def _row(name: str, table: "TableCheck") -> tuple[str, str, str, Text]:
    verdict = ("official", "green") if table.official else ("differs", "red")
    details = (f"\n{line}" for line in (*table.differences, *table.notes))
    return name, f"{table.rows:,}", str(len(table.files)), Text.assemble(verdict, *details)
