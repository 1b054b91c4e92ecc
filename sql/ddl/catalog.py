"""The tables and views of a workload, and which of them a name means.

An engine holds every table in one schema, under the name of its file, such as "sales.orders". Here a schema's
statements get those names, so that those who read them need not know of schemas, views or missing files.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from ...contracts.counting import first_few, grouped
from ...contracts.errors import ClientError, invalid
from ..statements import quoted
from . import GROUP, QUALIFIED, Clause, clause
from . import create_table as ddl

DEFAULT_SCHEMAS = {"postgres": "public", "duckdb": "main", "sqlite": "main", "clickhouse": "default", "tsql": "dbo"}
TABLE = rf"create (?:\w+ ){{0,3}}?table (?:if not exists )?({QUALIFIED}).*"
VIEW = (
    r"create ((?:(?:\w+|(?:algorithm|definer) ?= ?\S+) ){0,8}?)(?<!table )view (?:if not exists )?"
    rf"({QUALIFIED})({GROUP})?(?: .*?)?\bas\b(.*?)(?: with (?:\w+ )?check option| with (?:no )?data| comment '~*')?"
)
# The table that a statement is about, and then any others that it names.
SUBJECT = (
    r"(?:create (?:\w+ ){0,3}?table(?: if not exists)?|(?:alter|optimize) table(?: if exists)?|cluster"
    rf"|(?:create|drop) (?:\w+ )?index(?: .*?)? on|create statistics .* from)(?: only)? ({QUALIFIED})"
)
OTHER_TABLE = rf"\b(references|partition of|attach partition|as (?:select \* )?from) ({QUALIFIED})"
ATTACH = rf"alter (?:table|index)(?: only)? ({QUALIFIED}) attach partition ({QUALIFIED})(.*)"
INDEX = rf"create (?:unique )?index (?:concurrently )?(?:if not exists )?({QUALIFIED})?.*"


@dataclass(eq=False)
class Relation:
    schema: str  # empty if nothing states it
    name: str
    stored: str = ""  # the table that holds its rows, if it has a file
    query: str = ""  # of a view
    is_materialized: bool = False
    is_inherited: bool = False
    is_twice: bool = False  # another's name differs from its own only by case
    created: Clause = field(default_factory=Clause)  # its CREATE TABLE

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class Catalog:
    def __init__(self, statements: Sequence[tuple[int, Clause]], dialect: str, tables: Collection[str] | None) -> None:
        """`tables` are the names of the files. None stands for one for each declared table."""
        self.dialect, self.default = dialect, DEFAULT_SCHEMAS.get(dialect, "")
        self.declared: dict[tuple[str, str], Relation] = {}
        self.partitions: set[Relation] = set()
        self.taken_for: dict[Relation, str] = {}  # the schema that queries give a table that has none
        placed = list(self._declare(statements))
        self.tables = tuple(tables if tables is not None else (str(r) for r in self.declared.values() if r.created))
        self.named = grouped((relation.name, relation) for relation in self.declared.values())
        self.schemas = {schema for schema, _ in self.declared}
        for table in sorted(self.tables, key=lambda name: "." not in name):
            self._store(table)
        self.statements = list(self._of_stored_tables(placed))

    def find(self, source: str, schema: str, name: str, within: str = "") -> Relation:
        """What `source` reads under this name, from `within` a schema. It has a file, or is a view."""
        written, found = str(Relation(schema, name))[:130], self._candidates(schema, name, within)
        if not found:
            known = sorted({*self.tables, *(str(each) for each in self.declared.values() if each.query)})
            raise _unknown(
                source, written, "is not a table of the workload", f"Use one of: {first_few(known, 50)}.", known
            )
        relation, *others = found
        if others:
            raise _unknown(source, written, "is in several schemas", f"Write {' or '.join(map(str, found))}.")
        if relation.is_twice:
            raise _unknown(source, written, "schema.sql creates twice, apart from case", "Remove or rename one.")
        if not (relation.stored or relation.query):
            file = name if len(self.named[name]) == 1 else relation
            raise _unknown(source, written, "has no file", f"Add its rows as data/{file}.parquet, or as CSV.")
        is_guess = schema and not relation.schema and self.taken_for.setdefault(relation, schema) != schema
        if is_guess:
            raise self.not_both(source, written, f"{self.taken_for[relation]}.{name}")
        return relation

    def not_both(self, source: str, one: str, other: str) -> ClientError:
        action = f"Name each table's file with its schema, like {one}.parquet, or write one name for both."
        return _unknown(source, one, f"would be the same file as {other}", action)

    def notes(self) -> Iterator[str]:
        declared = self.declared.values()
        if lacking := [str(r) for r in declared if not (r.stored or r.query or r in self.partitions)]:
            yield f"No file holds {first_few(lacking)}, so no query can read that. Foreign keys to it are left out."
        for each in declared:
            if each.stored and each.query:
                yield f"The view {each} has a file, so it is read as a table, and its query is not timed."
            if each.stored and each.is_inherited:
                yield f"Other tables inherit from {each}. Its file is taken to hold their rows too."
        if guessed := [f"{schema}.{each}" for each, schema in self.taken_for.items() if schema != self.default]:
            yield f"The files state no schema, so queries read {first_few(guessed)} from the file of that name."

    def with_stored_names(
        self, statement: Clause, dialect: str, within: str = "", *, is_design: bool = False
    ) -> Clause:
        """In a design, a name that is not certainly ours stays as it is, so that it is refused."""
        if not (subject := re.match(SUBJECT, statement.code)):
            return statement
        sql, own = statement.sql, self._relation(statement.cut(*subject.span(1)), within)
        beside = within or (own.schema if self.dialect != "postgres" else "")
        others = [(found.span(2), beside) for found in re.finditer(OTHER_TABLE, statement.code)]
        for (start, end), schema in reversed([(subject.span(1), within), *others]):
            relation = self._relation(written := statement.cut(start, end), schema)
            is_ours = relation.stored and written.schema in ("", relation.schema or self.default)
            if is_ours or not is_design:
                sql = sql[:start] + quoted(self._stored_name(relation), dialect) + sql[end:]
        return statement if sql == statement.sql else clause(sql, dialect)

    def _candidates(self, schema: str, name: str, within: str) -> list[Relation]:
        """Without a schema, a name means a table in the current schema, the default one, or else the only one."""
        named = self.named.get(name, [])
        if not schema:
            preferred = (r for wanted in (within, self.default, "") for r in named if r.schema == wanted)
            filed = (r for each in (name, name.partition(".")[2]) for r in self.named.get(each, ()) if r.stored == name)
            return [found] if (found := next(preferred, None) or next(filed, None)) else named
        is_only_schema = len(named) == 1 and self.schemas in (set(), {""}, {schema})
        exact = [each for each in named if each.schema == schema]
        return exact or [each for each in named if not each.schema and (schema == self.default or is_only_schema)]

    def _relation(self, name: Clause, within: str) -> Relation:
        """One that has no file, if the name is not known."""
        found = self._candidates(name.schema, name.name, within)
        return found[0] if len(found) == 1 else Relation(name.schema, name.name)

    def _stored_name(self, relation: Relation) -> str:
        is_alone = self.named.get(relation.name, [relation]) == [relation]
        return relation.stored or (relation.name if is_alone else f"{relation.schema}.{relation.name}")

    def _declare(self, statements: Sequence[tuple[int, Clause]]) -> Iterator[tuple[int, Clause, str]]:
        """Gives each statement that is not about a view, with the schema that is current there."""
        current = ""
        for line, statement in statements:
            if used := statement.match(rf"(?:use|set search_path ?(?:=|to)) ?({QUALIFIED}|'~*').*"):
                current = used[1].name * (used[1].name != "$user")
            elif dropped := statement.match(rf"drop (?:table|(?:\w+ )?view) (?:if exists )?({QUALIFIED}).*"):
                self.declared.pop((dropped[1].schema or current, dropped[1].name), None)  # mysqldump's stand-in
            elif table := statement.match(TABLE):
                self._add(table[1], current, statement).created = statement
                yield line, statement, current
            elif view := statement.match(VIEW):
                _, kind, name, columns, query = view
                relation = self._add(name, current, statement)
                relation.query = self._view_query(kind, name, columns, query.inside())
                relation.is_materialized = "materialized" in kind.code
            elif not statement.match(r"alter table .* foreign key\b.* not valid"):  # the rows need not obey it
                yield line, statement, current

    def _add(self, name: Clause, current: str, statement: Clause) -> Relation:
        key = name.schema or current, name.name
        is_twice = key in self.declared and not statement.match("create or replace .*")
        self.declared[key] = Relation(*key, is_twice=is_twice)
        return self.declared[key]

    def _view_query(self, kind: Clause, name: Clause, columns: Clause, query: Clause) -> str:
        """Only WITH can name a query's columns in every dialect. ClickHouse's list repeats the query's own names."""
        if not columns or self.dialect == "clickhouse":
            return query.sql
        own, recursive = quoted(name.name, self.dialect), "recursive " * ("recursive" in kind.code)
        return f"with {recursive}{own} {columns} as ({query}) select * from {own}"

    def _store(self, table: str) -> None:
        """Gives a file to its declaration, or else declares it."""
        schema, _, name = table.partition(".") if "." in table else ("", "", table)
        free = [each for each in self.named.get(table, ()) if not each.stored]
        rivals = [each for each in self.tables if each == name or each.partition(".")[2] == name]
        if schema and not free:
            is_only_one = not rivals[1:] and not any(stated for stated, _ in self.declared)
            may_be_bare = name not in rivals and (schema == self.default or is_only_one)
            found = self.declared.get((schema, name)) or (self.declared.get(("", name)) if may_be_bare else None)
            free, self.schemas = [found] if found else [], self.schemas | {"", schema}
        free = [each for each in free if each.schema in ("", self.default)] or free
        if free[1:]:
            message = (
                f"The file of {table} may hold {' or '.join(map(str, free))}, which the schema file both declares."
            )
            raise invalid("schema", message, f"Name it with its schema, like {free[0]}.parquet.")
        if not free:
            self.named[name].append(*(free := [Relation(schema, name)]))
        free[0].stored, free[0].schema = table, free[0].schema or schema * (free[0].name != table)

    def _of_stored_tables(self, placed: Sequence[tuple[int, Clause, str]]) -> Iterator[tuple[int, Clause]]:
        """pg_dump creates a partition and its indexes apart, and attaches them later. Here each follows its parent."""
        attaching = [(each.match(ATTACH), within) for _, each, within in placed if " attach " in each.code]
        attached = [(found, within) for found, within in attaching if found]
        children = grouped((self._relation(f[1], w), (self._relation(f[2], w), f[3])) for f, w in attached if f[3])
        indexes = {(found[2].schema, found[2].name) for found, _ in attached if not found[3]}
        self.partitions = {child for listed in children.values() for child, _ in listed}
        built: set[Relation] = set()

        def partitions_of(parent: Relation, name: str) -> Iterator[Clause]:
            for child, bounds in children.pop(parent, ()):
                built.add(child)
                own = self._stored_name(child) + "_rows" * bool(child.stored)
                by = child.created.split_before("partition by")[1:]
                words = ("create table", quoted(own, self.dialect), "partition of", quoted(name, self.dialect), bounds)
                yield clause(" ".join(map(str, (*words, *by))), self.dialect)
                yield from partitions_of(child, own)

        for line, statement, within in placed:
            if statement.match(ATTACH):
                continue
            if not (subject := re.match(SUBJECT, statement.code)):
                yield line, statement
                continue
            index = statement.match(INDEX)
            within = (index[1].schema if index else "") or within  # SQLite puts the schema before the index
            relation = self._relation(statement.cut(*subject.span(1)), within)
            if part := statement.match(rf"create table .* partition of ({QUALIFIED}).*"):
                self.partitions.add(relation)
                parent = self._relation(part[1], within)
                built |= {relation} if parent.stored or parent in built else set()
            if statement is relation.created and (inherits := statement.match(rf".* inherits({GROUP})(.*)")):
                statement = relation.created = self._with_inherited_columns(statement, inherits[1], inherits[2], within)
            is_attached = index and (relation.schema, index[1].name) in indexes
            is_known = relation in self.named.get(relation.name, ())
            if not is_attached and (relation.stored or not is_known or (relation in built and (index or part))):
                yield line, self.with_stored_names(statement, self.dialect, within)
                yield from ((line, each) for each in partitions_of(relation, relation.stored))

    def _with_inherited_columns(self, statement: Clause, parents: Clause, options: Clause, within: str) -> Clause:
        if not (own := ddl.create_table(statement, self.dialect)):
            return statement
        columns = {}
        for parent in (self._relation(name, within) for name in parents.inside().items()):
            parent.is_inherited, created = True, ddl.create_table(parent.created, self.dialect)
            for each in created.columns if created else ():
                columns[each.name.name] = (each.name, each.type, *each.having(ddl.GIVES_MEANING))
        columns |= {each.name.name: (each.name, each.type, *each.attributes) for each in own.columns}
        items = ", ".join([*(" ".join(map(str, each)) for each in columns.values()), *map(str, own.others)])
        return clause(f"create table {own.name} ({items}) {options}", self.dialect)


def _unknown(source: str, name: str, problem: str, action: str, valid: Sequence[str] = ()) -> ClientError:
    cause = "The name is misspelt, or its file is not in the folder. A query cannot name a file."
    message = f"{source} reads {name!r}, which {problem}."
    return ClientError("WORKLOAD_UNKNOWN_TABLE", message, cause, action, source=source, valid=list(valid))
