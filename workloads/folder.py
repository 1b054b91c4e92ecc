"""The outline of a workload's folder. Making it reads the SQL and the settings, but no data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..contracts.design import Design
from ..contracts.errors import ClientError
from ..contracts.evidence import VerifiedData, WorkloadInfo
from ..contracts.tables import Table
from ..platforms.engine import Engine
from ..reference.outline import Change, Outline, Target
from ..storage.names.root import confine, is_under_root
from ..storage.names.workload_names import name_of
from .benchmark import Workload
from .contents import Contents, read_contents
from .data.declared import read_file
from .data.discovery import advice_to_pull
from .design import Designer
from .design.files import design_files
from .protocol import outline_fields
from .queries.texts import replacement_for
from .queries.values import texts_of
from .query_files import invalid_layout
from .recorded import digest, identity
from .settings import read_settings
from .variants import read_variant, variant_folders


@dataclass(frozen=True, kw_only=True)
class FolderOutline(Outline):
    contents: Contents = field(repr=False)
    loaded: list[Workload] = field(default_factory=list, repr=False, compare=False)
    unchanged: "FolderOutline | None" = field(default=None, repr=False, compare=False)  # the same without its variant

    def load(self) -> Workload:
        """The first call reads the data."""
        if not self.loaded:
            make = self.unchanged.load().varied if self.unchanged else Workload
            self.loaded.append(make(self, self.contents))
        return self.loaded[0]

    def variants(self) -> list[str]:
        return list(variant_folders(self.contents.folder))

    def with_change(self, change: Change, target: Target) -> "FolderOutline":
        contents = self.contents
        variant, rewrites, layers = read_variant(contents, change, target)
        varied = replace(contents, rewrites=rewrites)
        return replace(self, contents=varied, variant=variant, design_layers=tuple(layers), loaded=[], unchanged=self)

    def check_queries(self, queries: Sequence[str]) -> None:
        unusable = [query for query in queries if self.contents.queries[query] in self.contents.unusable]
        for query in unusable:
            try:
                self.contents.usable(self.contents.queries[query])
            except ClientError as error:
                if rest := [query for query in queries if query not in (*unusable, *self.contents.uncheckable)]:
                    error.action += f" Or run the rest as a trial with the queries {','.join(rest)}"
                    error.details.setdefault("valid", rest)
                raise
        if uncheckable := {query: why for query, why in self.contents.uncheckable.items() if query in queries}:
            rest = [query for query in queries if query not in uncheckable]
            raise ClientError(
                "WORKLOAD_QUERY_UNCHECKABLE",
                f"No auditor could confirm the answer to {', '.join(uncheckable)}.",
                " ".join(f"{query}: {why}" for query, why in list(uncheckable.items())[:5]),
                "Change the SQL" + (f", or run the rest as a trial with the queries {','.join(rest)}" if rest else "."),
                uncheckable=uncheckable,
                valid=rest,
            )

    def declarations(self) -> str:
        designs = design_files(self.contents.folder).values()
        return digest(self.contents.tables.schema.file, [read_file(file) for file in designs])

    def check_design(self, target: Target) -> None:
        """A table that the schema does not declare has no columns yet."""
        found = self.contents.tables
        tables = [found.schema.tables.get(source.name, Table(source.name, ())) for source in found.sources]
        Designer(found.schema, tables, target).design(self.contents.index_files)

    def design_on(self, target: Target) -> Design:
        workload, schema = self.load(), self.contents.tables.schema
        return Designer(schema, workload.tables, target, workload.unheld(target.engine)).design(
            self.contents.index_files
        )

    def rewritten(self, engine: type[Engine], queries: Sequence[str]) -> list[str]:
        return [
            each for each in queries if each in self.contents.rewrites or replacement_for(self.contents, each, engine)
        ]

    def record(self, data: VerifiedData | None) -> WorkloadInfo:
        contents, workload = self.contents, next(iter(self.loaded), None)
        texts = {
            query: [text.sql, {platform: own.sql for platform, own in contents.replacements.get(query, {}).items()}]
            for query, text in contents.queries.items()
        }
        settings = contents.settings
        declared = (settings.columns_of(key)[0] for own in contents.parameters.values() for key in own)
        values = {key: settings.parameters[key] for key in declared}
        columns = {t.name: [[c.name, c.full_type] for c in t.columns] for t in (workload.tables if workload else ())}
        definition = digest(settings.dialect, texts, values, columns, *([str(settings.now)] if settings.now else []))
        return WorkloadInfo(
            identity=data and identity(definition, {name: table.fingerprint for name, table in data.tables.items()}),
            definition=definition,
            dialect=settings.dialect,
            queries=dict(contents.parameters),
            parameters=workload.parameters_drawn() if workload else {},
            weights=dict(contents.weights),
        )


def read_folder(path: Path, name: str | None = None, *, for_data: bool = False) -> FolderOutline:
    """`name` is the one under which it is registered. A folder that is read `for_data` needs no query."""
    folder = path.expanduser().absolute()
    if not folder.is_dir():
        again = f"Register its new place: benchgate workload add {name} DIR --replace"
        start = "Name the folder that holds the data and the SQL. `benchgate workload example DIR` writes one."
        raise invalid_layout(f"{path} is not a folder.", advice_to_pull(folder) or (again if name else start))
    try:
        _stay_under_root(folder)
        contents = read_contents(folder, for_data=for_data)
    except OSError as error:
        message = f"{error.filename or path} cannot be read: {error.strerror}."
        raise invalid_layout(message, "Check that it exists and that you may read it.") from None
    keys = {key for own in contents.parameters.values() for key in own}
    counts = {key: len(set(map(texts_of, rows))) for key in keys if (rows := contents.settings.listed(key))}
    sources = contents.tables.sources
    tables = ", ".join(source.name for source in sources)
    return FolderOutline(
        **outline_fields(name or name_of(folder), contents.parameters, counts, contents.weights),
        summary=f"Your own workload: {len(contents.queries)} queries on the tables {tables}.",
        parquet_bytes=sum(file.path.stat().st_size for source in sources for file in source.files),
        dialect=contents.settings.dialect,
        contents=contents,
    )


def _stay_under_root(folder: Path) -> None:
    """Its links come first, since workload.toml may be one."""
    if is_under_root(folder):
        confine(folder)
        settings = read_settings(folder)
        confine(folder, [*settings.queries, *(each for table in settings.tables.values() for each in table.files)])
