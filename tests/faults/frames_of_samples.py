"""A query in Polars expressions over the contract suite's tables, where a worker can import it."""

import polars as pl


def price_of(tables, sample):
    return tables["samples"].filter(pl.col("s_id") == int(sample)).select("s_price")
