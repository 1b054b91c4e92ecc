"""Read a file of cases, laid out as benchgate's docs show or as its publisher keeps it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ...contracts.errors import ClientError, invalid
from ..records import Case
from ..words import folded, words
from .choices import lettered, options_in
from .fields import columns_of, is_own_layout, lacking, lacks, misspelt, plain, refusal
from .formats import SHAPE, Cell, Integer, Pairs, entries
from .options import CaseOptions
from .values import answers, conversation, is_conversation, texts, worked_answer

MOST_CASES = 10_000
EXTRAS = ("passage", "choices", "history", "rubric")


def read_cases(path: Path, options: CaseOptions | None = None) -> tuple[list[Case], list[str]]:
    """The cases, still unchecked, and warnings about the file."""
    reader = Reader(path.name, options or CaseOptions())
    try:
        return reader.read(path), reader.warnings
    except ClientError as error:
        raise invalid("cases", f"{path.name}: {error.message}.", error.action) from None


class Reader:
    def __init__(self, name: str, options: CaseOptions) -> None:
        self.name, self.options = name, options
        self.warnings: list[str] = []
        self.ignored: dict[str, None] = {}
        self.left_out: dict[str, list[str]] = defaultdict(list)  # the places, by reason
        self.layouts: set[tuple[str, ...]] = set()
        self.typed_answers = True  # whether every expected answer so far was a number in a format that has types

    def read(self, path: Path) -> list[Case]:
        cases: list[Case] = []
        for number, (place, entry) in enumerate(entries(path, self.options, self.warnings), 1):
            if number > MOST_CASES:
                raise refusal(f"it has more than {MOST_CASES:,} cases", "Split it.")
            if not isinstance(entry, Pairs):
                raise refusal(f"{place} is not a case with named fields", SHAPE)
            if case := self._case(_unnested(entry, self.options), place, number):
                cases.append(case)
        if not cases:
            raise refusal("it has no cases" + "".join(f" but some that {why}" for why in self.left_out), SHAPE)
        known = {name.strip().casefold(): name for names in self.layouts for name in names}
        for field, column in self.options.fields:
            if column and column.casefold() not in known:
                raise lacks(f"there is no column {column[:40]!r} for", [field], tuple(known.values()))
        own = all(map(is_own_layout, self.layouts))
        cases = merged(lettered(cases, self.warnings, typed=self.typed_answers, optional=own), self.warnings)
        for why, places in self.left_out.items():
            self.warnings.append(f"Cases that {why} were left out: {len(places):,}, the first at {places[0]}.")
        if own and any(case.passage for case in cases):
            self.warnings.append("Each case's passage goes to the agent. To withhold it: --field passage=")
        if self.ignored:
            self.warnings.append(f"These fields of {self.name} were ignored: {', '.join(list(self.ignored)[:10])}.")
        return cases

    def _columns(self, entry: Pairs, place: str) -> dict[str, list[tuple[str, Any]]]:
        names = tuple(name for name, _ in entry)
        columns = columns_of(names, self.options.fields)
        if names not in self.layouts:
            self.layouts.add(names)
            used = {at for found in columns.values() for at in found}
            for name in (name for at, name in enumerate(names) if name and at not in used):
                near = misspelt(name) if len(self.ignored) < 1000 else None
                if near and near not in (*columns, "id") and near not in dict(self.options.fields):
                    action = f"Did you mean {near}? If not: --field {near}="
                    raise refusal(f"{place} has the unknown field {name[:40]!r}", action)
                self.ignored[name[:40]] = None
        return {field: [entry[at] for at in found] for field, found in columns.items()}

    def _case(self, entry: Pairs, place: str, number: int) -> Case | None:
        found, names = self._columns(entry, place), tuple(name for name, _ in entry)
        own = is_own_layout(names)
        if is_conversation(found.get("question", [("", None)])[0][1]):
            found["history"] = found.pop("question")
        extras = self._extras(found, place, optional=own)
        single = {field: self._single(field, found.get(field, []), place) for field in ("id", "question")}
        if not single["question"] and extras["history"] and extras["history"][-1].role == "user":
            single["question"] = extras["history"].pop().content
        lists = {
            field: [text for name, value in found.get(field, ()) for text in self._list(field, name, value, place, own)]
            for field in ("expected", "wrong", "must_call", "must_not_call")
        }
        if missing := [each for each in lacking(found) if each == "question" or not extras["rubric"]]:
            raise lacks(f"{place} has no field for", missing, names)
        given = [value for _, value in found.get("expected", ())]
        self.typed_answers &= not extras["choices"] or all(isinstance(value, Integer) for value in given)
        if not own and not extras["choices"] and self._is_left_out(entry, given, lists, place):
            return None
        if labels := extras.pop("labels"):  # the file's own, such as 1 to 4
            lists["expected"] = [labels.get(answer, answer) for answer in lists["expected"]]
        splits = self.options.list_separator is not None or self.options.match == "sql" or bool(extras["choices"])
        cells = [value for _, value in (*found.get("expected", ()), *found.get("wrong", ())) if isinstance(value, Cell)]
        return Case(
            id=single["id"] or f"case-{number}",
            question=single["question"],
            place=place,
            worked_number=any((worked := worked_answer(value)) and worked[1] for value in given),
            unsplit=not splits and any(answers(cell, "|") == [cell.strip()] and ";" in cell for cell in cells),
            **{field: list(dict.fromkeys(values)) for field, values in lists.items()},
            **extras,
        )

    def _is_left_out(self, entry: Pairs, given: list[Any], lists: dict[str, list[str]], place: str) -> bool:
        """Published sets have a few cases that no string can answer, and their users cannot mend them."""
        listed = any(isinstance(value, list) for value in given)
        usable = [answer for answer in lists["expected"] if words(answer)]
        if usable or not (listed and (lists["expected"] or entry.get("context") is not None)):
            lists["expected"] = usable or lists["expected"]
            return False
        self.left_out["have only punctuation for an answer" if lists["expected"] else "have no answer"].append(place)
        return True

    def _single(self, field: str, found: list[tuple[str, Any]], place: str) -> str:
        values = [text for name, value in found for text in texts(value, f"{name} in {place}")]
        if len(values := [text for text in values if text]) > 1:
            raise refusal(f"{place} has more than one {field}", "Give each case one.")
        return "".join(values)

    def _list(self, field: str, name: str, value: Any, place: str, own: bool) -> list[str]:
        if field == "expected" and isinstance(value, bool) and not own:
            return ["true", "yes"] if value else ["false", "no"]
        is_one = plain(name).startswith("best") or (self.options.match == "sql" and field in ("expected", "wrong"))
        separator = self.options.list_separator or ("|" if isinstance(value, Cell) else None)
        return answers(value, None if is_one else separator, f"{name} in {place}")

    def _extras(self, found: dict[str, list[tuple[str, Any]]], place: str, *, optional: bool) -> dict[str, Any]:
        """In benchgate's own layout, a column that only has the name of one of these is ignored."""
        extras = {"passage": "", "choices": [], "labels": {}, "history": [], "rubric": ""}
        for field in (field for field in EXTRAS if field in found):
            name, values = found[field][0][0], [value for _, value in found[field]]
            where = f"{name} in {place}"
            try:
                if field == "choices":
                    extras["choices"], extras["labels"] = options_in(values, self.options.list_separator, where)
                elif field == "history":
                    if optional and field not in dict(self.options.fields) and not isinstance(values[0], list):
                        raise refusal(f"{where} is not a list", "Give a list of turns.")
                    extras[field] = conversation(values, self.options.list_separator, where)
                else:
                    extras[field] = "\n\n".join(text for value in values for text in answers(value, None, where, False))
            except ClientError as error:
                if not optional:
                    raise refusal(error.message, f"{error.action} To ignore it: --field {field}=") from None
                self.ignored[name[:40]] = None
        return extras | {"rubric": extras["rubric"] or self.options.rubric or ""}


def _unnested(entry: Pairs, options: CaseOptions) -> Pairs:
    """With the fields of promptfoo's `vars`, of ARC's `question`, and those that --field names by a path."""
    flat = Pairs()
    for name, value in entry:
        if isinstance(value, Pairs) and (name == "vars" or value.get("stem") is not None):
            flat.extend((name if key == "stem" else key, item) for key, item in value)
        else:
            flat.append((name, value))
    for path in (column for _, column in options.fields if "." in column and entry.get(column.lower()) is None):
        value: Any = entry
        for key in path.lower().split("."):
            items = value if type(value) is list else [value]
            inner = [item.get(key) for item in items if isinstance(item, Pairs)]
            value = inner if type(value) is list else next(iter(inner), None)
        if value is not None:
            flat.append((path, value))
    return flat


def comparable_task(case: Case) -> str:
    return "\n".join(folded(each).rstrip("?.! ") for each in case.task)


def merged(cases: list[Case], warnings: list[str]) -> list[Case]:
    """One question about one passage keeps every answer that was marked for it. The gate refuses other repeats."""
    kept: dict[object, Case] = {}
    repeats = []
    for case in cases:
        rules = (case.wrong, case.must_call, case.must_not_call, [case.rubric], [] if case.passage else case.expected)
        key = comparable_task(case), *(frozenset(" ".join(words(each)) for each in rule) for rule in rules)
        if case.choices:
            key = *key, frozenset(case.expected)
        if first := kept.get(key):
            repeats.append(f"{case.place} repeats {first.place}")
            case = first.model_copy(update={"expected": list(dict.fromkeys(first.expected + case.expected))})
        kept[key] = case
    if repeats:
        more = f"; and {len(repeats) - 3:,} more" if len(repeats) > 3 else ""
        warnings.append(f"Identical cases were merged: {'; '.join(repeats[:3])}{more}.")
    return list(kept.values())
