"""Read one proposed change to a workload: a folder under variants/, or files that the command line names."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from sqlglot import TokenType, tokenize
from sqlglot.errors import SqlglotError

from ..contracts.design import DesignFile
from ..contracts.errors import invalid, unknown
from ..contracts.evidence import VariantInfo
from ..reference.outline import Change, Target, find_query
from ..storage.names.registered_platforms import PLATFORMS
from ..storage.toml_files import read_toml
from .contents import Contents
from .data.declared import read_file
from .design.files import design_file, design_files, platform_names
from .query_files import QueryText, invalid_layout, read_queries
from .recorded import digest
from .screening import screen_rewrite

FOLDER, SETTINGS = "variants", "variant.toml"
EXAMPLE = "Write each platform's settings under its name: [duckdb], and below it threads = 2."
Rewrites = dict[str, QueryText]


def variant_folders(folder: Path) -> dict[str, Path]:
    """By name, in lower case."""
    found = sorted((folder / FOLDER).glob("*"))
    return {each.name.lower(): each for each in found if each.is_dir() and not each.name.startswith(".")}


def read_variant(contents: Contents, change: Change, target: Target) -> tuple[VariantInfo, Rewrites, list[DesignFile]]:
    """What it does on this platform. Refuses a variant that does nothing there."""
    rewrites, layers, settings = {}, [], {}
    if change.variant:
        rewrites, layers, settings = _of_folder(contents, change.variant, target)
    rewrites |= _rewrites(contents, (_named(contents, name, file) for name, file in change.rewrites))
    if change.design:
        layers.append(_design_file(contents, change.design))
    rewrites = {
        query: screen_rewrite(query, contents.queries[query], text, contents.settings, contents.catalog)
        for query, text in rewrites.items()
    }
    texts = {query: _words(text.sql, text.dialect) for query, text in rewrites.items()}
    info = VariantInfo(
        name=change.variant,
        digest=digest(sorted(texts.items()), [_words(each.sql, target.engine.dialect) for each in layers]),
        rewrites={query: text.source for query, text in rewrites.items()},
        design=[each.source for each in layers],
        settings=settings,
    )
    return info, rewrites, layers


def _of_folder(contents: Contents, name: str, target: Target) -> tuple[Rewrites, list[DesignFile], dict[str, str]]:
    if name not in (folders := variant_folders(contents.folder)):
        error = unknown("variant", name, folders)
        if not folders:
            error.action = f"The workload has none. Put a rewrite in {FOLDER}/{name}/QUERY.sql."
        raise error
    folder, names = folders[name], platform_names(target)
    prefix = f"{FOLDER}/{folder.name}/"
    rewrites, listed = rewrites_in(contents, folder), _settings(folder / SETTINGS)
    design = design_file(folder, target, prefix)
    settings = next((listed[each] for each in names if each in listed), {})
    if not (rewrites or design or settings):
        action = f"Add {prefix}QUERY.sql, {prefix}design/{target.platform}.sql or {prefix}{SETTINGS}."
        if others := sorted({*design_files(folder), *listed} - {*names}):
            action = f"It is for {', '.join(others)}: name such a platform. Or: {action}"
        raise invalid("variant", f"The variant {name} changes nothing on {target.platform}.", action)
    return rewrites, [design] if design else [], settings


def rewrites_in(contents: Contents, folder: Path) -> Rewrites:
    """Of one variant's folder."""
    files = (file for file in sorted(folder.glob("*.[sS][qQ][lL]")) if not file.name.startswith("."))
    prefix, dialect = f"{FOLDER}/{folder.name}/", contents.settings.dialect
    named = (each for file in files for each in read_queries(contents.folder, prefix + file.name, file.stem, dialect))
    return _rewrites(contents, named)


def _rewrites(contents: Contents, named: Iterable[tuple[str, QueryText]]) -> Rewrites:
    rewrites: Rewrites = {}
    for name, text in named:
        if not (query := find_query(name, contents.queries)):
            message = f"{text.source} would rewrite {name}, and the workload has no such query."
            action = unknown("query", name, contents.queries).action
            raise invalid_layout(message, f"{action} A design goes in the variant's design/PLATFORM.sql.")
        if (other := rewrites.setdefault(query, text)) is not text:
            raise invalid_layout(f"Both {other.source} and {text.source} rewrite {query}.", "Keep one of them.")
    return rewrites


def _named(contents: Contents, name: str, file: Path) -> tuple[str, QueryText]:
    if not find_query(name, contents.queries):
        raise unknown("query", name, contents.queries)
    if not file.is_file():
        raise invalid("rewrite", f"{file} is not a file.", f"Put the new text of {name} in a file, and name that.")
    texts = [text for _, text in read_queries(file.parent, file.name, name, contents.settings.dialect)]
    if len(texts) != 1:
        raise invalid("rewrite", f"{file} holds {len(texts)} statements.", f"Leave only the new text of {name} in it.")
    if own := next((each for each in contents.queries.values() if _is_file(contents, each.source, file)), None):
        message = f"{file} lies in the workload's folder, so it is one of the workload's own queries."
        raise invalid("rewrite", message, f"Move {own.source} out of the folder, or to {FOLDER}/NAME/{name}.sql.")
    return name, texts[0]


def _design_file(contents: Contents, file: Path) -> DesignFile:
    own = [*contents.index_files, *(f"design/{each.name}" for each in design_files(contents.folder).values())]
    if source := next((each for each in own if _is_file(contents, each, file)), None):
        message = f"{file} is part of the workload's own design, so both sides would have it."
        raise invalid("design", message, f"Move {source} out of the folder, or to {FOLDER}/NAME/design/PLATFORM.sql.")
    return read_file(file)


def _is_file(contents: Contents, source: str, file: Path) -> bool:
    return (contents.folder / source).resolve() == file.resolve()


def _settings(file: Path) -> dict[str, dict[str, str]]:
    """By platform."""
    listed = {name.lower(): own for name, own in (read_toml(file, "variant", EXAMPLE) if file.exists() else {}).items()}
    for name, own in listed.items():
        if not isinstance(own, Mapping) or any(isinstance(value, Mapping | list) for value in own.values()):
            raise invalid("variant", f"{name[:80]} in {file} is not a platform with plain settings.", EXAMPLE)
        if name not in (known := PLATFORMS.all_names()):
            raise invalid("variant", f"{file} names no platform.", unknown("platform", name, known).action)
    return {name: {key.lower(): str(value).lower() for key, value in own.items()} for name, own in listed.items()}


def _words(sql: str, dialect: str) -> Sequence[str]:
    """A text stays the same change when only its comments, its spaces or the case of its words change."""
    try:
        tokens = [each for each in tokenize(sql, dialect) if each.token_type != TokenType.SEMICOLON]
    except SqlglotError:  # screening it will say why
        return [sql]
    written = ((sql[each.start : each.end + 1], each.text) for each in tokens)
    return [text.lower() if text == plain else text for text, plain in written]
