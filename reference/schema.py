"""Turn a table's definition into Polars and pandera schemas."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any

import polars as pl

from ..contracts.counting import counted
from ..contracts.tables import Table
from ..storage.tables.arrow import arrow_schema

if TYPE_CHECKING:
    from .lean_pandera import SchemaError, pandera


@dataclass(frozen=True)
class Rule:
    """A condition on every row. A NULL outcome passes; whether NULL is allowed is checked apart."""

    text: str
    condition: Callable[[pl.Expr], pl.Expr]  # of the column that it is set on

    def check(self) -> "pandera.Check":
        from .lean_pandera import pandera

        return pandera.Check(
            lambda data: data.lazyframe.select(self.condition(pl.col(data.key)).fill_null(True)), error=self.text
        )


@dataclass(frozen=True)
class Domains:
    columns: Mapping[str, Sequence[Rule]] = field(default_factory=dict)
    rows: Sequence[Rule] = ()


@dataclass(frozen=True)
class Schema:
    """pandera takes longer to start a check than to run it, so all rules are first tried as a single check."""

    at_once: "pandera.DataFrameSchema"  # passes only what `rule_by_rule` would
    rule_by_rule: "pandera.DataFrameSchema"

    def first_violation(self, frame: pl.DataFrame) -> "SchemaError | None":
        return first_violation(self.at_once, frame) and first_violation(self.rule_by_rule, frame)


def holds(rule: str, condition: pl.Expr) -> Rule:
    return Rule(rule, lambda _: condition)


def between(low: Any, high: Any) -> list[Rule]:
    return [Rule(f"in_range({low}, {high})", lambda column: column.is_between(low, high))]


def one_of(values: Iterable[object]) -> list[Rule]:
    allowed = list(values)
    return [Rule(f"isin({allowed})", lambda column: column.is_in(allowed))]


def polars_schema(table: Table) -> pl.Schema:
    return pl.DataFrame(arrow_schema(table).empty_table()).schema


def value_schema(table: Table, domains: Domains) -> Schema:
    from .lean_pandera import pandera

    types, columns, conditions = polars_schema(table), {}, [rule.condition(pl.all()) for rule in domains.rows]
    for column in table.columns:
        rules, values = list(domains.columns.get(column.name, ())), pl.col(column.name)
        if column.kind == "text" and column.size:
            rules.append(holds(f"at most {counted(column.size, 'character')}", values.str.len_chars() <= column.size))
        checks = [rule.check() for rule in rules]
        columns[column.name] = pandera.Column(types[column.name], checks, nullable=column.nullable)
        conditions += [rule.condition(values) for rule in rules] + ([] if column.nullable else [values.is_not_null()])
    across = [rule.check() for rule in domains.rows]
    return Schema(
        _at_once(conditions, types),
        pandera.DataFrameSchema(columns, across, strict=True, ordered=True, name=table.name),
    )


def key_schema(table: Table) -> Schema:
    """Keys are unique, and their first column ascends."""
    from .lean_pandera import pandera

    steps = [pl.col(name).diff() for name in table.key]
    rises = reduce(lambda later, step: (step > 0) | ((step == 0) & later), reversed(steps), pl.lit(False))
    ascending = holds(f"{table.key[0]} ascends", steps[0] >= 0).check()
    columns, types = {name: pandera.Column() for name in table.key}, polars_schema(table)
    return Schema(
        _at_once([rises, *(pl.col(name).is_not_null() for name in table.key)], {n: types[n] for n in table.key}),
        pandera.DataFrameSchema(columns, [ascending], unique=list(table.key), name=table.name),
    )


def _at_once(conditions: Sequence[pl.Expr], types: Mapping[str, pl.DataType]) -> "pandera.DataFrameSchema":
    from .lean_pandera import pandera

    verdict = pl.all_horizontal(pl.lit(True), *(condition.all(ignore_nulls=True) for condition in conditions))
    all_hold = pandera.Check(lambda data: data.lazyframe.select(verdict).collect(engine="in-memory").item())
    columns = {name: pandera.Column(dtype, nullable=True) for name, dtype in types.items()}
    return pandera.DataFrameSchema(columns, all_hold, strict=True, ordered=True)


def first_violation(schema: "pandera.DataFrameSchema", frame: pl.DataFrame) -> "SchemaError | None":
    """Validate schema and data, whatever pandera's environment variables say."""
    from .lean_pandera import SchemaError, SchemaErrors, ValidationDepth, config_context

    try:
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            schema.validate(frame)
    except SchemaError as violation:
        return violation
    except SchemaErrors as violations:
        return violations.schema_errors[0]
    return None
