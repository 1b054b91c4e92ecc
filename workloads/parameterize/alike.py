"""Find other values for a query's literals that keep about as many rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from math import log
from random import Random
from typing import Any, NamedTuple

from ...contracts.counting import grouped
from ...sql.literals import Slot
from ...sql.literals.comparisons import MARKER, Comparison, comparisons, filtered_counts, in_query, in_table
from ...sql.parameters import Value, filled
from ...sql.resolution import Statement
from ...sql.statements import if_possible
from ...sql.translation import translate
from ..scratch import rows_in, within_patience
from .probe import MOST_DRAWS, MOST_TRIES, Draw, Probe, Unsuitable, fit_for

FACTOR = 2  # by which the rows that are kept may differ from the original's
FEW = 2  # rows, which are added to both counts after a join, so that 1 is like 4
PROPOSALS = 60
Values = tuple[Value, ...]  # one for each test of a comparison


def draws_alike(probe: Probe, repeats: Sequence[Sequence[Comparison]]) -> list[Draw]:
    """The original comes first. `repeats` are the comparisons that may change, each with its repeats."""
    slots, original = probe.template.slots, probe.statement({})
    if not repeats:
        raise Unsuitable("it compares no column with a literal")
    if (answer := probe.run(original)) is None:
        raise Unsuitable("DuckDB, which tries the values, cannot run it or takes too long")
    if not probe.selects_rows(original, answer):
        raise Unsuitable("it selects no rows as it is")
    counts = _counts(probe, original)

    def is_alike(draw: Draw) -> bool:
        statement = probe.statement(draw)
        pairs = zip(counts, _counts(probe, statement), strict=True)
        if not all(a is None or (b is not None and _distance(a + FEW, b + FEW) <= 1) for a, b in pairs):
            return False
        found = probe.run(statement)
        return bool(found and probe.selects_rows(statement, found) and _all_null(found) <= _all_null(answer))

    choices = [
        [{slot: value for each in own for slot, value in zip(each.slots, values, strict=True)} for values in found]
        for own in repeats
        if (found := _alike(probe, own))
    ]
    first = {slot: value for own in choices for slot in own[0] if (value := slots[slot].value) is not None}
    others = list(islice(filter(is_alike, islice(_combinations(choices), MOST_TRIES)), MOST_DRAWS - 1))
    if not others:
        raise Unsuitable("no other values keep about as many rows")
    return [first, *(first | draw for draw in others)]


def with_repeats(probe: Probe) -> list[list[Comparison]]:
    """A condition that is written twice, as in SELECT and in GROUP BY, must change in both places."""

    def key(each: Comparison) -> tuple[object, ...]:
        operand = MARKER.sub(lambda found: probe.template.text_of(int(found[1])), each.stored.sql())
        return operand, *((operator, probe.template.slots[slot].value) for operator, slot in each.tests)

    return list(grouped((key(each), each) for each in comparisons(probe.marked())).values())


def _combinations(choices: list[list[dict[int, Value]]]) -> Iterator[dict[int, Value]]:
    """By turns with all comparisons changed and with one, since in a join few values go together."""
    singles = [own[at] for at in range(PROPOSALS) for own in choices if at < len(own)]
    for number, single in enumerate(singles):
        if choices[1:] and number < min(MOST_DRAWS, max(map(len, choices))):
            yield {slot: value for own in choices for slot, value in own[number % len(own)].items()}
        yield single


def _counts(probe: Probe, statement: Statement) -> list[int | None]:
    answers = (probe.run(statement, query) for query in filtered_counts(statement))
    return [answer[0][0].as_py() if answer else None for answer in answers]


def _all_null(answer: Any) -> set[int]:
    return {at for at, column in enumerate(answer.columns) if column.null_count == len(column)}


def _distance(one: float, other: float) -> float:
    """Up to 1 if they are alike."""
    return abs(log(one / other)) / log(FACTOR) if one and other else float("inf")


def _alike(probe: Probe, repeats: Sequence[Comparison]) -> list[Values]:
    """The nearest first."""
    slots = [probe.template.slots[slot] for slot in repeats[0].slots]
    if repeats[0].operator == "interval":
        return _other_lengths(slots[0])
    with if_possible():
        statement = probe.marked(slot for each in repeats for slot in each.slots)
        histogram = Histogram(probe, comparisons(statement)[0], slots)
        histogram.count_rows(statement)
        return histogram.alike()
    return []


def _other_lengths(slot: Slot) -> list[Values]:
    """Of an interval: 6 and 8 days for 7 days."""
    if not (found := re.fullmatch(r"(\d{1,9})( ?[a-zA-Z]*)", str(slot.value))):
        return []
    length = int(found[1])
    steps = (sign * step * max(1, length // 50) for step in range(1, MOST_DRAWS) for sign in (1, -1))
    lengths = [length + step for step in steps if -length <= 2 * step <= 2 * length]
    return [(f"{each}{found[2]}" if isinstance(slot.value, str) else each,) for each in lengths]


class Kept(NamedTuple):
    own: int
    joined: int
    checksum: int


@dataclass(frozen=True)
class Histogram:
    """For each value `v` of an operand: the rows that have it in its `own` table, and in the `joined` tables."""

    probe: Probe
    comparison: Comparison
    slots: Sequence[Slot]

    def count_rows(self, statement: Statement) -> None:
        """Where one of the two cannot be counted, the other stands for it."""
        made = []
        for name, rows in (("all", in_table([self.comparison])), ("kept", in_query([self.comparison]))):
            with if_possible():
                if rows:
                    counts = f"select v0 v, count(*) n from ({translate(statement, rows, 'duckdb')}) group by 1"
                    self._run(f"create or replace temp table benchgate_{name} as {counts}")
                    made.append(f"benchgate_{name}")
        self._run(
            "create or replace temp table benchgate_values as select v, a.n own, coalesce(b.n, 0) joined, "
            "md5_number(v::text) % 1000000007 shuffled, sum(a.n) over (order by v) upto "
            f"from {made[0]} a left join {made[-1]} b using (v) where v is not null"
        )

    def alike(self) -> list[Values]:
        operator, written = self.comparison.operator, tuple(slot.value for slot in self.slots)
        propose = self._patterns if "like" in operator else self._bounds if operator[0] in "<>" else self._equals
        proposals = [each for each in dict.fromkeys(propose()) if each != written and None not in each]
        original, *others = self._kept([written, *proposals])
        near = {}  # by the rows that they match, since the same rows are the same work
        for kept, values in zip(others, proposals, strict=True):
            distance = max(_distance(original.own, kept.own), _distance(original.joined + FEW, kept.joined + FEW))
            if kept.joined and kept != original and distance <= 1:
                near.setdefault(kept, (round(distance * 4), values))
        return [values for _, values in sorted(near.values(), key=lambda pair: pair[0])]

    def _equals(self) -> Iterator[Any]:
        """In place of each item of a list, a value that is about as frequent. One without any stays."""
        slot = self.slots[0]
        items = slot.value if isinstance(slot.value, tuple) else (slot.value,)
        nearest = {item: self._as_frequent(item) for item in items[:PROPOSALS]}
        for number in range(PROPOSALS):
            chosen = []
            for place, item in enumerate(items):
                free = [each for each in nearest.get(item, ()) if each not in (*items, *chosen)]
                chosen.append(free[(number * len(items) + place) % len(free)] if free else item)
            yield (tuple(chosen),) if slot.items else tuple(chosen)

    def _as_frequent(self, item: Any) -> list[Any]:
        [(own, joined, _)] = self._kept([((item,) if self.slots[0].items else item,)])
        distance = f"greatest(abs(ln(own / {own or 1e-9})), abs(ln((joined + {FEW}) / {joined + FEW}))) / ln({FACTOR})"
        rows = f"from benchgate_values where {distance} <= 1 order by round({distance} * 4), shuffled, v"
        return [
            each
            for (found,) in self._run(f"select v {rows} limit {PROPOSALS * 2}")
            if (each := fit_for(self.slots[0], found)) is not None
        ]

    def _bounds(self) -> Iterator[Any]:
        """A range moves along the values, and keeps its share. A single bound moves a little."""
        [(kept, _, _)] = self._kept([tuple(slot.value for slot in self.slots)])
        [(total,)], random = self._run("select sum(own) from benchgate_values"), Random(0)
        ranks = []
        for _ in range(PROPOSALS):
            if self.slots[1:]:
                size = kept * random.uniform(0.8, 1.1)
                ranks += [start := random.uniform(0, max(0, float(total) - size)), start + size]
            else:
                size = kept * random.uniform(0.6, 1.4)
                ranks.append(size if self.comparison.operator[0] == "<" else float(total) - size)
        at_ranks = ", ".join(f"min(v) filter (upto >= {rank})" for rank in ranks)
        values = iter(self._run(f"select {at_ranks} from benchgate_values")[0])
        for _ in range(PROPOSALS):
            yield tuple(fit_for(slot, next(values)) for slot in self.slots)

    def _patterns(self) -> Iterator[Any]:
        """The pattern's longest text gives way to a piece of a value, from the same kind of place in it."""
        pattern = str(self.slots[0].value)
        longest = max(re.finditer(r"[^%_]+", pattern), key=lambda found: len(found[0]))
        head, tail, random = pattern[: longest.start()], pattern[longest.end() :], Random(0)
        often = "order by shuffled / joined, v"
        texts = [
            text for (text,) in self._run(f"select v::text from benchgate_values where joined > 0 {often} limit 200")
        ]
        for number, text in enumerate(islice(cycle(texts), 2 * PROPOSALS)):
            length = max(1, len(longest[0]) + (0, 0, -1, 1, -len(longest[0]) // 2)[number % 5])
            words = [found.start() for found in re.finditer(r"(?<!\S)\S|(?<=[^\w\s])\w", text)] or [0]
            start = 0 if not head else max(0, len(text) - length) if not tail else random.choice(words)
            if (piece := text[start : start + length]) and not re.search(r"[%_\\\0]", piece):
                yield (head + piece + tail,)

    def _kept(self, proposals: Sequence[tuple[Any, ...]]) -> list[Kept]:
        """The rows that each matches. NOT before it makes no difference."""
        sums = ", ".join(
            f"[sum(own * k{n}), sum(joined * k{n}), sum(shuffled::bigint * k{n})]" for n in range(len(proposals))
        )
        tests = ", ".join(f"({self._condition(each)})::int k{n}" for n, each in enumerate(proposals))
        [found] = self._run(f"select {sums} from (select *, {tests} from benchgate_values)")
        return [Kept(*(int(number or 0) for number in each)) for each in found]

    def _condition(self, values: tuple[Any, ...]) -> str:
        tests = []
        for (operator, _), slot, value in zip(self.comparison.tests, self.slots, values, strict=True):
            operator, operand = "in" if slot.items else operator, "v"
            if "like" in operator and self.probe.dialect in ("mysql", "sqlite"):
                operator = "ilike"
            elif self.probe.dialect == "mysql" and self.comparison.operand.is_type("varchar", "text", "char"):
                operand = "v collate nocase"
            tests.append(filled(f"{operand} {operator} :value", "duckdb", {"value": value}))
        return " and ".join(tests)

    def _run(self, sql: str) -> list[tuple[Any, ...]]:
        with within_patience(connection := self.probe.connection):
            return [] if (found := connection.sql(sql)) is None else rows_in(found.to_arrow_table())
