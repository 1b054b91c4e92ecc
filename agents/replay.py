"""Read replies that were recorded earlier, and any labels on them, so that they are graded with no agent."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

from ..contracts.counting import counted, grouped
from ..contracts.errors import ClientError, invalid
from .cases.fields import columns_of
from .cases.formats import Pairs, entries
from .cases.options import CaseOptions
from .records import TRUNCATED, AgentFailed, Attempt, Case, Grade
from .targets.connect import as_reply
from .targets.spec import Scrubber
from .words import folded

REPLY_COLUMNS = ("reply", "replies", "response", "output", "prediction", "completion", "model_answer", "answer")
SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".parquet")
LABELS: dict[str, bool] = dict.fromkeys(("true", "1", "1.0", "yes", "correct", "right", "pass", "passed"), True)
LABELS |= dict.fromkeys(("false", "0", "0.0", "no", "incorrect", "wrong", "fail", "failed"), False)


@dataclass(frozen=True)
class Replay:
    replies: str  # a file, or else a column of the file of cases
    labels: str | None = None  # a column beside the replies

    @cached_property
    def is_file(self) -> bool:
        return (path := Path(self.replies).expanduser()).is_file() or path.suffix.lower() in SUFFIXES

    @property
    def name(self) -> str:
        return Path(self.replies).name if self.is_file else f"the column {self.replies}"

    def reading(self, options: CaseOptions) -> CaseOptions:
        """Keeps our columns from being read as another field of a case."""
        ours = [("replies", self.replies), ("labels", self.labels or "")] * (not self.is_file)
        return options.model_copy(update={"fields": (*options.fields, *ours)})

    def attempts(self, file: Path, cases: list[Case], options: CaseOptions, warnings: list[str]) -> list[Attempt]:
        """Every case gets as many replies as most cases have. One that has fewer gets none."""
        try:
            found = self._by_case(Path(self.replies).expanduser() if self.is_file else file, cases, options, warnings)
        except ClientError as error:
            raise invalid("replies", f"{self.name}: {error.message.rstrip('.')}.", error.action) from None
        repeats = min(100, Counter(map(len, found.values())).most_common(1)[0][0])
        kept = [attempt for each in found.values() if len(each) >= repeats for attempt in each[:repeats]]
        if unused := sum(map(len, found.values())) - len(kept):
            warnings.append(f"Each case takes {counted(repeats, 'reply', 'replies')}, which leaves {unused:,} unused.")
        return kept

    def _by_case(
        self, path: Path, cases: list[Case], options: CaseOptions, warnings: list[str]
    ) -> dict[str, list[Attempt]]:
        rows, finder = self._rows(path, options), Finder(cases, options, by_place=not self.is_file)
        found, strays, scrub = defaultdict[str, list[Attempt]](list), [], Scrubber()
        for position, (place, row) in enumerate(rows):
            if not (case := finder.case_of(place, row, position if len(rows) == len(cases) else None)):
                strays.append(place)
                continue
            for given, label in self._replies(place, row):
                try:
                    reply = as_reply({"answer": given, "finish_reason": row.get("finish_reason")}, scrub)
                except AgentFailed as problem:
                    raise invalid("replies", f"in {place}: {problem}", "Correct it.") from None
                grade, repeat = TRUNCATED if reply.is_truncated else Grade(outcome="unscored"), len(found[case.id]) + 1
                found[case.id].append(
                    Attempt(case=case.id, repeat=repeat, seconds=0, reply=reply, grade=grade, label=label)
                )
        if not found:
            action = "Give each reply its case's question or id, or give one reply for each case, in their order."
            raise invalid("replies", "no reply belongs to a case", action)
        if strays:
            warnings.append(f"Replies that belong to no case were ignored: {len(strays):,}, the first at {strays[0]}.")
        return found

    def _rows(self, path: Path, options: CaseOptions) -> list[tuple[str, Pairs]]:
        if self.is_file:  # the reader of cases finds a header, and the columns of Parquet, by these
            named = (*REPLY_COLUMNS, "finish_reason", self.labels or "")
            fields = (*options.fields, *(("history", name) for name in named))
            options = CaseOptions(fields=fields, rubric="No expected answer is needed.")
        rows = list(entries(path, self.reading(options), []))
        if broken := [row for _, row in rows if isinstance(row, ClientError) and self.is_file]:
            raise broken[0]
        rows = [(place, row) for place, row in rows if not isinstance(row, ClientError)]  # left out as cases
        if self.is_file and len(rows) == 1 and isinstance(only := rows[0][1], Pairs) and not _column(only):
            return [(repr(key[:40]), Pairs([("question", key), ("id", key), ("reply", each)])) for key, each in only]
        return [(place, _as_row(row)) for place, row in rows]

    def _replies(self, place: str, row: Pairs) -> Iterator[tuple[str, bool | None]]:
        names = [name.lower() for name, _ in row]
        column = _column(row) if self.is_file else self.replies.lower()
        for needed in (column or "reply", *filter(None, [self.labels])):
            if needed.lower() not in names:
                message = f"{place} has no field {needed[:40]!r}. The fields found are: {', '.join(names[:30])[:300]}"
                raise invalid("replies", message, "Keep the replies in a column `reply`, with any labels beside them.")
        replies, labels = (_as_list(row.get((name or "").lower()) if name else None) for name in (column, self.labels))
        if self.labels and len(labels) != len(replies):
            raise invalid("labels", f"{place} does not have one label for each reply", "Correct it.")
        for reply, label in zip(replies, cycle(labels)):
            text = "" if label is None else str(label).strip().lower()
            if text and text not in LABELS:
                raise invalid(
                    "labels", f"{place} has the label {text[:40]!r}", "Give true or false, or leave it blank."
                )
            yield _as_text(reply), LABELS.get(text)


class Finder:
    """Finds the case of a recorded reply. Cases that share a question take its replies in turn."""

    def __init__(self, cases: list[Case], options: CaseOptions, *, by_place: bool) -> None:
        self.cases, self.fields = cases, options.fields
        self.ids = {case.id: case for case in cases}
        self.places = grouped((case.place, case) for case in cases if by_place)
        asking = grouped((text, case) for case in cases for text in {folded(case.question), folded(case.prompt)})
        self.questions = {text: (len(each), cycle(each)) for text, each in asking.items()}

    def case_of(self, place: str, row: Pairs, position: int | None) -> Case | None:
        if len(there := self.places.get(place, ())) == 1:
            return there[0]
        columns = columns_of(tuple(name for name, _ in row), self.fields)
        question, name = (
            str(row[columns[field][0]][1]).strip() if field in columns else "" for field in ("question", "id")
        )
        sharing, turns = self.questions.get(folded(question), (0, None))
        if sharing != 1 and name in self.ids:
            return self.ids[name]
        if turns:
            return next(turns)
        return None if question or name or position is None else self.cases[position]


def _column(row: Pairs) -> str | None:
    names = {name.strip().lower() for name, _ in row}
    return next((name for name in REPLY_COLUMNS if name in names), None)


def _as_row(entry: Any) -> Pairs:
    return (
        Pairs((name.strip(), each) for name, each in entry) if isinstance(entry, Pairs) else Pairs([("reply", entry)])
    )


def _as_list(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def _as_text(reply: Any) -> str:
    if isinstance(reply, Pairs):
        return json.dumps(dict(reply), ensure_ascii=False)
    return "" if reply is None else str(reply)
