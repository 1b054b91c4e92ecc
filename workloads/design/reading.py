"""Read the statements of a schema or a design into the tables' drafts. Only the forms that are known here ever run."""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace

from ...contracts.design import Step
from ...sql.ddl import GROUP, NAME, QUALIFIED, Clause
from ...sql.ddl import create_table as ddl
from ...sql.types.definitions import ADD_LABEL, CREATE_TYPE, UserTypes
from .draft import Draft, Feature, taken_names, unused_name, words_in

# What a dump holds besides its tables. None of it changes how a query runs.
HOUSEKEEPING = (
    r"(set|use|grant|revoke|comment on|begin|start transaction|commit|end|pragma|lock|unlock|select|"
    r"alter default privileges|security label|"
    r"(create|alter) (schema|database|sequence)|drop (?!index)\w+|refresh materialized view|"
    r"alter .* (owner to|(set|drop) default|add generated|(enable|disable) keys|replica identity))\b.*"
)
NO_LAYOUT = f"{HOUSEKEEPING}|{CREATE_TYPE}|{ADD_LABEL}"
# The load gathers statistics and fills each index. Without a table, these would reach all of a user's server.
DONE_ANYWAY = r"(analy[sz]e|vacuum|checkpoint|pragma optimize)\b.*|alter table .* materialize (index|projection) .*"
BEFORE_THE_ROWS = (
    rf"alter (column )?{NAME} set ((statistics|storage|compression) \S+|{GROUP.lstrip(' ?')})|set{GROUP}|"
    rf"modify column {NAME} (codec|statistics){GROUP}|modify setting ({ddl.CLICKHOUSE_SETTING},? ?)+"
)
SORTED = r"(?:set )?(?:order by|sorted by|cluster by|(?:compound |interleaved )?sortkey)\b(.*)"
SORTED_COPY = rf"create or replace table ({QUALIFIED}) as (?:select \* )?from ({QUALIFIED}) order by (.*)"
PARTITIONED = r"(?:set )?partition(?:ed)? by\b(.*)"
MERGE_TREE = rf"engine ?=? ?(replicated|shared)?mergetree({GROUP})?"
ANSWERS_AHEAD = "computes answers ahead, off the clock"
MORE_THAN_LAYOUT = "does more than lay out a table of the workload"


class NotBuilt(Exception):
    """With the reason."""


@dataclass
class Reader:
    drafts: dict[str, Draft]
    dialect: str
    types: UserTypes
    refuse: Callable[[str, str], None]  # is told of each statement or clause that is not built, and why. It may raise
    is_schema: bool
    has_checks: bool = False
    partitions: dict[str, Draft] = field(default_factory=dict)
    # A table's index, and its name here: schemas may share one.
    renamed: dict[tuple[str, str], str] = field(default_factory=dict)
    statistics: set[str] = field(default_factory=set)

    def read(self, statements: list[Clause]) -> None:
        forms: dict[str, Callable[..., None]] = {
            rf"create table (?:if not exists )?({QUALIFIED}) partition of ({QUALIFIED}) (for values .*|default.*)": (
                self._partition_of
            ),
            SORTED_COPY: self._resorted,
            rf"create ((?:unique|fulltext|spatial) )?index (?:concurrently )?(?:if not exists )?(?:({QUALIFIED}) )??"
            rf"(?:using \w+ )?on (?:only )?({QUALIFIED})((?: using \w+)?)({GROUP})(.*)": self._create_index,
            rf"create statistics (?:if not exists )?({QUALIFIED})(.* on .*) from ({QUALIFIED})": self._statistics,
            rf"drop index (?:concurrently )?(if exists )?({QUALIFIED})(?: on ({QUALIFIED}))?": self._drop_index,
            rf"cluster ({QUALIFIED}) using ({NAME})": lambda table, index: self._cluster(self._draft(table), index),
            rf"optimize table ({QUALIFIED})( final)?": self._optimize,
            ddl.ALTER_TABLE: self._alter_table,
        }
        for statement in statements:
            if statement.match(DONE_ANYWAY) or (self.is_schema and statement.match(NO_LAYOUT)):
                continue
            try:
                if statement.match(r"create (or replace )?(materialized|live|window) view\b.*"):
                    raise NotBuilt(ANSWERS_AHEAD)
                if created := ddl.create_table(statement, self.dialect):
                    self._create_table(created)
                elif form := next(filter(statement.match, forms), None):
                    forms[form](*(statement.match(form) or ())[1:])
                else:
                    raise NotBuilt(MORE_THAN_LAYOUT)
            except NotBuilt as reason:
                self.refuse(statement.sql, str(reason))

    def _draft(self, name: Clause) -> Draft:
        """A name that still has a schema means a table that is not ours."""
        if name.name not in self.drafts or not name.match(NAME):
            raise NotBuilt(f"names {name}, which is not one of the workload's tables")
        return self.drafts[name.name]

    def _own(self, draft: Draft, clause: Clause) -> str:
        """The text of a clause that can refer to nothing but the table's columns and the engine's own functions."""
        clause = self.types.unqualified(clause, before=":: ?")
        if omitted := [word for word in words_in(clause) if word in draft.omitted]:
            raise NotBuilt(f"has the column {omitted[0]}, which the engine cannot hold")
        code = re.sub(r"\bpg_catalog\.|(?<![\w$])\d+\.\d*", "", clause.code)
        if re.search(r"\.|\b(select|tablespace|directory|dictget\w*|joinget\w*)\b", code):
            raise NotBuilt("refers to something outside the table")
        return clause.with_names_folded(draft.table.column_names)

    def _create_table(self, created: ddl.CreateTable) -> None:
        old = self._draft(created.name)
        created = replace(created, columns=[each for each in created.columns if each.name.name not in old.omitted])
        if old.table.columns and [column.name.name for column in created.columns] != old.table.column_names:
            raise NotBuilt(f"must have the table's columns, in their order: {', '.join(old.table.column_names)}")
        kept = deepcopy({"after": old.after, "indexes": old.indexes, "plain_indexes": old.plain_indexes})
        draft = Draft(old.table, self.dialect, omitted=old.omitted, **kept)
        draft.after = [step for step in draft.after if step.index != _key_name(draft)]
        draft.definitions = [self._column(draft, column) for column in created.columns]
        self.drafts[draft.table.name] = draft
        for column in created.columns:
            for constraint in column.having("primary key.*|unique( key)?"):
                kind, name = "unique" if constraint.match("unique.*") else "primary key", column.name
                self._add(draft, Clause(f"{kind} ({name.sql})", f"{kind} ({name.code})"))
        for parts, add in ((created.others, self._add), (created.options, self._option)):
            for part in parts:
                try:
                    add(draft, part)
                except NotBuilt as reason:
                    self.refuse(f"{part} on {draft.table.name}", str(reason))

    def _column(self, draft: Draft, column: ddl.ColumnDefinition) -> str:
        name, where = column.name.name, f"on {draft.table.name}.{column.name.name}"
        column = replace(column, type=self.types.unqualified(column.type))
        self._own(replace(draft, omitted=()), column.type)
        draft.types[name] = column.type.sql, " ".join(map(str, column.having("collate .*")))
        parts = [draft.quoted(name), column.type.sql]
        for attribute in column.attributes:
            if attribute.match(ddl.LAYS_OUT_A_COLUMN):
                draft.tuning.append(f"{attribute} {where}")
            if attribute.match(ddl.LAYS_OUT_A_COLUMN) or attribute.match(ddl.GIVES_MEANING):
                self._own(draft, attribute)
                parts.append(attribute.sql)
            elif attribute.match("sortkey"):
                draft.sort = Feature(f"the sort key of {draft.table.name}", (name,))
            elif attribute.match(ddl.CHECK):
                self.has_checks = True
            elif not attribute.match(rf"{ddl.IDLE_ATTRIBUTE}|(primary key|unique|references)\b.*"):
                self.refuse(f"{draft.table.name}.{name} {attribute}", MORE_THAN_LAYOUT)
        return " ".join(parts)

    def _add(self, draft: Draft, item: Clause) -> None:
        """A constraint or an index, in CREATE TABLE or after ADD. It is built after the rows, where that can be."""
        dialect = self.dialect
        if found := item.match(ddl.PRIMARY_KEY):
            key = f"primary key {self._own(draft, found[2])}"
            self.renamed[draft.table.name, found[1].name] = _key_name(draft)
            if dialect == "postgres":
                draft.after.append(Step(f"alter table {draft.name} add {key}", _key_name(draft)))
            elif dialect not in ("spark", "trino"):
                draft.definitions += [key] if draft.definitions else []
        elif found := item.match(ddl.UNIQUE):
            index = replace(self._index(draft, found[1] or found[2], found[3], "unique key"), is_implied=True)
            nulls = " nulls not distinct" * ("nulls not distinct" in item.outer)
            sql = f"create unique index {draft.quoted(index.name)} on {draft.name} {self._own(draft, found[3])}{nulls}"
            self._build(draft, index, sql)
        elif found := item.match(ddl.INLINE_INDEX.get(dialect, "$.")):
            _, kind, name, definition, keys = found
            index, rest = self._index(draft, name, keys), self._own(draft, definition)
            index.columns = () if kind.match("fulltext|spatial") else index.columns
            kind = f"{kind} index" if kind.match("fulltext|spatial") else "index"
            self._build(draft, index, f"alter table {draft.name} add {kind} {draft.quoted(index.name)} {rest}")
        elif found := item.match(ddl.PROJECTION):
            self._projection(draft, found[1], found[2].inside())
        elif item.match(ddl.CHECK):
            self.has_checks = True
        elif not item.match(ddl.FOREIGN_KEY):
            raise NotBuilt(MORE_THAN_LAYOUT)

    def _index(self, draft: Draft, name: Clause, keys: Clause, kind: str = "index") -> Feature:
        wanted = _index_name(draft, name) if name else "_".join([draft.table.name, *draft.columns_in(keys), "idx"])
        unused = unused_name(wanted, taken_names(self.drafts | self.partitions))
        if name and not self.is_schema and any(each.name == wanted for each in draft.indexes):
            raise NotBuilt(f"has the name of an index that {draft.table.name} has already")
        self.renamed[draft.table.name, name.name] = unused
        return draft.feature(f"the {kind} {unused} on {draft.table.name}", keys, unused)

    def _build(self, draft: Draft, index: Feature, sql: str, kind: str = "index") -> None:
        draft.indexes.append(index)
        draft.after.append(Step(sql, index.name))
        if self.dialect == "clickhouse":  # it would cover only the rows that come later
            sql = f"alter table {draft.name} materialize {kind} {draft.quoted(index.name)}"
            draft.after.append(Step(sql, index.name))

    def _create_index(
        self, kind: Clause, name: Clause, table: Clause, using: Clause, keys: Clause, rest: Clause
    ) -> None:
        draft = self.partitions.get(table.name) or self._draft(table)
        index, on = self._index(draft, name, keys), draft.quoted(table.name)
        index.is_exact &= not rest.match(r".*\bwhere\b.*")
        if kind.match("fulltext|spatial") or using.match("using (?!btree|hash|brin|art).*"):
            index.columns = ()
        elif index.is_exact and (included := rest.match(rf"include({GROUP}).*")):
            index.columns = tuple(dict.fromkeys([*index.columns, *draft.columns_in(included[1])]))
        words = ["create", kind.sql, "index", draft.quoted(index.name), "on", on, using.sql]
        self._build(draft, index, " ".join(filter(None, [*words, self._own(draft, keys), self._own(draft, rest)])))

    def _projection(self, draft: Draft, name: Clause, query: Clause) -> None:
        """Only a copy of some columns in another order."""
        listed = rf"(?:\*|{NAME})(?: ?, ?(?:\*|{NAME}))*"
        if not (found := query.match(rf"select ({listed}) order by ((?:(?!\b(?:limit|group|where)\b).)*)")):
            raise NotBuilt(ANSWERS_AHEAD)
        index = self._index(draft, name, found[2], "projection")
        rows = f"select {self._own(draft, found[1])} order by {self._own(draft, found[2])}"
        sql = f"alter table {draft.name} add projection {draft.quoted(index.name)} ({rows})"
        self._build(draft, index, sql, "projection")

    def _option(self, draft: Draft, option: Clause, *, altering: bool = False) -> None:
        is_own = ddl.lays_out_a_table(option, self.dialect)
        sql = self._own(draft, option) if is_own else ""
        if is_own:
            (draft.before if altering else draft.options).append(f"alter table {draft.name} {sql}" if altering else sql)
        if self._sorts_or_partitions(draft, option, is_own=is_own):
            feature = draft.partition if option.match(PARTITIONED) else draft.sort
            is_foreign = self.is_schema and self.dialect not in ddl.LAYS_OUT_A_TABLE  # no engine of ours would run it
            if is_own or is_foreign or not (feature and draft.table.columns) or feature.is_exact:
                return
            raise NotBuilt("is no form that benchgate builds, which is by plain columns or in the engine's own SQL")
        if is_own and not option.match(r"(engine|default|charset|character set|collate|using|strict)\b.*"):
            draft.tuning.append(f"{option} on {draft.table.name}")
        elif not (is_own or option.match(ddl.IDLE_OPTION) or option.match(MERGE_TREE)):
            raise NotBuilt(MORE_THAN_LAYOUT)

    def _sorts_or_partitions(self, draft: Draft, option: Clause, *, is_own: bool) -> bool:
        sort, partition = f"the sort key of {draft.table.name}", f"the partitions of {draft.table.name}"
        if found := option.match(SORTED) or option.match(rf"clustered by{GROUP} sorted by({GROUP}).*"):
            draft.sort = None if re.fullmatch(r"(tuple)?\( ?\)", found[1].code) else draft.feature(sort, found[1])
            draft.sorts_the_load = not is_own
        elif found := option.match(PARTITIONED):
            method = found[1].match(rf"(?:linear )?(range|list|hash|key)(?: columns)?({GROUP}).*")
            draft.partition = draft.feature(partition, method[2] if method else found[1])
            if method or not draft.partition.is_exact:
                is_hashed = bool(method and method[1].match("hash|key"))
                columns = () if is_hashed else draft.columns_in(method[2] if method else found[1])
                by_value = draft.partition.is_exact and bool(method and method[1].match("list"))
                draft.partition = Feature(partition, columns, is_exact=by_value)
        elif self.dialect == "clickhouse" and (found := option.match(r"primary key\b(.*)")):
            draft.sort = draft.sort or draft.feature(sort, found[1])
        elif self.dialect == "trino" and is_own:
            for each in option.cut(len("with")).inside().items():
                if found := each.match(r"sorted_by ?= ?array ?(\[~*\])"):
                    draft.sort = draft.feature(sort, found[1].cut(1, -1))
                elif found := each.match(r"partition\w+ ?= ?array ?(\[~*\])"):
                    draft.partition = draft.feature(partition, found[1].cut(1, -1))
        else:
            return False
        return True

    def _alter_table(self, table: Clause, actions: Clause) -> None:
        draft = self._draft(table)
        for action in [actions] if actions.match(r"(order by|modify setting)\b.*") else actions.items():
            if added := action.match(r"add (.*)"):
                self._add(draft, added[1])
            elif dropped := action.match(rf"drop (?:index|key|projection|constraint) (if exists )?({NAME})"):
                self._drop_index(dropped[1], dropped[2], table)
            elif clustered := action.match(rf"cluster on ({NAME})"):
                self._cluster(draft, clustered[1])
            elif action.match(BEFORE_THE_ROWS):
                draft.before.append(f"alter table {draft.name} {self._own(draft, action)}")
                draft.tuning.append(f"{action} on {draft.table.name}")
            else:
                self._option(draft, action, altering=True)

    def _partition_of(self, name: Clause, table: Clause, bounds: Clause) -> None:
        draft = self.partitions.get(table.name) or self._draft(table)
        if name.name in taken_names(self.drafts | self.partitions) or not name.match(NAME):
            raise NotBuilt(f"needs a new name without a schema, and not {name}")
        parent = draft.quoted(table.name)
        draft.before.append(f"create table {draft.quoted(name.name)} partition of {parent} {self._own(draft, bounds)}")
        self.partitions[name.name] = draft

    def _resorted(self, table: Clause, source: Clause, keys: Clause) -> None:
        """DuckDB's way to sort a table. The load then inserts the rows in that order."""
        draft = self._draft(table)
        sort = draft.feature(f"the sort key of {draft.table.name}", keys)
        is_plain = all(key.match(rf"{NAME}( asc)?") for key in keys.items()) and (
            sort.is_exact or not draft.table.columns
        )
        if self._draft(source) is not draft or not is_plain:
            raise NotBuilt("may only sort a table by its own columns, in ascending order")
        draft.sort, draft.sorts_the_load = sort, True

    def _statistics(self, name: Clause, columns: Clause, table: Clause) -> None:
        draft = self._draft(table)
        own = unused_name(name.name, self.statistics)
        sql = f"create statistics {draft.quoted(own)} {self._own(draft, columns)} from {draft.name}"
        draft.after.append(Step(sql))
        draft.tuning.append(f"the statistics {own} on {draft.table.name}")

    def _cluster(self, draft: Draft, name: Clause) -> None:
        known = [*draft.indexes, Feature("", draft.table.key, _key_name(draft))]
        wanted = self.renamed.get((draft.table.name, name.name), _index_name(draft, name))
        if not (index := next((each for each in known if each.name == wanted), None)):
            raise NotBuilt(f"names {name}, which is not an index on {draft.table.name}")
        draft.after.append(Step(f"cluster {draft.name} using {draft.quoted(index.name)}"))
        draft.sort = Feature(f"the clustering of {draft.table.name}", index.columns)

    def _optimize(self, table: Clause, final: Clause) -> None:
        draft = self._draft(table)
        draft.after.append(Step(f"optimize table {draft.name} {final}".strip()))

    def _drop_index(self, if_exists: Clause, name: Clause, table: Clause) -> None:
        """It is then never built."""
        drafts = [self._draft(table)] if table else self.drafts.values()
        known = {each.name: draft for draft in drafts for each in (*draft.indexes, draft.sort) if each and each.name}
        is_bare = not name.schema or self.is_schema
        wanted = (f"{name.schema}.{name.name}", *[name.name] * is_bare)
        if not (found := [each for each in wanted if each in known][:1]) and not name.schema:
            found = [each for each, draft in known.items() if each == _index_name(draft, name)]
        if found[1:]:
            raise NotBuilt(f"may mean {' or '.join(found)}")
        if found:
            known[found[0]].drop_index(found[0])
        elif not (if_exists or self.is_schema):
            raise NotBuilt(f"names no index of the design, which has: {', '.join(known) or 'none'}")


def _index_name(draft: Draft, name: Clause) -> str:
    """With the schema of its table, if that has one in its name."""
    schema, dot, _ = draft.table.name.rpartition(".")
    return f"{schema}{dot}{name.name}"


def _key_name(draft: Draft) -> str:
    return f"{draft.table.name}_pkey"
