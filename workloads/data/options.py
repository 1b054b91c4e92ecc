"""`[tables.NAME]` in workload.toml: what a table's files cannot say about themselves."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, model_validator

EVERY_TABLE = "*"  # the name under which options apply to all tables

Format = Literal["parquet", "csv", "jsonl"]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)]
CSV_ONLY = ("delimiter", "quote", "escape", "backslash_escapes", "encoding", "header", "skip", "columns", "empty_rows")


class TableOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    files: Texts = Field(default=(), description="Files, folders or patterns, relative to the workload's folder.")
    format: Format | None = Field(default=None, description="By default the files' suffix decides.")
    ignore: StrictBool = Field(default=False, description="The file or folder of this name is not a table.")
    select: str | None = Field(default=None, max_length=100_000, description="A DuckDB query over `source`.")
    types: dict[str, str] = Field(default={}, description="SQL types of some of the files' columns.")
    null: Texts | None = Field(default=None, description="The texts that mean NULL. By default an empty field does.")
    delimiter: str | None = Field(default=None, min_length=1, max_length=4)
    quote: str = Field(default='"', max_length=1)
    escape: str | None = Field(default=None, max_length=1, description="By default a quote is doubled.")
    backslash_escapes: StrictBool | None = Field(default=None, description="The text is as COPY writes it.")
    encoding: str | None = None
    header: StrictBool | None = None
    skip: int | None = Field(default=None, ge=0, le=1000, description="The number of lines above the header.")
    columns: Texts = Field(default=(), description="The columns' names, in place of those in the header.")
    empty_rows: Literal["keep", "drop"] | None = None
    decimal: Literal[".", ","] | None = None
    thousands: Literal[",", ".", " ", "'"] | None = None
    date_format: Texts = Field(default=(), description="strptime formats of dates that are not ISO 8601.")

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("decimal and thousands must differ")
        return self

    @property
    def decimal_mark(self) -> str | None:
        """As stated, or as the thousands separator implies."""
        return self.decimal or {",": ".", ".": ","}.get(self.thousands or "")


def options_of(table: str, options: Mapping[str, TableOptions]) -> TableOptions:
    """A table's own options, over those for every table."""
    shared, own = (options.get(name, TableOptions()).model_dump(exclude_unset=True) for name in (EVERY_TABLE, table))
    return TableOptions(**shared | own)
