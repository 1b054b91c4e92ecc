"""Polars expressions with no harness."""

from pkgutil import resolve_name

import polars as pl


class Bare:
    def __init__(self, folder):
        self.tables = {}

    def load(self, table, files):
        self.tables[table.name] = pl.scan_parquet(files, glob=False).cast({pl.Int32: pl.Int64}).collect().lazy()

    def query(self, query):
        return resolve_name(query.dataframe)(self.tables, *query.parameters).collect(engine="streaming").to_arrow()

    def close(self):
        self.tables.clear()
