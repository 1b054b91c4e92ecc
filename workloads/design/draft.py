"""One table's design while its statements are read, in the SQL of one dialect."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...contracts.design import Index, Step
from ...contracts.tables import Table, sql_name
from ...sql.ddl import NAME, Clause

BACKTICKS = ("mysql", "spark")
LONGEST_NAME = 60


@dataclass
class Feature:
    """An index, a sort key or a partitioning, as far as another engine could build it."""

    what: str  # as a result names it
    columns: tuple[str, ...]  # those with which it starts; none if it starts with an expression
    name: str = ""
    is_exact: bool = True  # False if it has more than these columns' values, such as a range or a condition
    is_implied: bool = False  # by a unique or a foreign key


@dataclass
class Draft:
    table: Table
    dialect: str
    definitions: list[str] = field(default_factory=list)  # of its columns and its key; none if the adapter writes them
    options: list[str] = field(default_factory=list)
    types: dict[str, tuple[str, str]] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)
    after: list[Step] = field(default_factory=list)
    plain_indexes: list[Index] = field(default_factory=list)  # the equivalents of another dialect's
    indexes: list[Feature] = field(default_factory=list)
    sort: Feature | None = None
    partition: Feature | None = None
    omitted: Collection[str] = ()  # columns that the engine cannot hold, and that `table` lacks
    sorts_the_load: bool = False  # no statement gives it its `sort`, so the adapter must
    tuning: list[str] = field(default_factory=list)  # encodings, statistics and options, which no other engine has

    @property
    def name(self) -> str:
        return self.quoted(self.table.name)

    @property
    def features(self) -> list[Feature]:
        return [each for each in (*self.indexes, self.sort, self.partition) if each]

    def quoted(self, name: str) -> str:
        return sql_name(name, "`" if self.dialect in BACKTICKS else '"')

    def feature(self, what: str, keys: Clause, name: str = "") -> Feature:
        """`keys` is a list of columns, each of which may have a direction, a prefix's length or a collation."""
        columns, items = [], keys.inside().items()
        sortable = [each.name for each in self.table.columns if not each.parts and each.logical != "json"]
        for item in items:
            found = item.match(rf"({NAME}|'~*')(?: [\w$\"~. ]+)?") or (self.dialect == "mysql" and _prefix(item))
            if not (found and found[1].name in sortable):
                break
            columns.append(found[1].name)
        return Feature(what, tuple(dict.fromkeys(columns)), name, len(columns) == len(items))

    def columns_in(self, expression: Clause) -> tuple[str, ...]:
        return tuple(dict.fromkeys(word for word in words_in(expression) if word in self.table.column_names))

    def drop_index(self, name: str) -> None:
        self.after = [step for step in self.after if step.index != name]
        self.plain_indexes = [index for index in self.plain_indexes if index.name != name]
        self.indexes = [index for index in self.indexes if index.name != name]
        if self.sort and self.sort.name == name:
            self.sort = None


def words_in(expression: Clause) -> list[str]:
    return [expression.cut(*found.span()).name for found in re.finditer(rf"{NAME}(?![\w$(])", expression.code)]


def taken_names(drafts: Mapping[str, Draft]) -> set[str]:
    return {*drafts, *(index.name for draft in drafts.values() for index in draft.indexes)}


def unused_name(wanted: str, taken: set[str]) -> str:
    """Most engines want an index's name to differ from that of every table and index. It adds the name to `taken`."""
    name = stem = wanted.encode()[:LONGEST_NAME].decode(errors="ignore").strip()
    number = 1
    while name in taken:
        name = f"{stem}{(number := number + 1)}"
    taken.add(name)
    return name


def _prefix(key: Clause) -> list[Clause] | None:
    return key.match(rf"({NAME}) ?\(~*\)(?: asc| desc)?") if re.search(r"\(\d+\)", key.code) else None
