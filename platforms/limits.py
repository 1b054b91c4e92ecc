"""What an engine cannot hold. Such a column is not loaded, and stops the queries that use it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..contracts.errors import ClientError
from ..contracts.storage import Address, ObjectStore, StorageFormat
from ..contracts.tables import Column, Kind
from ..storage.tables.arrow import polars_scan

if TYPE_CHECKING:
    import polars as pl

NAMED = 10


@dataclass(frozen=True)
class Limit:
    """It covers the columns that match every field given. If it is `of_values`, only those that hold such a value."""

    what: str  # completes "The engine cannot hold ..."
    kind: Kind | None = None
    name: str | None = None  # a regular expression that is searched for in the column's name
    text: str | None = None  # characters that are searched for in the values of a text column
    digits: int | None = None  # decimal values that have more, counting all the places of their type
    nan: bool = False
    infinite: bool = False
    storage: StorageFormat | None = None  # if it holds only for tables in this format

    @property
    def of_values(self) -> bool:
        return bool(self.text) or self.nan or self.infinite or bool(self.digits)

    def covers(self, column: Column, storage: StorageFormat = "native") -> bool:
        if self.storage not in (None, storage):
            return False
        kind = "text" if self.text else "decimal" if self.digits else "float64" if self.of_values else self.kind
        named = self.name is None or re.search(self.name, column.name) is not None
        return kind in (None, column.kind) and named and (self.digits is None or column.size > self.digits)

    def excludes(
        self,
        column: Column,
        files: Sequence[Address],
        store: ObjectStore | None = None,
        storage: StorageFormat = "native",
    ) -> bool:
        if not (self.covers(column, storage) and self.of_values):
            return self.covers(column, storage)
        return bool(files) and self.is_met_in(polars_scan(files, store), column)

    def is_met_in(self, rows: "pl.LazyFrame", column: Column) -> bool:
        """For a column that it covers."""
        import polars as pl

        if not self.of_values:
            return True
        if self.text:  # JSON has it as an escape
            forms = [self.text, *[json.dumps(self.text)[1:-1]] * bool(column.parts or column.logical == "json")]
            refused = pl.first().str.contains_any(forms)
        elif self.digits:
            refused = pl.first().to_physical().abs() >= 10**self.digits
        else:
            refused = (pl.first().is_nan() & self.nan) | (pl.first().is_infinite() & self.infinite)
        return rows.select(pl.selectors.by_name(column.name)).select(refused.any()).collect(engine="streaming").item()


def cannot_hold(engine: str, found: Sequence[Mapping[str, str]], query: str = "") -> ClientError:
    """`found` has each `table`, `column` and `limit`."""
    named = "; ".join(f"{each['limit']} ({each['table']}.{each['column']})" for each in found[:NAMED])
    more = f"; and {len(found) - NAMED} more" if found[NAMED:] else ""
    return ClientError(
        "VALIDATION_UNSUPPORTED_DATA",
        f"{engine} cannot hold {named}{more}{f', which {query} uses' * bool(query)}.",
        "The engine has no such type, or does not allow such a name or value.",
        f"{f'Leave {query} out, or run with --keep-going. Or use' if query else 'Use'} another platform, or give the "
        "column another type or name, in schema.sql or with `select` in workload.toml.",
        columns=list(found),
        **({"query": query} if query else {}),
    )
