"""Find a workload's queries in its files, and name them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sqlglot import Dialect, TokenType
from sqlglot.errors import SqlglotError

from ..contracts.errors import ClientError
from ..sql.parameters import tokenizable
from ..storage.names import plugins
from ..storage.text import decoded
from .data.declared import SCHEMA_FILES
from .design.files import only_lays_out

MOST_QUERIES = 1000
LARGEST_FILE = 5_000_000  # bytes
COMMENT = re.compile(r"--+(.*)|/\*+((?s:.*?))\*/")


@dataclass(frozen=True)
class QueryText:
    source: str  # its file, and its line if the file holds several
    sql: str  # once it is screened, with its views expanded
    dialect: str
    written: str = ""  # as in its file, if that differs
    materialized: tuple[str, ...] = ()  # the materialized views among those


@dataclass
class QueryFiles:
    queries: dict[str, QueryText] = field(default_factory=dict)
    replacements: dict[str, dict[str, QueryText]] = field(default_factory=dict)  # query -> platform -> its own text
    index_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def invalid_layout(message: str, action: str) -> ClientError:
    cause = "The folder is not laid out as a workload, or is past one of the limits."
    return ClientError("WORKLOAD_INVALID", message, cause, action)


def find_queries(folder: Path, dialect: str, patterns: Sequence[str] = (), *, optional: bool = False) -> QueryFiles:
    found, platforms, for_one_platform = QueryFiles(), plugins.names("platform"), []
    for file in _sql_files(folder, patterns):
        source, (stem, _, suffix) = file.relative_to(folder).as_posix(), file.stem.rpartition(".")
        if stem and suffix.lower() in platforms:
            for_one_platform.append((source, stem, suffix.lower()))
        elif file.parent != folder and file.parent.name.lower() in platforms:
            for_one_platform.append((source, file.stem, file.parent.name.lower()))
        elif (named := read_queries(folder, source, file.stem, dialect)) and only_lays_out([q.sql for _, q in named]):
            found.index_files.append(source)
            found.notes.append(f"{source} creates indexes, which the load builds.")
        else:
            found.notes += [] if named else [f"{source} holds no statement."]
            _add(found, named)
    if not (found.queries or optional):
        action = "Put each in queries/NAME.sql, or all in queries.sql. `benchgate workload example DIR` writes some."
        raise invalid_layout(f"{folder} holds no queries.", action)
    ids = {name.lower(): name for name in found.queries}
    for source, stem, platform in for_one_platform:
        for name, text in read_queries(folder, source, stem, plugins.load("platform", platform).dialect):
            if name.lower() not in ids:
                message = f"{text.source} is for {platform}, but the workload has no query {name} for it to replace."
                raise invalid_layout(message, f"Add queries/{name}.sql, against which its answer is checked.")
            found.replacements.setdefault(ids[name.lower()], {})[platform] = text
    return found


def _add(found: QueryFiles, named: list[tuple[str, QueryText]]) -> None:
    if len(found.queries) + len(named) > MOST_QUERIES:
        raise invalid_layout(f"A workload may have up to {MOST_QUERIES:,} queries.", "Split it into several folders.")
    taken = {name.lower(): text for name, text in found.queries.items()}
    for name, text in named:
        if (other := taken.setdefault(name.lower(), text)) is not text:
            message = f"Two queries are named {name}: {other.source} and {text.source}."
            raise invalid_layout(message, "Rename a file, or change the comment above one of them.")
        found.queries[name] = text


def _sql_files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """In the order that people expect: 2a before 10a."""
    if patterns:
        files = {file for pattern in patterns for file in folder.glob(pattern)}
    else:
        nested = (file for each in folder.iterdir() if each.name.lower() == "queries" for file in each.rglob("*"))
        files = {file for file in (*folder.iterdir(), *nested) if file.suffix.lower() == ".sql"}
    shown = (file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts))
    chosen = (file for file in shown if file.is_file() and file.name.lower() not in SCHEMA_FILES)
    return sorted(chosen, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(file).lower()))


def read_queries(folder: Path, source: str, stem: str, dialect: str) -> list[tuple[str, QueryText]]:
    """A query's id is its file's stem, or the comment above it in a file of several, or else its number."""
    if (folder / source).stat().st_size > LARGEST_FILE:
        raise invalid_layout(f"{source} is larger than {LARGEST_FILE // 10**6} MB.", "Remove it, or split it.")
    content = decoded((folder / source).read_bytes())[0].replace("\r\n", "\n").replace("\r", "\n")
    statements, listed, named = list(_statements(content, dialect)), stem.lower() == "queries", []
    for number, (line, above, sql) in enumerate(statements, 1):
        alone = len(statements) == 1 and not listed
        name = _as_id(stem) if alone else _title(above) or (f"Q{number}" if listed else f"{_as_id(stem)}.{number}")
        named.append((name, QueryText(source if alone else f"{source} (line {line})", sql, dialect)))
    return named


def _statements(content: str, dialect: str) -> Iterator[tuple[int, str, str]]:
    """Each one's line, the comments above it, and its text. An open quote or comment takes in the rest of the file."""
    tokenizer = Dialect.get_or_raise(dialect).tokenizer()
    with suppress(SqlglotError):
        tokenizer.tokenize(tokenizable(f"{content}\n;", dialect))
    first, last, previous_end = None, None, 0

    def above(start: int) -> str:
        return content[previous_end:start].partition("\n")[2] if previous_end else content[:start]

    for token in tokenizer.tokens:
        if token.token_type != TokenType.SEMICOLON:
            first, last = first or token, token
            continue
        if first and last:
            yield first.line, above(first.start), content[first.start : last.end + 1]
        first, previous_end = None, token.end + 1
    if previous_end <= len(content):
        start = first.start if first else previous_end
        yield 1 + content.count("\n", 0, start), above(start), content[start:]


def _title(comments: str) -> str:
    """The last comment that is one word or `name: word`, or else the only comment."""
    texts = [
        text for match in COMMENT.finditer(comments) if re.search(r"\w", text := (match[1] or match[2] or "").strip())
    ]
    words = [word[1] for text in texts if (word := re.fullmatch(r"(?:name\s*:\s*)?([\w.-]+):?", text, re.IGNORECASE))]
    return _as_id(words[-1]) if words else _as_id(texts[0]) if len(texts) == 1 else ""


def _as_id(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("_.-")[:64] or "query"
