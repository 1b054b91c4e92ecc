"""Turn CSV, JSON Lines, JSON, YAML or Parquet into entries. Every value stays text: `no` and `007` are answers."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any

from ...storage.tables.copy_text import COPY_TEXT
from ...storage.tables.delimited import Layout, find_layout, split_rows
from ...storage.text import decoded
from ..records import LETTERS
from .fields import columns_of, is_own_layout, lacking, lacks, plain, refusal
from .options import CaseOptions

LARGEST_BYTES = 300_000_000
ALIASED_BYTES = 20_000_000  # to which the aliases of even a small YAML file may expand
DEEPEST_YAML = 8
PACKED = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")  # how .xlsx and .ods, .xls, and .gz files begin
SHAPE = "Give each case a question and an expected answer."
LISTS = ("cases", "data", "paragraphs", "qas", "qapairs", "questions", "examples", "samples", "tests", "items", "rows")
SHARED = ("context", "passage", "rubric")  # beside a list of cases, these hold for each


class Pairs(list[tuple[str, Any]]):
    """A case as its file has it, in which a key may come twice."""

    def get(self, *names: str) -> Any:
        return next((value for name in names for key, value in self if key.lower() == name), None)


class Cell(str):
    """Text from a CSV file, which has no lists of its own."""


class Integer(str):
    """A whole number in a format that has types."""


Entries = Iterator[tuple[str, Any]]  # place and content. For what cannot be read, the content is its refusal


def entries(path: Path, options: CaseOptions, warnings: list[str]) -> Entries:
    try:
        with path.open("rb") as file:
            start = file.read(4)
            content = start if start == b"PAR1" else start + file.read(LARGEST_BYTES)
    except OSError as error:
        action = "Name a CSV, JSON, JSON Lines, YAML or Parquet file."
        raise refusal(f"cannot read {path}: {error.strerror}", action) from None
    if content == b"PAR1":
        return _parquet(path, options)
    if len(content) > LARGEST_BYTES:
        raise refusal(f"it is larger than {LARGEST_BYTES // 10**6} MB", "Split it.")
    if content.startswith(PACKED):
        raise refusal("it is a workbook or an archive", "Save it as CSV UTF-8.")
    text, encoding = decoded(content)
    if not encoding.startswith("utf"):
        warnings.append(f"{path.name} is not UTF-8, and was read as {encoding.title()}.")
    text, suffix = re.sub(r"\r\n?", "\n", text), path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return _yaml(text)
    is_json = suffix in (".jsonl", ".ndjson", ".json") or re.match(r"[\s\[]*\{", text)
    return _json(text) if is_json else _csv(text, options, warnings)


def _csv(text: str, options: CaseOptions, warnings: list[str]) -> Entries:
    def fit(cells: list[str]) -> tuple[int, ...]:
        """The header is the row that best names the required columns."""
        return -len(lacking(columns_of(tuple(cells), options.fields))), is_own_layout(tuple(cells)), min(2, len(cells))

    lines = io.StringIO(text).readlines()
    if header := _header_for_choices(layout := find_layout(lines), options):
        warnings.append("The file has no header. Each row was read as a question, its options and the right letter.")
        separator, top = layout.delimiter, layout.rows[0].line - 1
    else:
        layout = find_layout(lines, fit)
        separator, (top, header, _) = layout.delimiter, layout.rows[0]
    missing = lacking(columns_of(tuple(header), options.fields))
    if missing := [field for field in missing if field == "question" or not options.rubric]:
        raise lacks("no header row names a column for", missing, tuple(header))
    escapes = re.sub(r"(?m)(^|\t)\\N(?=\t|$)", "", text)
    if separator == "\t" and "\\" in text and re.fullmatch(COPY_TEXT, escapes):
        warnings.append(r"Backslashes such as \n and \N were read as plain text. If COPY wrote them, export it as CSV.")
    for number, (line, row) in enumerate(_rows(lines, separator), 1):
        if line <= top or row == header or (row is not None and not "".join(row).strip()):
            continue
        if row is None:
            action = "Close each quoted cell just before its separator, and double any quote inside it."
            yield f"row {number}", refusal(f"row {number} has a misplaced quote", action)
        elif "".join(row[len(header) :]).strip():
            action = f"Put quotes around a cell that holds {separator!r}, and | between answers."
            yield f"row {number}", refusal(f"row {number} has more cells than the header", action)
        else:
            yield f"row {number}", Pairs(zip(header, map(Cell, row + [""] * len(header)), strict=False))


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row's first line and its cells. A row with a misplaced quote has none, and takes no other row with it."""
    start, mark = 0, re.escape(separator)
    while start < len(lines):
        try:
            for row in split_rows(map(lines.__getitem__, range(start, len(lines))), separator, strict=True):
                yield start, row.cells
                start += row.text.removesuffix("\n").count("\n") + 1
        except csv.Error:
            yield start, None
            # If its cell spans lines, the next line with an unpaired quote closes it.
            unpaired = (at for at in range(start + 1, len(lines)) if lines[at].count('"') % 2)
            end = next(unpaired, start) if lines[start].count('"') % 2 else start
            start = 1 + (end if re.search(rf'(?<!{mark})"(?:{mark}|$)', lines[end]) else start)


def _header_for_choices(layout: Layout, options: CaseOptions) -> list[str] | None:
    """MMLU's files have none: most rows, and the first, end in the letter of one of the options before it."""
    rows = [list(dropwhile(lambda cell: not cell.strip(), row.cells[::-1]))[::-1] for row in layout.rows]
    fits = [len(own) > 3 and own[-1].strip() in list(LETTERS[: len(own) - 2]) and not own[0].isdigit() for own in rows]
    if not fits[0] or 2 * sum(fits) < len(fits) or "question" in columns_of((rows[0][0],), options.fields):
        return None
    return ["question", *(f"option {number}" for number in range(1, len(rows[0]) - 1)), "answer"]


def loads(text: str) -> Any:
    return json.loads(text, object_pairs_hook=Pairs, parse_int=Integer, parse_float=str, parse_constant=str)


def _json(text: str) -> Entries:
    try:
        whole = loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith(("[", "{\n")):
            raise refusal(f"it is not valid JSON: {str(error)[:100]}", "Correct it.") from None
    else:
        yield from ((f"case {number}", entry) for number, entry in enumerate(_listed(whole), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield from ((f"line {number}", entry) for entry in _listed(loads(line)))
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "it is nested too deeply")
            yield f"line {number}", refusal(f"line {number} is not valid JSON: {problem}", "Write one object a line.")


def _listed(document: Any, shared: tuple[tuple[str, Any], ...] = (), depth: int = 0) -> Iterator[Any]:
    """The cases in a document: itself, its items, or those under a key such as `cases` or SQuAD's `qas`."""
    if not isinstance(document, Pairs):
        for item in document if isinstance(document, list) and depth < DEEPEST_YAML else ():
            yield from _listed(item, shared, depth + 1)
        if not isinstance(document, list) or depth >= DEEPEST_YAML:
            yield document
        return
    inner = next((value for key, value in document if plain(key) in LISTS and _holds_cases(key, value)), None)
    if inner is None and document and all(isinstance(value, Pairs) and _is_set(value) for _, value in document):
        inner = [value for _, value in document]  # DROP keeps its passages under their ids
    if inner is None or not lacking(columns_of(tuple(key for key, _ in document), ())):
        own = {plain(key) for key, _ in document} if shared else ()
        document.extend(pair for pair in dict(shared).items() if plain(pair[0]) not in own)
        yield document
    else:
        yield from _listed(inner, (*shared, *(pair for pair in document if plain(pair[0]) in SHARED)), depth + 1)


def _is_set(document: Pairs) -> bool:
    return any(plain(key) in LISTS and _holds_cases(key, value) for key, value in document)


def _holds_cases(key: str, value: Any) -> bool:
    return plain(key) == "cases" or (type(value) is list and all(isinstance(item, Pairs) for item in value[:1]))


def _parquet(path: Path, options: CaseOptions) -> Entries:
    """Reads only the columns that it needs."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def content(value: Any) -> Any:
        if isinstance(value, dict):
            return Pairs((key, content(item)) for key, item in value.items())
        if isinstance(value, list):
            return [content(item) for item in value]
        if isinstance(value, bytes):
            return decoded(value)[0]
        if value is None or isinstance(value, bool):
            return value
        return Integer(value) if isinstance(value, int) else str(value)

    number = size = 0
    try:
        with pq.ParquetFile(path) as file:
            names = tuple(file.schema_arrow.names)
            used = {names[at] for found in columns_of(names, options.fields).values() for at in found}
            nested = {column.partition(".")[0].casefold() for _, column in options.fields}
            used.update(name for name in names if name.casefold() in nested)
            for batch in file.iter_batches(batch_size=100, columns=list(used)):
                if (size := size + batch.nbytes) > LARGEST_BYTES:
                    raise refusal(f"its cases are larger than {LARGEST_BYTES // 10**6} MB", "Split it.")
                for row in batch.to_pylist() if used else [{}]:
                    number += 1
                    yield f"row {number}", Pairs((name, content(row.get(name))) for name in names)
    except (pa.ArrowException, OSError) as error:
        raise refusal(f"it is not valid Parquet: {str(error)[:100].rstrip('.')}", "Write it again.") from None


def _yaml(text: str) -> Entries:
    import yaml

    loader, depth, size = getattr(yaml, "CSafeLoader", yaml.SafeLoader), 0, 0
    lines: dict[int, int] = {}

    def content(node: yaml.Node, level: int) -> Any:
        nonlocal size
        size += 10 + len(node.value)
        if level > DEEPEST_YAML or size > max(ALIASED_BYTES, 20 * len(text)):
            raise refusal(f"the aliases at line {node.start_mark.line + 1} expand too far", "Write the cases out.")
        if isinstance(node, yaml.MappingNode):
            made = Pairs((str(content(key, level + 1)), content(value, level + 1)) for key, value in node.value)
            if any(key == "<<" for key, _ in made):
                raise refusal(f"line {node.start_mark.line + 1} merges another mapping", "Write the fields out.")
            lines[id(made)] = node.start_mark.line + 1
            return made
        if isinstance(node, yaml.SequenceNode):
            return [content(item, level + 1) for item in node.value]
        return None if node.tag.endswith(":null") else node.value

    try:
        for event in yaml.parse(text, loader):  # first, since composing recurses
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > DEEPEST_YAML:
                raise refusal(f"line {event.start_mark.line + 1} is nested more than {DEEPEST_YAML} deep", SHAPE)
        documents = [content(node, 0) for node in yaml.compose_all(text, loader)]
    except yaml.YAMLError as error:
        problem = " ".join(re.sub(r'in "<[^>]*>",', "at", str(error)).split())[:200]
        raise refusal(f"it is not valid YAML: {problem}", "Put quotes around text that holds : or #.") from None
    for number, entry in enumerate((entry for each in documents if each for entry in _listed(each)), 1):
        yield f"line {lines[id(entry)]}" if id(entry) in lines else f"case {number}", entry
