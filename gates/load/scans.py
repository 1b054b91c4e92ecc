"""Read a table's verified files for a check: Polars reads local ones itself, and objects through pyarrow."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import polars as pl
import pyarrow.compute as pc

from ...contracts.storage import Address, ObjectStore
from ...storage.object_store import arrow_dataset
from ...storage.tables.arrow import polars_scan


class Scan:
    def __init__(self, files: Sequence[Address], store: ObjectStore | None, names: Mapping[str, str]) -> None:
        """`names` gives each column a new name, by which all methods know it."""
        self.files, self.names, self.columns = files, names, {new: old for old, new in names.items()}
        self.objects: Any = store and arrow_dataset(files, store)

    def rows(self, among: Mapping[str, pl.Series] | None = None) -> pl.LazyFrame:
        """Those that have, in each of these columns, one of its values."""
        among = among or {}
        if objects := self.objects:
            for name, values in among.items():  # Polars would not pass so long a list on, so no row group were skipped
                objects = objects.filter(pc.field(self.columns[name]).isin(values.to_list()))
            return pl.scan_pyarrow_dataset(objects, allow_pyarrow_filter=False).rename(self.names)
        rows = polars_scan(self.files).rename(self.names)
        for name, values in among.items():
            listed = pl.col(name).is_in(values.drop_nulls().implode())
            rows = rows.filter(listed | pl.col(name).is_null() if values.has_nulls() else listed)
        return rows

    def slices(self, names: Sequence[str], starts: Sequence[int], length: int) -> pl.DataFrame:
        """Up to `length` rows from each start. Only the row groups that hold them are read."""
        if not self.objects:
            return pl.concat([self.rows().select(names).slice(start, length).collect() for start in starts])
        groups = [group for file in self.objects.get_fragments() for group in file.split_by_row_group()]
        firsts = [0, *accumulate(group.row_groups[0].num_rows for group in groups)]

        def read(start: int) -> pl.DataFrame:
            number = bisect_right(firsts, start) - 1
            rows = groups[number].to_table(columns=[self.columns[name] for name in names])
            return pl.DataFrame(rows.slice(start - firsts[number], length).rename_columns(list(names))).rechunk()

        return pl.concat(map(read, starts))
