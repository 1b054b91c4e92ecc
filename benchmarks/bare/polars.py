"""Polars SQL with no harness."""

import polars as pl


class Bare:
    def __init__(self, folder):
        self.context = pl.SQLContext()

    def load(self, table, files):
        self.context.register(table.name, pl.scan_parquet(files, glob=False).cast({pl.Int32: pl.Int64}).collect())

    def query(self, query):
        return self.context.execute(query.statements[0]).collect(engine="streaming").to_arrow()

    def close(self):
        self.context.unregister(self.context.tables())
