"""Read a file of cases, laid out as benchgate's docs show or as its publisher keeps it."""

from pathlib import Path
from typing import Any

from ...contracts.errors import ClientError, invalid
from ..records import Case, LeftOut
from ..words import words
from .choices import lettered, options_in
from .fields import columns_of, is_own_layout, lacking, lacks, misspelt, plain, refusal
from .formats import LARGEST_BYTES, SHAPE, Cell, Integer, Pairs, entries
from .options import CaseOptions
from .repeats import merged
from .values import answers, conversation, drop_answers, is_conversation, paragraphs, texts, unpacked, worked_answer

MOST_CASES = 200_000
EXTRAS = ("passage", "choices", "history", "rubric")
FLATTENED = (
    "answers_spans does not say which spans make up one answer, so one span may pass where DROP wants several. "
    "DROP's own JSON file says so."
)


def read_cases(
    path: Path, options: CaseOptions | None = None, left_out: list[LeftOut] | None = None
) -> tuple[list[Case], list[str]]:
    """The sound cases, and warnings about the file. The odd ones are added to `left_out`."""
    reader = Reader(path.name, options or CaseOptions(), [] if left_out is None else left_out)
    try:
        cases = reader.read(path)
    except ClientError as error:
        raise invalid("cases", f"{path.name}: {error.message}.", error.action) from None
    return reader.without_flawed(cases), reader.warnings


class Reader:
    def __init__(self, name: str, options: CaseOptions, left_out: list[LeftOut]) -> None:
        self.name, self.options, self.left_out = name, options, left_out
        self.warnings: list[str] = []
        self.ignored: dict[str, None] = {}
        self.layouts: set[tuple[str, ...]] = set()
        self.typed_answers = True  # whether every expected answer so far was a number in a format that has types

    @property
    def is_own(self) -> bool:
        return all(map(is_own_layout, self.layouts))

    def read(self, path: Path) -> list[Case]:
        cases = self._readable(path)
        known = {name.strip().casefold(): name for names in self.layouts for name in names}
        for field, column in self.options.fields:
            if column and column.casefold() not in known:
                raise lacks(f"there is no column {column[:40]!r} for", [field], tuple(known.values()))
        cases = lettered(cases, self.warnings, self.left_out, typed=self.typed_answers, optional=self.is_own)
        cases = merged(cases, self.warnings)
        if self.is_own and any(case.passage for case in cases):
            self.warnings.append("Each case's passage goes to the agent. To withhold it: --field passage=")
        if any("answers_spans" in names for names in self.layouts):
            self.warnings.append(FLATTENED)
        if self.ignored:
            self.warnings.append(f"These fields of {self.name} were ignored: {', '.join(list(self.ignored)[:10])}.")
        return cases

    def without_flawed(self, cases: list[Case]) -> list[Case]:
        from .gate import check_cases, flaws

        flawed = dict(reversed(flaws(cases)))
        if len(flawed) == len(cases):
            check_cases(cases, self.name)
        self.left_out += [LeftOut(place=cases[at].place, why=flawed[at]) for at in sorted(flawed)]
        return [case for at, case in enumerate(cases) if at not in flawed]

    def _readable(self, path: Path) -> list[Case]:
        cases, first_refusal, size = [], None, 0
        for number, (place, entry) in enumerate(entries(path, self.options, self.warnings), 1):
            if number > MOST_CASES or size > LARGEST_BYTES:
                problem = f"it has more than {MOST_CASES:,} cases, or {LARGEST_BYTES // 10**6} MB of questions"
                raise refusal(problem, "Split it.")
            if isinstance(entry, Pairs):
                self._note_fields(entry := _unnested(entry, self.options), place)
            try:
                cases.append(case := self._case(entry, place, number))
                size += len(case.prompt.encode())  # a passage counts for each of its questions
            except ClientError as error:
                first_refusal = first_refusal or error
                self.left_out.append(LeftOut(place=place, why=error.message.replace(place, "it", 1)))
        if not cases:
            raise first_refusal or refusal("it has no cases", SHAPE)
        return cases

    def _note_fields(self, entry: Pairs, place: str) -> None:
        if (names := tuple(name for name, _ in entry)) not in self.layouts:
            columns = columns_of(names, self.options.fields)
            self.layouts.add(names)
            used = {at for found in columns.values() for at in found}
            for name in (name for at, name in enumerate(names) if name and at not in used):
                near = misspelt(name) if len(self.ignored) < 1000 else None
                if near and near not in (*columns, "id") and near not in dict(self.options.fields):
                    action = f"Did you mean {near}? If not: --field {near}="
                    raise refusal(f"{place} has the unknown field {name[:40]!r}", action)
                self.ignored[name[:40]] = None

    def _case(self, entry: Any, place: str, number: int) -> Case:
        if not isinstance(entry, Pairs):
            raise (
                entry if isinstance(entry, ClientError) else refusal(f"{place} is not a case with named fields", SHAPE)
            )
        names = tuple(name for name, _ in entry)
        found = {field: [entry[at] for at in own] for field, own in columns_of(names, self.options.fields).items()}
        own = is_own_layout(names)
        if is_conversation(found.get("question", [("", None)])[0][1]):
            found["history"] = found.pop("question")
        extras = self._extras(found, place, optional=own)
        single = {field: self._single(field, found.get(field, []), place) for field in ("id", "question", "database")}
        is_sql = self.options.match == "sql" or bool(single["database"] or self.options.data)
        if not single["question"] and extras["history"] and extras["history"][-1].role == "user":
            single["question"] = extras["history"].pop().content
        lists = {
            field: [
                text
                for name, value in found.get(field, ())
                for text in self._list(field, name, value, place, own, is_sql)
            ]
            for field in ("expected", "wrong", "must_call", "must_not_call")
        }
        if missing := [each for each in lacking(found) if each == "question" or not extras["rubric"]]:
            raise lacks(f"{place} has no field for", missing, names)
        given = [value for _, value in found.get("expected", ())]
        self.typed_answers &= not extras["choices"] or all(isinstance(each, Integer | None) for each in given)
        if unanswerable := self._is_unanswerable(found, place):
            lists["expected"] = ["unanswerable"]
        elif not own and self.options.match != "exact":  # annotators mark a stray "." now and then
            lists["expected"] = [answer for answer in lists["expected"] if words(answer)] or lists["expected"]
        if labels := extras.pop("labels"):  # the file's own, such as 1 to 4
            lists["expected"] = [labels.get(answer, answer) for answer in lists["expected"]]
        splits = self.options.list_separator is not None or is_sql or bool(extras["choices"])
        cells = [value for _, value in (*found.get("expected", ()), *found.get("wrong", ())) if isinstance(value, Cell)]
        return Case(
            id=single["id"] or f"case-{number}",
            question=single["question"],
            place=place,
            database=single["database"],
            unanswerable=unanswerable,
            spans=[parts for value in given for parts in drop_answers(value) or () if len(parts) > 1],
            worked_number=any((worked := worked_answer(value)) and worked[1] for value in given),
            unsplit=not splits and any(answers(cell, "|") == [cell.strip()] and ";" in cell for cell in cells),
            **{field: list(dict.fromkeys(values)) for field, values in lists.items()},
            **extras,
        )

    def _is_unanswerable(self, found: dict[str, list[tuple[str, Any]]], place: str) -> bool:
        """SQuAD 2 says so in a field. Hugging Face's export of it only has an empty list of texts."""
        if "unanswerable" in found:
            return self._single("unanswerable", found["unanswerable"], place).lower() in ("true", "yes", "1")
        given = [unpacked(value) for _, value in found.get("expected", ())]
        return "passage" in found and any(isinstance(each, Pairs) and each.get("text") == [] for each in given)

    def _single(self, field: str, found: list[tuple[str, Any]], place: str) -> str:
        values = [text for name, value in found for text in texts(value, f"{name} in {place}")]
        if len(values := [text for text in values if text]) > 1:
            raise refusal(f"{place} has more than one {field}", "Give each case one.")
        return "".join(values)

    def _list(self, field: str, name: str, value: Any, place: str, own: bool, is_sql: bool) -> list[str]:
        if field == "expected" and isinstance(value, bool) and not own:
            return ["true", "yes"] if value else ["false", "no"]
        is_one = plain(name).startswith("best") or (is_sql and field in ("expected", "wrong"))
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
                    extras[field] = "\n\n".join(text for value in values for text in paragraphs(value, where))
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
