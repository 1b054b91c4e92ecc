"""All that a workload's folder says before its data is read. Reading it refuses any statement that is not a query."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..contracts.errors import ClientError, unknown
from ..sql.ddl.catalog import Catalog
from ..sql.parameters import Value
from ..storage.caches import is_own
from .data.discovery import FoundTables, find_tables
from .draws import names_in
from .query_files import QueryText, find_queries, invalid_layout
from .screening import Screened, checked, screen
from .settings import FILE, Settings, invalid_settings, read_settings

ANSWER_SUFFIXES = (".csv", ".tsv", ".parquet")


@dataclass(frozen=True)
class StatedAnswer:
    file: Path
    values: Mapping[str, Value]


@dataclass(frozen=True, kw_only=True)
class Contents(Screened):
    folder: Path
    settings: Settings
    tables: FoundTables
    answers: Mapping[str, StatedAnswer]
    weights: Mapping[str, float]  # of every query, or of none
    index_files: tuple[str, ...]
    notes: tuple[str, ...]
    rewrites: Mapping[str, QueryText] = field(default_factory=dict)  # a variant's, by query

    @property
    def catalog(self) -> Catalog:
        return self.tables.schema.catalog

    def usable(self, text: QueryText) -> QueryText:
        if error := self.unusable.get(text):
            raise ClientError.from_dict(error.as_dict())  # a copy, since callers add to its words
        return text


def read_contents(folder: Path, *, for_data: bool = False) -> Contents:
    settings = read_settings(folder)
    tables = find_tables(folder, settings.tables, settings.dialect)
    found = find_queries(folder, settings.dialect, settings.queries, optional=for_data)
    catalog = tables.schema.catalog
    screened = screen(found, settings, catalog)
    bare = Settings.model_construct(now=settings.now)
    queried = {
        key: checked("", parameter_query(key, settings), bare, catalog)[0].sql
        for key, given in settings.parameters.items()
        if isinstance(given, str)
    }
    settings = settings.model_copy(update={"parameters": settings.parameters | queried})
    used = {name for own in screened.parameters.values() for key in own for name in key.split(",")}
    unused = [name for key in settings.parameters for name in key.split(",") if name not in used]
    return Contents(
        folder=folder,
        settings=settings,
        tables=tables,
        **vars(screened),
        answers=_stated_answers(folder, settings, screened.parameters),
        weights=_weights(settings, found.queries),
        index_files=tuple(found.index_files),
        notes=(*found.notes, *catalog.notes(), *(f"No query uses the parameter :{name}." for name in unused)),
    )


def parameter_query(name: str, settings: Settings) -> QueryText:
    return QueryText(f"The query for the parameter {name} in {FILE}", str(settings.parameters[name]), settings.dialect)


def _weights(settings: Settings, queries: Collection[str]) -> dict[str, float]:
    ids, weights = {name.lower(): name for name in queries}, {}
    for name, weight in settings.weights.items():
        if not (query := ids.get(name.lower())):
            raise invalid_settings(
                f"has a weight for {name[:80]}, which is no query", unknown("query", name, queries).action
            )
        if query in weights:
            raise invalid_settings(f"has two weights for {query}", "Keep one. Case does not count.")
        weights[query] = weight
    return {query: weights.get(query, 1.0) for query in queries} if weights else {}


def _stated_answers(folder: Path, settings: Settings, parameters: Mapping[str, list[str]]) -> dict[str, StatedAnswer]:
    ids, answers = {name.lower(): name for name in parameters}, {}
    stated = {
        query.lower(): {name.lower().lstrip("$?:"): v for name, v in own.items()}
        for query, own in settings.answers.items()
    }
    places = (each for each in folder.iterdir() if each.name.lower() == "answers" and each.is_dir())
    for file in sorted(file for place in places for file in place.iterdir() if not file.name.startswith(".")):
        if file.suffix.lower() == ".md" or is_own(file):  # the folder may also be benchgate's home
            continue
        if file.suffix.lower() not in ANSWER_SUFFIXES or not file.is_file():
            raise invalid_layout(f"answers/{file.name} is not a CSV, TSV or Parquet file.", "Save it as one of them.")
        if not (query := ids.get(file.stem.lower())):
            raise invalid_layout(
                f"answers/{file.name} is named for no query.", unknown("query", file.stem, parameters).action
            )
        if query in answers:
            raise invalid_layout(f"{query} has two files in answers/.", "Remove one.")
        names = names_in(*parameters[query])
        if set(values := stated.pop(query.lower(), {})) != set(names):
            example = ", ".join(f"{name} = ..." for name in names)
            action = f'Under [answers], write: "{query}" = {{ {example} }}'
            raise invalid_settings(f"must state the parameters for which answers/{file.name} is the answer", action)
        answers[query] = StatedAnswer(file, values)
    if stated:
        query = next(iter(stated))
        raise invalid_settings(
            f"states parameters for answers/{query}.csv, which is missing", "Add it, or remove them."
        )
    return answers
