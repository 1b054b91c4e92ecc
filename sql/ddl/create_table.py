"""The parts of a CREATE TABLE, and which of them only lay the table out."""

import re
from dataclasses import dataclass

from . import GROUP, NAME, QUALIFIED, Clause

CREATE_TABLE = (
    rf"create (?:or replace )?(?:(?:unlogged|temp|temporary|external|transient) )?table (?:if not exists )?"
    rf"({QUALIFIED})(?: uuid '~*')?(?: on cluster \S+)?({GROUP})(.*)"
)
ALTER_TABLE = rf"alter table (?:if exists )?(?:only )?({QUALIFIED})(?: on cluster \S+)? (.*)"
NAMED = rf"(?:constraint (?:({NAME}) )??)?"
PRIMARY_KEY = rf"{NAMED}primary key(?: using \w+)?({GROUP}).*"
FOREIGN_KEY = rf"{NAMED}foreign key\b.*"
UNIQUE = rf"{NAMED}unique(?: key| index)?(?: nulls (?:not )?distinct)?(?: ({NAME}))?(?: using \w+)?({GROUP}).*"
CHECK = rf"{NAMED}check\b.*"
OTHER_CONSTRAINT = rf"{NAMED}(?:check\b|assume |exclude using |exclude{GROUP}).*"
PROJECTION = rf"projection (?:if not exists )?({NAME})({GROUP})"
# Its kind, its name, all that follows, and its keys. In other dialects, `key` and `index` may name a column.
INLINE_INDEX = {
    "mysql": rf"((?:fulltext|spatial)\b)? ?(?:(?:key|index)\b|(?<=text )|(?<=tial )) ?({NAME})??"
    rf"(?: ?using \w+)?(({GROUP}).*)",
    "clickhouse": rf"(index) (?:if not exists )?({NAME})(?![\w$])((.+) type .*)",
}

# The words that start a column's attribute, and the attributes that are built.
ATTRIBUTES = (
    r"not null|(?<!default )(?<!set )null|primary key|unique|constraint|check|(?<!set )(?<!by )default|references|"
    r"generated|(?<!always )(?<!default )as|auto_?increment|identity|comment|on update|on conflict|materialized|alias|"
    r"ephemeral|ttl|collate|codec|using compression|compression|storage|statistics|settings|invisible|encode|"
    r"sortkey|distkey"
)
LAYS_OUT_A_COLUMN = rf"(codec|statistics|settings){GROUP}|(using compression|compression|storage) \S+"
GIVES_MEANING = rf"(not )?null|collate {QUALIFIED}"
# These matter only to an INSERT, or are documentation.
IDLE_ATTRIBUTE = r"(default|constraint|auto_?increment|identity|comment|on|generated .* identity)\b.*"

# Likewise for what follows the list of columns.
OPTIONS = (
    r"engine|partition(?:ed)? by|order by|(?<!\) )sorted by|cluster(?:ed)? by|primary key|sample by|ttl|settings|"
    r"comment|(?:default )?(?:charset|character set|collate)|row_format|key_block_size|page_compressed|compression|"
    r"auto_increment|stats_\w+|without rowid|strict|using|with|tablespace|inherits|(?:data|index) directory|location|"
    r"options|tblproperties|(?:compound |interleaved )?sortkey|distkey|diststyle|as|connection|union|on commit"
)
CLICKHOUSE_SETTING = (
    r"(index_granularity\w*|allow_nullable_key|min_\w+_for_wide_part|m(in|ax)_compress_block_size|compress_\w+|"
    r"ratio_of_defaults_for_sparse_serialization|\w+_compression_codec|auto_statistics_types) ?= ?[\w.'~]+"
)
LAYS_OUT_A_TABLE = {
    "clickhouse": rf"(partition by|order by|primary key|sample by)\b.*|settings ({CLICKHOUSE_SETTING},? ?)+",
    "mysql": r"engine ?=? ?(innodb|myisam|aria),?|partition by .*|"
    r"((default )?(charset|character set|collate)|row_format|key_block_size|page_compressed|compression) ?=? ?\S+",
    "postgres": rf"partition by (range|list|hash){GROUP}|using heap|with{GROUP}",
    "spark": rf"using parquet|partitioned by{GROUP}|clustered by{GROUP}( sorted by{GROUP})? into \d+ buckets",
    "sqlite": r"(without rowid|strict) ?,?",
    "trino": rf"with{GROUP}",
}
TRINO_PROPERTY = r"(partitioning|partitioned_by|sorted_by|bucketed_by|bucket_count|format|format_version) ?=.*"
IDLE_OPTION = r"(comment|auto_increment|stats_\w+)\b.*"


@dataclass(frozen=True)
class ColumnDefinition:
    name: Clause
    type: Clause
    attributes: list[Clause]

    def having(self, pattern: str) -> list[Clause]:
        return [each for each in self.attributes if each.match(pattern)]


@dataclass(frozen=True)
class CreateTable:
    name: Clause
    columns: list[ColumnDefinition]
    others: list[Clause]  # the constraints and indexes among the columns
    options: list[Clause]

    def keys_only(self) -> str:
        """Its columns' names and its keys alone, in a form that sqlglot can parse."""
        kept = r"primary key.*|references .*"
        columns = (" ".join([each.name.sql, "int", *map(_bare_key, each.having(kept))]) for each in self.columns)
        keys = (_bare_key(each) for each in self.others if is_key(each))
        return f"create table {self.name} ({', '.join([*columns, *keys])})"


def create_table(statement: Clause, dialect: str) -> CreateTable | None:
    if not (found := statement.match(CREATE_TABLE)):
        return None
    _, name, listed, options = found
    columns, others = [], []
    for item in listed.inside().items():
        if not _is_constraint_or_index(item, dialect) and (column := item.match(rf"({NAME})(?![\w$])(.*)")):
            sql_type, *attributes = column[2].split_before(ATTRIBUTES)
            columns.append(ColumnDefinition(column[1], sql_type, attributes))
        else:
            others.append(item)
    return CreateTable(name, columns, others, list(filter(None, options.split_before(OPTIONS))))


def _bare_key(key: Clause) -> str:
    """Without orders, collations and actions."""
    if found := key.match(PRIMARY_KEY):
        columns = (each.split_before("collate|asc|desc")[0].sql for each in found[2].inside().items())
        return f"primary key ({', '.join(columns)})"
    found = key.match(rf"(primary key|.*?references {QUALIFIED}(?:{GROUP})?).*")
    return (found[1] if found else key).sql


def is_key(constraint: Clause) -> bool:
    return bool(constraint.match(PRIMARY_KEY) or constraint.match(FOREIGN_KEY))


def lays_out_a_table(option: Clause, dialect: str) -> bool:
    if not option.match(LAYS_OUT_A_TABLE.get(dialect, "$.")) or re.search(r"\b(directory|tablespace)\b", option.code):
        return False
    return dialect != "trino" or all(each.match(TRINO_PROPERTY) for each in option.cut(len("with")).inside().items())


def _is_constraint_or_index(item: Clause, dialect: str) -> bool:
    if item.match(PROJECTION):
        return dialect == "clickhouse" and "select" in item.code
    patterns = (PRIMARY_KEY, FOREIGN_KEY, UNIQUE, OTHER_CONSTRAINT, INLINE_INDEX.get(dialect, "$."), r"like .*")
    return any(map(item.match, patterns))
