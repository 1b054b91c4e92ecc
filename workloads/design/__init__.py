"""What an engine builds for a workload: on the source engine what was declared, elsewhere the nearest equivalent.

Every engine gets the declared keys, indexes and orders, and no others. So if a workload declares nothing, no engine
indexes or sorts anything. A design file for a platform replaces all but the keys, and layers go on top of that.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ...contracts.counting import first_few
from ...contracts.design import Design, DesignFile, Index, Layout, Step
from ...contracts.errors import ClientError
from ...contracts.redaction import without_texts
from ...contracts.tables import Table
from ...reference.outline import Target
from ...sql.ddl import Clause
from ...storage.names import plugins
from ...storage.names.registered_platforms import PLATFORMS
from ..data.declared import DeclaredSchema, read_file, read_statements
from .draft import Draft, Feature, taken_names, unused_name
from .exact_checks import exact_checks
from .files import IN_PLACE, design_file, design_files
from .holding import is_source_engine, native_types
from .reading import Reader

FOREIGN_KEYS_UNINDEXED = ("clickhouse", "postgres", "spark", "sqlite", "trino")  # by the engines of these dialects
SORTED_BY_CREATE_TABLE = ("clickhouse", "trino")
VIEWS_TAKE_TYPES = ("clickhouse", "duckdb")
# A dump may have thousands, so a result names the first few of each kind.
OTHER_OBJECT = (
    r"(?i)(?:create|alter) (?:\w+ ){0,3}?(function|procedure|aggregate|operator|macro|trigger|event|rule|policy|"
    r"extension|publication|collation|dictionary) (?:if not exists )?(\S+)"
)
Drafts = dict[str, Draft]
Unheld = Mapping[str, Mapping[str, str]]  # by table and column: what the engine cannot hold


@dataclass
class Designer:
    schema: DeclaredSchema
    tables: Sequence[Table]
    target: Target
    unheld: Unheld = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    others: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # their names, by kind

    def design(self, index_files: Sequence[str]) -> Design:
        """Raises a ClientError for a design that may not run."""
        engine, in_place = self.target.engine, self.target.storage != "native"
        is_source, own = is_source_engine(engine, self.dialect), self._own_file()
        declared, dialect = self._empty(self.dialect), engine.dialect
        if file := self.schema.file:
            statements = [each for _, each in self.schema.catalog.statements]
            self._apply(file, statements, declared, self.dialect, is_schema=True)
        for name in index_files:
            self._read(read_file(self.schema.folder / name, name), declared, self.dialect, is_schema=True)
        for kind, names in self.others.items():
            self.left_out.append(f"the {kind} {first_few(list(dict.fromkeys(names)))}: it lays out no table")
        self._index_foreign_keys(declared)
        if own:
            self.left_out = []
            _keep_only_keys(declared, keeps_tables=is_source)
        drafts = declared if is_source else self._empty(dialect)
        if not is_source:
            self._equivalents(declared, drafts, "sorting" if in_place else engine.designs)
        for file in filter(None, [own, *self.target.layers]):
            is_for_all = file is own and Path(file.source).stem.lower() == IN_PLACE
            self._read(file, drafts, self.dialect if is_for_all else dialect, is_schema=False)
        if in_place:
            stated, drafts = drafts, self._empty(dialect)
            self._equivalents(stated, drafts, "sorting" if self.target.storage == "parquet" else None)
            for name, draft in drafts.items():
                draft.types = stated[name].types
        layouts = {name: self._layout(draft, is_source) for name, draft in drafts.items()}
        for table, columns in self.unheld.items():
            self.left_out += [
                f"the column {table}.{name}: the engine cannot hold {why}" for name, why in columns.items()
            ]
        beyond_keys = any(d.tuning or not all(each.is_implied for each in d.features) for d in drafts.values())
        left_out = (without_texts(each, self.dialect, self.tables) for each in (*self.left_out, *self._misnamed()))
        return Design(layouts, tuple(dict.fromkeys(left_out)), tuple(self.files), beyond_keys)

    @property
    def dialect(self) -> str:
        return self.schema.dialect

    def _empty(self, dialect: str) -> Drafts:
        omitted = {table: self.unheld.get(table.name, {}).keys() for table in self.tables}
        return {table.name: Draft(table.without(names), dialect, omitted=names) for table, names in omitted.items()}

    def _own_file(self) -> DesignFile | None:
        """With the check that the platform can build it, and any layers."""
        engine, storage = self.target.engine, self.target.storage
        own = design_file(self.schema.folder, self.target)
        if storage == "parquet" or (engine.designs and storage == "native"):
            return own
        if self.target.layers or (own and self.target.is_timed and storage == "native"):
            file, what = [own, *self.target.layers][-1], engine.title if storage == "native" else f"A {storage} table"
            assert file
            action = "Remove the file, or use another platform or storage=parquet."
            raise _refused(f"{what} has no design to choose, so {file.source} cannot be built.", action)
        if own and self.target.is_timed:
            self.left_out.append(f"{own.source}: {storage} tables are read as they are")
        return None

    def _misnamed(self) -> list[str]:
        known = {IN_PLACE, *plugins.names("platform"), *map(str.lower, PLATFORMS.names())}
        odd = [file for name, file in design_files(self.schema.folder).items() if name not in known]
        return [f"design/{file.name}: no platform has that name" for file in odd]

    def _read(self, file: DesignFile, drafts: Drafts, dialect: str, *, is_schema: bool) -> None:
        written = (statement for _, statement in read_statements(file, dialect))
        statements = [self.schema.catalog.with_stored_names(each, dialect, is_design=not is_schema) for each in written]
        self._apply(file, statements, drafts, dialect, is_schema=is_schema)

    def _apply(
        self, file: DesignFile, statements: list[Clause], drafts: Drafts, dialect: str, *, is_schema: bool
    ) -> None:
        self.files.append(file.source)
        reader = Reader(drafts, dialect, self.schema.types, partial(self._not_built, file, is_schema), is_schema)
        reader.read(statements)
        self.left_out += ["CHECK constraints: they do not lay out a table"] * reader.has_checks

    def _not_built(self, file: DesignFile, is_schema: bool, sql: str, reason: str) -> None:
        """A schema is often a dump, with more than tables in it. All that a design file says must be built."""
        shown = sql if len(sql) <= 100 else f"{sql[:100].rpartition(' ')[0]} ..."
        if not is_schema:
            shown = "".join(filter(str.isprintable, shown))
            raise _refused(f"In {file.source}, `{shown}` {reason}.", f"Correct it, or take it out of {file.source}.")
        opening = re.split(r"(?i)\(| as | values\b| where ", shown)[0].strip()  # the rest may be a query, or data
        if found := re.match(OTHER_OBJECT, opening):
            self.others[found[1].lower()].append(found[2])
        else:
            self.left_out.append(f"{opening}: it {reason}")

    def _index_foreign_keys(self, declared: Drafts) -> None:
        """Where the source engine would. The constraint itself is checked on the files, and declared to no engine."""
        taken = taken_names(declared)
        for draft in declared.values() if self.dialect not in FOREIGN_KEYS_UNINDEXED else ():
            for columns in (key.columns for key in draft.table.foreign_keys):
                starts = (each[: len(columns)] for each in (draft.table.key, *(i.columns for i in draft.indexes)))
                if columns not in starts:
                    name = unused_name("_".join([draft.table.name, *columns, "fkey"]), taken)
                    what = f"the index of the foreign key {draft.table.name} ({', '.join(columns)})"
                    draft.indexes.append(Feature(what, columns, name, is_implied=True))
                    listed = ", ".join(map(draft.quoted, columns))
                    draft.after.append(Step(f"create index {draft.quoted(name)} on {draft.name} ({listed})", name))
        if any(table.foreign_keys for table in self.tables):
            self.left_out.append("foreign keys as constraints: benchgate checks them on the files")

    def _equivalents(self, declared: Drafts, drafts: Drafts, designs: str | None) -> None:
        taken = taken_names(declared)
        for name, draft in declared.items():
            self.left_out += [f"{what}: it has no equivalent here" for what in draft.tuning]
            if designs == "indexes":
                self.left_out += _as_indexes(draft, drafts[name], taken)
            elif designs == "sorting":
                self.left_out += _as_sort_order(draft, drafts[name])
            else:
                self.left_out += [f"{each.what}: benchgate builds no index or order here" for each in draft.features]

    def _layout(self, draft: Draft, is_source: bool) -> Layout:
        engine, in_place = self.target.engine, self.target.storage != "native"
        partition = draft.partition.columns if draft.partition and draft.partition.is_exact else ()
        sort = draft.sort.columns if draft.sort and draft.sorts_the_load else ()
        if any(re.match("partition|with", option, re.IGNORECASE) for option in draft.options) or draft.before:
            partition = ()  # the engine's own statements make them
        can_sort = engine.designs == "sorting" and not (draft.definitions and draft.dialect in SORTED_BY_CREATE_TABLE)
        if (sort or partition) and not (in_place or can_sort) and self.target.is_timed:
            message = f"{engine.title} has no such clause to sort or partition {draft.table.name}."
            raise _refused(message, "Write it in that engine's SQL, or create an index.")
        if not (in_place and engine.adapts_columns):
            sort, partition = tuple(dict.fromkeys([*partition, *sort])), ()
        if not (sort or in_place or draft.definitions) and engine.designs == "sorting":
            sort = draft.table.key
        is_declared = bool(draft.definitions or (draft.types and draft.dialect in VIEWS_TAKE_TYPES))
        native = native_types(engine, draft.table, is_declared=is_declared)
        return Layout(
            create_types=tuple(self.schema.types.statements()) if is_source else (),
            native=native,
            omitted=tuple(draft.omitted),
            is_source=is_source,
            create=_create_table(draft),
            before=tuple(draft.before),
            sort=tuple(name for name in sort if name not in partition),
            partition=partition,
            indexes=tuple(draft.plain_indexes),
            after=tuple(draft.after),
            types=draft.types if draft.dialect in VIEWS_TAKE_TYPES else {},
            **exact_checks(draft, native, as_declared=is_source or bool(draft.definitions)),
        )


def _as_indexes(declared: Draft, draft: Draft, taken: set[str]) -> list[str]:
    """Each index, sort key and partitioning becomes a B-tree on its leading columns. Returns what is left out."""
    table, left_out = declared.table, []
    for feature in declared.features:
        built = [table.key, *(index.columns for index in draft.plain_indexes)]
        if not feature.columns:
            left_out.append(f"{feature.what}: this engine has no equivalent")
        elif feature.name or not any(columns[: len(feature.columns)] == feature.columns for columns in built):
            name = feature.name or unused_name("_".join([table.name, *feature.columns, "idx"]), taken)
            draft.plain_indexes.append(Index(feature.columns, name))
            draft.indexes.append(Feature(feature.what, feature.columns, name, is_implied=feature.is_implied))
            left_out += [] if feature.is_exact else [_in_part(feature, "an index on")]
    return left_out


def _as_sort_order(declared: Draft, draft: Draft) -> list[str]:
    """A table has one order: that of its sort key, or else of its partitions, or else of its first index."""
    indexes = [index for index in declared.indexes if not index.is_implied]
    features = list(filter(None, (declared.sort, declared.partition, *indexes)))
    if chosen := next((each for each in features if each.columns), None):
        draft.sort, draft.sorts_the_load = Feature(chosen.what, chosen.columns, chosen.name), True
    if declared.partition and declared.partition.is_exact:
        draft.partition = declared.partition
    left_out = [_in_part(chosen, "sorting by")] if chosen and not chosen.is_exact else []
    for feature in (*features, *(index for index in declared.indexes if index.is_implied)):
        is_served = chosen and feature.columns and chosen.columns[: len(feature.columns)] == feature.columns
        if not (is_served or feature is draft.partition):
            reason = "here a table has only one order, and no index" if feature.columns else "it has no equivalent here"
            left_out.append(f"{feature.what}: {reason}")
    return left_out


def _in_part(feature: Feature, how: str) -> str:
    return f"the exact form of {feature.what}: {how} {', '.join(feature.columns)} takes its place"


def _keep_only_keys(declared: Drafts, *, keeps_tables: bool) -> None:
    """On the source engine CREATE TABLE stays as it is, since its types give the queries their meaning."""
    for draft in declared.values():
        for index in list(draft.indexes):
            if not (keeps_tables and index.what.startswith("the unique key")):
                draft.drop_index(index.name)
        draft.after = [step for step in draft.after if step.index]
        if not (keeps_tables and draft.options):
            draft.sort = draft.partition = None
        draft.tuning = draft.tuning if keeps_tables else []


def _create_table(draft: Draft) -> str:
    if not draft.definitions:
        return ""
    options, said = list(draft.options), " ".join([*draft.definitions, *draft.options]).lower()
    if draft.dialect == "clickhouse":
        unsorted = [] if re.search("order by|primary key", said) else ["order by ()"]
        options = ["engine = MergeTree", *unsorted, *options]
    if draft.dialect == "spark" and "using parquet" not in said:
        options.insert(0, "using parquet")
    return " ".join([f"create table {draft.name} ({', '.join(draft.definitions)})", *options])


def _refused(message: str, action: str) -> ClientError:
    cause = "A design may only lay out the workload's own tables: their indexes, order, partitions and encodings."
    return ClientError("WORKLOAD_DESIGN_INVALID", message, cause, action)
