"""Some rows of some tables: the data of one attempt to show a fault."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Part:
    """Of one table."""

    table: Table  # as the engines are to create it
    rows: "pa.Table"

    def with_rows(self, rows: "pa.Table") -> "Part":
        return Part(self.table, rows)

    def write(self, file: Path) -> Path:
        import pyarrow.parquet as pq

        pq.write_table(self.rows, file)
        return file


Subset = Mapping[str, Part]  # by the table's name


def row_count(subset: Subset) -> int:
    return sum(part.rows.num_rows for part in subset.values())
