"""Table definitions, as a benchmark states them and an engine creates them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

from .design import Design, Layout

# Timestamps have microseconds. A `timestamptz` is an instant, and the files hold it in UTC.
Kind = Literal["int32", "int64", "decimal", "date", "text", "float64", "bool", "timestamp", "timestamptz"]
# The files hold values of these types as text. `numeric` is a number that no decimal holds, such as NaN. `other` is a
# type or a value that only the source engine has, and `extension` a type that even that has only with an extension.
Logical = Literal[
    "json", "uuid", "time", "interval", "binary", "enum", "list", "struct", "map", "numeric", "other", "extension"
]

# Words that some engine, or sqlglot, does not take as a name unless they are quoted.
_RESERVED = """
    accessible add all alter analyse analyze and anti any array as asc asensitive asof asymmetric at authorization auto
    autoincrement before between bigint binary bit blob boolean both by call cascade case cast change char character
    check coalesce collate collation column columns commit concurrently condition connect_by_root constraint continue
    convert create cross cube cume_dist current_catalog current_date current_path current_role current_schema
    current_time current_timestamp current_user cursor database databases day_hour day_microsecond day_minute day_second
    deallocate dec decimal declare default deferrable delayed delete dense_rank desc describe deterministic distinct
    distinctrow div do double drop dual each else elseif empty enclosed end escape escaped except exclude exists exit
    explain external extract false fetch first_value float float4 float8 for force foreign freeze from full fulltext
    function generated get glob global grant group grouping grouping_id groups having high_priority hour_microsecond
    hour_minute hour_second if ignore ilike in index inf infile infinity initially inner inout insensitive insert
    install int int1 int2 int3 int4 int8 integer intersect interval into io_after_gtids io_before_gtids is isnull
    iterate join json_array json_exists json_object json_query json_serialize json_table json_value key keys kill lag
    lambda last_value lateral lead leading leave left library like limit linear lines list listagg load localtime
    localtimestamp lock long longblob longtext loop low_priority lowcardinality manual map master_bind
    master_ssl_verify_server_cert match maxvalue mediumblob mediumint mediumtext middleint minus minute_microsecond
    minute_second mod modifies nan national natural nchar nested no_write_to_binlog none normalize not nothing notnull
    nth_value ntile null nullable nullif numeric object of offset on only optimize optimizer_costs option optionally or
    order out outer outfile over overlaps overlay parallel partition partitioned_by percent_rank pivot pivot_longer
    pivot_wider placing portion position positional precision prepare prewhere primary procedure projection purge
    qualify range rank read read_write reads real recursive references regexp release rename repeat replace require
    resignal restrict return returning revoke right rlike rollback rollup row row_number rows sample schema schemas
    second_microsecond select semi sensitive separator serdeproperties session_user set setof sets show signal similar
    skip smallint some spatial specific sql sql_big_result sql_calc_found_rows sql_small_result sqlexception sqlstate
    sqlwarning ssl starting stored straight_join struct substring summarize symmetric system system_user table
    tablesample terminated then time timestamp tinyblob tinyint tinytext to top trailing transaction treat trigger trim
    true try_cast tuple uescape uncache undo union unique unlock unnest unpack unpivot unsigned update usage use user
    using utc_date utc_time utc_timestamp values varbinary varchar varcharacter variadic varying verbose virtual when
    where while window with write xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi
    xmlroot xmlserialize xmltable xor year_month zerofill
"""
RESERVED_WORDS = frozenset(_RESERVED.split())


def sql_name(name: str, quote: str = '"') -> str:
    """A table's or a column's name as SQL writes it: bare if it is plain lower case and not reserved, else quoted."""
    if re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in RESERVED_WORDS:
        return name
    return f"{quote}{name.replace(quote, quote * 2)}{quote}"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    size: int = 0  # a decimal's precision, or a text's greatest length, where 0 means any length; 24 for a real
    scale: int = 0
    nullable: bool = False
    padded: bool = False  # declared as CHAR(n), so the source engine may return it with trailing blanks
    logical: Logical | None = None  # of a column of the kind `text`, what its texts stand for
    parts: tuple["Column", ...] = ()  # a list's element, a struct's fields, or a map's key and value
    labels: tuple[str, ...] = ()  # an enum's, in their order
    codes: tuple[int, ...] = ()  # the number of each label
    type_name: str = ""  # of an `other` or an `extension`, as it was declared
    has_nulls: bool = False  # in the data, a list, a struct or a map is NULL, at any depth

    @property
    def sql_name(self) -> str:
        return sql_name(self.name)

    @property
    def sql_type(self) -> str:
        """The standard SQL type. Text is never CHAR, whose padding changes what filters match."""
        return {
            "int32": "integer",
            "int64": "bigint",
            "decimal": f"decimal({self.size},{self.scale})",
            "date": "date",
            "text": f"varchar({self.size})" if self.size else "varchar",
            "float64": "double precision",
            "bool": "boolean",
            "timestamp": "timestamp",
            "timestamptz": "timestamp with time zone",
        }[self.kind]

    @property
    def full_type(self) -> str:
        """With the logical type, as DuckDB writes it."""
        inner = [part.full_type for part in self.parts]
        if self.logical == "list":
            return f"{inner[0]}[]"
        if self.logical == "struct":
            inner = [f"{part.sql_name} {part.full_type}" for part in self.parts]
        if self.logical == "enum":
            inner = ["'" + label.replace("'", "''") + "'" for label in self.labels]
        if self.logical:
            name = self.type_name or {"binary": "blob"}.get(self.logical, self.logical)
            return f"{name}({', '.join(inner)})" if inner else name
        return "real" if self.kind == "float64" and self.size else self.sql_type

    @property
    def leaves(self) -> list["Column"]:
        return [leaf for part in self.parts for leaf in part.leaves] or [self]


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    references: str  # the table whose primary key they hold


@dataclass(frozen=True)
class Table:
    """Without a `layout`, engines may index or sort by the key, a foreign key or a date column, and by nothing else."""

    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()  # may be empty; a generator writes rows in ascending order of its first column
    foreign_keys: tuple[ForeignKey, ...] = ()
    key_stays_unique: bool = True  # false if a refresh may insert a key that is already there
    layout: Layout | None = field(default=None, compare=False, repr=False)  # on one engine, if it is a workload's

    def laid_out(self, design: Design) -> "Table":
        """As that engine holds it."""
        table = self.with_layout(design)
        return table.without(table.layout.omitted if table.layout else ())

    def with_layout(self, design: Design) -> "Table":
        return replace(self, layout=design.layouts.get(self.name))

    def without(self, names: Collection[str]) -> "Table":
        """Without these columns, and the keys that have one."""
        columns = tuple(column for column in self.columns if column.name not in names)
        foreign = tuple(key for key in self.foreign_keys if not {*key.columns} & {*names})
        return replace(self, columns=columns, key=() if {*self.key} & {*names} else self.key, foreign_keys=foreign)

    def native_type(self, column: Column) -> str | None:
        """The engine's own type, if it does not hold the column as the files do."""
        return self.layout.native.get(column.name) if self.layout else None

    @property
    def sql_name(self) -> str:
        return sql_name(self.name)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def sql_columns(self) -> str:
        """The column list of a standard CREATE TABLE."""
        types = ((c, self.native_type(c) or c.sql_type) for c in self.columns)
        return ", ".join(f"{c.sql_name} {kind}{'' if c.nullable else ' not null'}" for c, kind in types)


def folded(name: str) -> str:
    """A user's name for a table or a column, as benchgate spells it."""
    return " ".join(name.split()).lower()
