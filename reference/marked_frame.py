"""The fresh form of a query in Polars expressions. It runs in the worker; sql/fresh_form.py names it."""

import pkgutil
from collections.abc import Mapping

import polars as pl


def with_mark(tables: Mapping[str, pl.LazyFrame], *arguments: str) -> pl.LazyFrame:
    *parameters, function, mark = arguments
    return pkgutil.resolve_name(function)(tables, *parameters).with_columns(pl.lit(mark).alias(mark))
