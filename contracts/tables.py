"""Table definitions, as a benchmark states them and an engine creates them."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from .design import Design, Layout

# Timestamps have microseconds. A `timestamptz` is an instant, and the files hold it in UTC.
Kind = Literal["int32", "int64", "decimal", "date", "text", "float64", "bool", "timestamp", "timestamptz"]

# Words that some engine, or sqlglot, does not take as a name unless they are quoted.
_RESERVED = """
    accessible add all alter analyse analyze and anti any array as asc asensitive asof asymmetric at authorization
    autoincrement before between bigint binary bit blob boolean both by call cascade case cast change char character
    check coalesce collate collation column columns commit concurrently condition connect_by_root constraint continue
    convert create cross cube cume_dist current_catalog current_date current_role current_schema current_time
    current_timestamp current_user cursor database databases day_hour day_microsecond day_minute day_second dec
    decimal declare default deferrable delayed delete dense_rank desc describe deterministic distinct distinctrow div
    do double drop dual each else elseif empty enclosed end escape escaped except exclude exists exit explain external
    extract false fetch first_value float float4 float8 for force foreign freeze from full fulltext function generated
    get glob global grant group grouping grouping_id groups having high_priority hour_microsecond hour_minute
    hour_second if ignore ilike in index inf infile infinity initially inner inout insensitive insert install int int1
    int2 int3 int4 int8 integer intersect interval into is isnull iterate join json_table key keys kill lag lambda
    last_value lateral lead leading leave left library like limit linear lines list load localtime localtimestamp lock
    long longblob longtext loop low_priority lowcardinality manual map match maxvalue mediumblob mediumint mediumtext
    middleint minus minute_microsecond minute_second mod modifies nan national natural nchar nested none not nothing
    notnull nth_value ntile null nullable nullif numeric object of offset on only optimize option optionally or order
    out outer outfile over overlaps overlay parallel partition partitioned_by percent_rank pivot pivot_longer
    pivot_wider placing portion position positional precision prewhere primary procedure projection purge qualify
    range rank read read_write reads real recursive references regexp release rename repeat replace require resignal
    restrict return returning revoke right rlike rollback row row_number rows sample schema schemas second_microsecond
    select semi sensitive separator serdeproperties session_user set setof sets show signal similar smallint some
    spatial specific sql sqlexception sqlstate sqlwarning ssl starting stored straight_join struct substring summarize
    symmetric system system_user table tablesample terminated then time timestamp tinyblob tinyint tinytext to top
    trailing transaction treat trigger trim true try_cast tuple uncache undo union unique unlock unpack unpivot
    unsigned update usage use user using utc_date utc_time utc_timestamp values varbinary varchar varcharacter
    variadic varying verbose virtual when where while window with write xmlattributes xmlconcat xmlelement xmlexists
    xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable xor year_month zerofill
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
    size: int = 0  # a decimal's precision, or a text's greatest length, where 0 means any length
    scale: int = 0
    nullable: bool = False
    padded: bool = False  # declared as CHAR(n), so the source engine may return it with trailing blanks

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
        return replace(self, layout=design.layouts.get(self.name))

    @property
    def sql_name(self) -> str:
        return sql_name(self.name)

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def sql_columns(self) -> str:
        """The column list of a standard CREATE TABLE."""
        return ", ".join(f"{c.sql_name} {c.sql_type}{'' if c.nullable else ' not null'}" for c in self.columns)


def folded(name: str) -> str:
    """A user's name for a table or a column, as benchgate spells it."""
    return " ".join(name.split()).lower()
