"""A pulled column: its type in the Parquet file, and the sum by which its copy is checked."""

from dataclasses import dataclass

import pyarrow as pa

PRIME = 1_000_000_007  # integers are summed by their remainders, which overflow in no engine
TEXT, BINARY, DATE, BOOL = pa.string(), pa.binary(), pa.date32(), pa.bool_()
TIMESTAMP, INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")
SUMS = {  # by a column's kind. Times count in microseconds since 1970, and texts in bytes
    "integer": f"sum({{0}} % {PRIME})",
    "decimal": "sum({0})",
    "boolean": "count(case when {0} then 1 end)",
    # No terms cancel, so rounding stays small beside the sum. A changed sign still shows.
    "float": "sum(case when abs({0}) < 1e290 then 2e0 * abs({0}) + {0} end)",
    "time": "sum(epoch_us({0}))",
    "binary": "sum(octet_length({0}))",
    "text": "sum(octet_length({0}))",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType  # in the Parquet file
    sql: str  # gives its value on the source
    fits: str = ""  # a condition. If a value fails it, `otherwise` takes the place of this column
    otherwise: "Column | None" = None
    declared: str = ""  # its type in schema.sql, if that cannot be the source's
    note: str = ""

    @property
    def kind(self) -> str:
        """Says how it is summed."""
        kinds = {
            "integer": pa.types.is_integer,
            "decimal": lambda held: pa.types.is_decimal(held) and held.precision <= 28,  # or its sum could overflow
            "boolean": pa.types.is_boolean,
            "float": lambda held: pa.types.is_floating(held) or pa.types.is_decimal(held),
            "time": pa.types.is_temporal,
            "binary": pa.types.is_binary,
        }
        return next((kind for kind, is_so in kinds.items() if is_so(self.type)), "text")


def decimal_type(precision: int, scale: int) -> pa.DataType:
    """Text, if not every engine has such a decimal."""
    return pa.decimal128(precision, scale) if 0 <= scale <= precision <= 38 and precision else TEXT
