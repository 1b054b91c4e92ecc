"""Turn a table's definition into Arrow, Polars and pandera schemas."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
import pyarrow as pa

from ..contracts.tables import Column, Table
from .lean_pandera import SchemaError, SchemaErrors, ValidationDepth, config_context, pandera


@dataclass(frozen=True)
class Domains:
    columns: Mapping[str, Sequence[pandera.Check]] = field(default_factory=dict)
    rows: Sequence[pandera.Check] = ()


def holds(rule: str, condition: pl.Expr) -> pandera.Check:
    """A check that every row meets a condition. A NULL outcome passes; whether NULL is allowed is checked apart."""
    return pandera.Check(lambda data: data.lazyframe.select(condition.fill_null(True)), error=rule)


def between(low: object, high: object) -> list[pandera.Check]:
    return [pandera.Check.in_range(low, high)]


def one_of(values: Iterable[object]) -> list[pandera.Check]:
    return [pandera.Check.isin(list(values))]


def arrow_schema(table: Table) -> pa.Schema:
    def arrow_type(column: Column) -> pa.DataType:
        if column.kind == "decimal":
            return pa.decimal128(column.size, column.scale)
        return {"int32": pa.int32(), "int64": pa.int64(), "date": pa.date32(), "text": pa.string()}[column.kind]

    return pa.schema([pa.field(column.name, arrow_type(column), column.nullable) for column in table.columns])


def polars_schema(table: Table) -> pl.Schema:
    return pl.DataFrame(arrow_schema(table).empty_table()).schema


def pandera_schema(table: Table, domains: Domains) -> pandera.DataFrameSchema:
    types = polars_schema(table)
    columns = {}
    for column in table.columns:
        checks = list(domains.columns.get(column.name, ()))
        if column.kind == "text":
            text = pl.col(column.name).str
            checks.append(holds(f"at most {column.size} characters", text.len_chars() <= column.size))
        columns[column.name] = pandera.Column(types[column.name], checks, nullable=column.nullable)
    return pandera.DataFrameSchema(columns, list(domains.rows), strict=True, ordered=True, name=table.name)


def first_violation(schema: pandera.DataFrameSchema, frame: pl.DataFrame) -> SchemaError | None:
    """Validate schema and data, whatever pandera's environment variables say."""
    try:
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            schema.validate(frame)
    except SchemaError as violation:
        return violation
    except SchemaErrors as violations:
        return violations.schema_errors[0]
    return None
