"""`workload vary`: copy a workload, with parameters in place of the literals that are compared with columns."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import Field

from ...contracts.counting import grouped
from ...contracts.errors import ClientError, invalid
from ...contracts.progress import Report
from ...contracts.sample import Record
from ...sql.literals import without_comments
from ...sql.literals.comparisons import Comparison, comparisons
from ...sql.statements import analysing
from ...storage.caches import is_own
from ...storage.files import new_folder
from ...storage.home import home
from ...storage.text import decoded
from ..contents import Contents, read_contents
from ..folder import FolderOutline
from ..query_files import QueryText
from ..settings import edited_settings
from ..variants import rewrites_in, variant_folders
from . import Parameterized, parameterized
from .alike import draws_alike, with_repeats
from .probe import Probe, ProbeOf, Unsuitable, probing

Place = tuple[str, str]  # the name of a column, and the value that it is compared with


class VariedQuery(Record):
    parameters: list[str]
    draws: int = Field(description="How many sets of values it has. The first is the original's.")


class Varied(Record):
    folder: Path | None = Field(description="None if no query could be varied, as nothing is then written.")
    varied_from: str
    varied: dict[str, VariedQuery]
    not_varied: dict[str, str] = Field(description="Each with the reason.")


def vary(outline: FolderOutline, out: Path, report: Report) -> Varied:
    contents, made, texts, not_varied = outline.contents, dict[str, Parameterized](), {}, {}
    if out.resolve().is_relative_to(contents.folder.resolve()):
        raise invalid("out", f"{out} is inside {contents.folder}, which must not change.", "Name a folder beside it.")
    variants = (rewrites_in(contents, folder) for folder in variant_folders(contents.folder).values())
    rewrites = grouped(each for variant in variants for each in variant.items())
    with probing(contents, outline.load().data) as probe_of:
        for number, (query, text) in enumerate(contents.queries.items()):
            report(query, number / len(contents.queries))
            others = [*contents.replacements.get(query, {}).values(), *rewrites[query]]
            try:
                with analysing(text.source):
                    made[query], changed = _varied(query, others, contents, probe_of)
                texts |= changed
            except ClientError as error:
                not_varied[query] = error.message.rstrip(".")
    origin = f"{outline.name} (definition {outline.record(None).definition[:12]})"
    if made:
        with new_folder(out) as draft:
            _copy(contents.folder, draft)
            _rewrite(draft, texts)
            with edited_settings(draft) as settings:
                settings["varied_from"] = origin
                _add_settings(settings, contents, made)
            read_contents(draft)
    varied = {query: VariedQuery(parameters=list(own.draws[0]), draws=len(own.draws)) for query, own in made.items()}
    return Varied(folder=out if made else None, varied_from=origin, varied=varied, not_varied=not_varied)


def _varied(
    query: str, others: Sequence[QueryText], contents: Contents, probe_of: ProbeOf
) -> tuple[Parameterized, dict[QueryText, str]]:
    """With the new form of its text, and of the others that stand for it. Those must all make the same comparison."""
    if contents.parameters[query]:
        raise Unsuitable("it has parameters already")
    if query in contents.uncheckable:
        raise Unsuitable("no engine could confirm its answer")
    text = contents.usable(contents.queries[query])
    probe, *probes = (probe_of(each.written or each.sql, each.dialect) for each in (text, *others))
    own, *theirs = map(_places, (probe, *probes))

    def is_free(repeats: Sequence[Comparison]) -> bool:
        slots = {slot for each in repeats for slot in each.slots}
        return all(
            set(at) <= slots and place in places and _elsewhere(other, places, place) <= _elsewhere(probe, own, place)
            for place, at in own.items()
            if slots & set(at)
            for other, places in zip(probes, theirs, strict=True)
        )

    if not (free := list(filter(is_free, compared := with_repeats(probe)))) and compared:
        raise Unsuitable(f"it shares no comparison with {' and '.join(each.source for each in others)}")
    names = {slot: name for repeats in free for each in repeats for slot, name in each.names.items()}
    made = parameterized(probe.template, text.dialect, draws_alike(probe, free), names)
    if not made.names:
        raise Unsuitable("its values are too long for workload.toml")
    named = {place: made.texts[at[0]] for place, at in own.items() if at[0] in made.names}
    return made, {text: made.sql} | {
        each: other.template.with_texts({slot: name for place, name in named.items() for slot in places[place]})
        for each, other, places in zip(others, probes, theirs, strict=True)
    }


def _places(probe: Probe) -> dict[Place, list[int]]:
    slots, compared = probe.template.slots, comparisons(probe.marked())
    return dict(grouped(((each.column, repr(slots[at].value)), at) for each in compared for at in each.slots))


def _elsewhere(probe: Probe, places: dict[Place, list[int]], place: Place) -> int:
    """How often the value is in the text besides. A rewrite may return the constant that it knows a column to equal."""
    values = Counter(repr(slot.value) for slot in probe.template.slots if not slot.is_fixed)
    return values[place[1]] - len(places[place])


def _copy(folder: Path, draft: Path) -> None:
    def is_left_out(path: Path) -> bool:
        return path.name.startswith(".") or is_own(path) or path == home() or not (path.is_file() or path.is_dir())

    def left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if is_left_out(Path(parent, name))]

    shutil.copytree(folder, draft, ignore=left_out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for parent, _, _ in os.walk(draft):  # the source may be read-only, and its files may be private
        Path(parent).chmod(0o700)


def _rewrite(draft: Path, texts: dict[QueryText, str]) -> None:
    """In place, so that comments, ids and the order stay. From the end of each file, so that the lines' numbers do."""
    for text, sql in sorted(texts.items(), key=lambda item: _file_and_line(item[0]), reverse=True):
        name, line = _file_and_line(text)
        lines = re.split(r"\r\n?|\n", decoded((draft / name).read_bytes())[0])
        above, rest = lines[: line - 1], "\n".join(lines[line - 1 :])
        found = re.finditer(re.escape(text.written or text.sql), rest)
        start, end = next(
            each.span() for each in found if without_comments(f"{rest[: each.start()]}\0", text.dialect)[-1:] == "\0"
        )
        (draft / name).write_text("\n".join([*above, rest[:start] + sql + rest[end:]]), "utf-8")


def _file_and_line(text: QueryText) -> tuple[str, int]:
    found = re.fullmatch(r"(.*) \(line (\d+)\)", text.source)
    return (found[1], int(found[2])) if found else (text.source, 1)


def _add_settings(settings: Any, contents: Contents, made: dict[str, Parameterized]) -> None:
    for query, own in made.items():
        own.add_to(settings, query)
        if query in contents.answers:
            answers = settings.setdefault("answers", tomlkit.table())
            stated = tomlkit.inline_table()
            stated.update(own.draws[0])
            answers[next((each for each in answers if each.lower() == query.lower()), query)] = stated
    for name, options in contents.settings.tables.items():
        if any(".." in Path(each).parts for each in options.files):
            moved = (str(contents.folder.resolve() / each) for each in options.files)
            settings["tables"][name]["files"] = list(moved)
