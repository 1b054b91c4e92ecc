"""Tie each number in a passage to the platform, query and measure that it is said of."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, get_args

from .labels import Label, label_of
from .names import Axis, Mention, Names
from .passages import Passage
from .quantities import LEADS_TO, LINKED, LISTED, Quantity, quantities
from .sides import Side

AXES: tuple[Axis, ...] = get_args(Axis)
SIDE_AXES = AXES[:-1]
Bound = dict[Axis, frozenset[Any]]

CLAUSE_END = re.compile(
    r"(?i),(?!\d)|[;—]|\((?=[^)]* \d)|\b(?:and|but|while|whereas|so|then|after|vs|versus|against|compared)\b"
)
TRAILS = re.compile(r"(?i)[\w '-]{0,40}?\b(?:on|for|with|in|under|using|at|by|from) (?:the |an? |run |query )?`?")
IS_ADVERB = re.compile(r"(?i)before|after|with|without|prior|now|previously|originally")
OWNS_IT = re.compile(r"`?(?:'s| ?\(|,? (?:which|whose|where)\b)")
OVERALL = re.compile(r"(?i)\b(?:overall|across|suite|whole|entire|geo\w*[ -]?mean|in total|all (?:\w+ )?queries)\b")
DOUBTED = re.compile(
    r"(?i)\b(?:not|no|never|neither|whether|if|which (?:\w+ )?is|would|could|should|may|might|hop\w+|expect\w*|"
    r"seem\w*|look\w*|one of)\b|n't|\?"
)
BARE = re.compile(r"(?i)\b(?:(faster|quicker)|slower)\b")
LINKING = re.compile(r"(?i)\b(?:is|was|runs|ran|got|became|(?:made|makes) \S+) (?:much |far |\w+ly )?$")
NEW_CLAUSE = re.compile(r"(?i)[;—]|, (?:and|but|while|whereas|so|(?:al)?though|except)\b")
EXECUTION = re.compile(r"(?i) (?:\w+ )??(?:run|exec|iter|time|pass|rep|sample|way|operator|step|part|stage)| ?[:\d]")
SOME = re.compile(
    r"(?i)\b(?:some|most|few|several|many|other|rest|remaining|only|except|(?:\d+|two|three) of (?:the )?\d+)\b"
)


@dataclass(frozen=True)
class Claim:
    quantity: Quantity
    passage: Passage
    wording: tuple[object, ...]  # its passage without the numbers, and which of them it is
    sides: frozenset[Side] | None  # None if nothing says whose it is
    names_side: bool  # in its own sentence or row
    against: frozenset[Side] | None
    context: frozenset[Side] | None  # by its headings alone
    queries: frozenset[str]
    names_query: bool  # in its own sentence or row
    against_queries: frozenset[str]
    words: tuple[Label, ...]  # of its clause, its sentence so far, and its context
    clause: str
    ranks_queries: bool

    @property
    def said(self) -> str:
        return self.passage.text[self.quantity.start : self.quantity.end]


def claims(all_passages: Iterable[Passage], names: Names) -> Iterator[Claim]:
    last_queries: frozenset[str] = frozenset()
    for passage in all_passages:
        sentence = Sentence(passage, names)
        yield from (sentence.claim(at, last_queries) for at in range(len(sentence.numbers)))
        last_queries = _union([each for each in sentence.mentions if not each.is_against], "query") or last_queries


class Sentence:
    def __init__(self, passage: Passage, names: Names) -> None:
        self.passage, self.names, self.text = passage, names, passage.text
        self.mentions = names.mentions(self.text)
        self.numbers = quantities(passage, [(each.start, each.end) for each in self.mentions])
        self.numbers = sorted([*self.numbers, *self._bare_comparisons()], key=lambda each: each.start)
        ends = [0, *(end for each in self.numbers for end in (each.start, each.end)), len(self.text)]
        self.gaps = [self.text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
        self.breaks = [each.span() for each in CLAUSE_END.finditer(self.text, passage.start)]
        self.breaks += [(each.start, each.end) for each in self.numbers if each.unit and not each.is_chosen]
        self.bound: dict[Quantity, Bound] = {each: {} for each in self.numbers}
        self.trailing: set[Mention] = set()
        for each, later in zip_longest(self.numbers, self.numbers[1:]):
            self._bind_trailing(each, later.start if later else len(self.text))
        for group in self._lists():
            self._bind_list(group)

    def _bare_comparisons(self) -> Iterator[Quantity]:
        """Without a number, "A is faster than B" and a column of winners still say who is ahead."""
        text, passage = self.text, self.passage
        if found := re.fullmatch(r"(?i)(winner|fastest|faster|best)|slowest|slower", passage.column):
            if not self.numbers and any(each.start >= passage.start for each in self.mentions):
                yield Quantity(len(text), len(text), "rank", 1, way="better" if found[1] else "worse")
        elif not (DOUBTED.search(text) or SOME.search(text)):
            for found in BARE.finditer(text, passage.start):
                is_told = any(
                    each.way not in (None, "of") and -15 < each.end - found.start() < 50 for each in self.numbers
                )
                is_compared = any(each.is_against and 0 < each.start - found.end() < 15 for each in self.mentions)
                changes = _union(self._between(0, found.start()), "change")
                if not is_told and (is_compared or (changes and LINKING.search(text, 0, found.start()))):
                    yield Quantity(*found.span(), "ratio", 1, unit="x", way="better" if found[1] else "worse", bound=1)

    def _bind_trailing(self, number: Quantity, limit: int) -> None:
        """As in "12 ms on DuckDB for Q1", "12 ms (DuckDB)" and "12 ms before"."""
        at = number.end
        for each in (each for each in self.mentions if number.end <= each.start < limit):
            gap = self.text[at : each.start]
            if each.is_against and number.way:
                at = each.end
                continue
            is_aside = re.fullmatch(r"`? \((run )?`?", gap) and re.match(r"`?[),]", self.text[each.end :])
            is_adverb = (
                not gap.strip("` ")
                and IS_ADVERB.match(self.text, each.start)
                and not self.text.startswith(":", each.end)
            )
            is_linked = TRAILS.fullmatch(gap.lstrip("`")) and not (CLAUSE_END.search(gap) or " than " in gap)
            if each.axis in self.bound[number] or not (is_aside or is_adverb or is_linked):
                return
            self.bound[number][each.axis], at = each.members, each.end
            self.trailing.add(each)

    def _lists(self) -> Iterator[list[Quantity]]:
        group: list[Quantity] = []
        for each, gap in zip(self.numbers, self.gaps, strict=False):
            if not (group and LINKED.fullmatch(gap) and each.kind == group[0].kind and not each.is_end):
                yield from [group] * (len(group) > 1)
                group = []
            group.append(each)
        yield from [group] * (len(group) > 1)

    def _bind_list(self, group: list[Quantity]) -> None:
        """As in "Q1 and Q6 took 12 and 5 ms", "A beat B (12 ms against 30 ms)" and "from 30 ms to 12 ms"."""
        first, last = group[0], group[-1]
        link = self.text[first.end : group[1].start]
        like = [each.start for each in self.numbers if each.kind == first.kind and each.start < first.start]
        options = []
        for axis in (axis for axis in AXES if not any(axis in self.bound[each] for each in group)):
            before = {each.members: each for each in self.mentions if each.axis == axis and each.end <= first.start}
            if len(own := list(before.values())[-len(group) :]) == len(group):
                is_spent = bool(like and like[-1] > own[-1].start) or own[-1] in self.trailing
                is_fresh = (not like or like[-1] < own[0].start) and self.trailing.isdisjoint(own)
                is_apt = (axis == "query") == bool(LISTED.fullmatch(link))
                options += [((is_fresh, is_apt), axis, own)] if is_fresh or is_spent else []
        is_turned = "from" in link or "was" in link
        _, axis, own = max(options, key=lambda option: option[0], default=(None, None, []))
        if axis and not (is_turned or (LEADS_TO.fullmatch(link) and axis == "change")):
            for each, mention in zip(group, own, strict=True):
                self.bound[each][axis] = mention.members
        elif len(group) == 2 and not LISTED.fullmatch(link) and not first.way:
            ours, other = (last, first) if LEADS_TO.fullmatch(link) else (first, last)
            self._bind_contrast(ours, other, is_change=is_turned or ours is last or "instead" in link)
            return
        for each in group:
            self.bound[each] = self.bound[last] | self.bound[each]

    def _bind_contrast(self, ours: Quantity, other: Quantity, *, is_change: bool) -> None:
        if "query" in self.bound[other] or "query" in self.bound[ours]:
            self.bound[ours].setdefault("query", self.bound[other].get("query", frozenset()))
            self.bound[other].setdefault("query", self.bound[ours]["query"])
        everyone = frozenset(self.names.sides)
        sides = self._sides(self._bound_of(ours), [*self.earlier, *self.around]) or everyone
        if is_change and sides & (candidates := self.names.with_role("candidate")):
            self.bound[ours]["change"] = candidates & sides
            self.bound[other].setdefault("change", self.names.with_role("baseline"))
        elif (rest := everyone - sides) and len({side.run for side in sides}) == len(sides):
            self.bound[other] = dict.fromkeys(("platform", "change"), rest) | self.bound[other]

    def _bound_of(self, number: Quantity) -> Bound:
        bound = dict(self.bound[number])
        own = [members for axis, members in bound.items() if axis != "query"]
        for axis in AXES:
            members = None if axis in bound else self._nearest(number, axis)
            if members is not None and not (members and axis != "query" and any(map(members.isdisjoint, own))):
                bound[axis] = members
        return bound

    def _nearest(self, number: Quantity, axis: Axis) -> frozenset[Any] | None:
        """The last name before it that no other number has taken. Failing that, the next in its clause."""
        own = [each for each in self.mentions if each.axis == axis and not (each.is_against and number.way)]
        named = [each for each in own if each.end <= number.start]
        free = [each for each in named if each not in self.trailing or axis == "query"]
        before = free or (named if axis != "change" else [])
        if not before:
            later = next((each for each in own if each.start >= number.end and not each.is_against), None)
            is_near = later and axis != "change" and not NEW_CLAUSE.search(self.text, number.end, later.start)
            return later.members if later and is_near else None
        last = before[-1]
        gap = self.text[last.end : number.start]
        taken = [each.end for each in self.numbers if last.end <= each.start < number.start and each.unit]
        if axis == "change" and taken and _union(self._between(taken[0], number.start), "platform") is not None:
            return None
        sums_up = number.way and number.kind != "rank" and taken and re.search(r"[,(:—][^,]{0,25}$", gap)
        if (sums_up and axis != "query") or (number.is_end and not number.way):
            return _union(named, axis)
        if last.is_against and not OWNS_IT.match(gap):
            subjects = [each for each in before if not each.is_against][-1:]
            return _union([*subjects, last], axis) if subjects or not gap.strip() else None
        return last.members

    def _between(self, start: int, end: int) -> list[Mention]:
        return [each for each in self.mentions if start <= each.start and each.end <= end]

    def _sides(self, bound: Bound, contexts: Iterable[Sequence[Mention]] = ()) -> frozenset[Side] | None:
        """Each name narrows those before it. A platform that no cited run has leaves none."""
        sides = bound.get("platform")
        narrowing = [bound.get(axis) for axis in SIDE_AXES]
        for found in contexts:
            platforms = _union(found, "platform")
            if sides is None and not any(narrowing):
                sides = platforms
            elif platforms and sides and {side.platform for side in sides} - {side.platform for side in platforms}:
                platforms = None  # it may pick one version of the platform, but not one of two platforms
            narrowing += [platforms, *(_union(found, axis) for axis in SIDE_AXES if axis != "platform")]
        for members in filter(None, narrowing):
            sides = members if sides is None else sides & members or sides
        if sides and "platform" in bound and "change" not in bound:
            return frozenset(side for side in sides if side.is_plain) or sides
        return sides

    @cached_property
    def around(self) -> list[list[Mention]]:
        return list(map(self._context, self.passage.around))

    @cached_property
    def earlier(self) -> list[list[Mention]]:
        return [[each for each in self._context(text) if not each.is_against] for text in self.passage.earlier]

    def _context(self, text: str) -> list[Mention]:
        """Under the heading "The rewrite" come both sides' times. Under "After" come only one's."""
        is_caption = len(text.split()) == 1 or (len(text.split()) <= 4 and IS_ADVERB.match(text))
        return [each for each in self.names.mentions(text) if each.axis != "change" or is_caption]

    def claim(self, at: int, last_queries: frozenset[str]) -> Claim:
        number, passage = self.numbers[at], self.passage
        owner = next((each for each in self.numbers[at::-1] if each.way and not each.is_end), number)
        owner = owner if number.is_end and number.way == "either" else number  # the ratio that has this interval
        bound, others, (start, end) = self._bound_of(owner), self._against(owner), self._clause(number)
        earlier, around = self.earlier, self.around
        if number.way and number.kind != "rank":
            earlier = [[each for found in earlier for each in found]]
        headed, recent = (
            next(filter(None, (_union(found, "query") for found in each)), None) for each in (around, earlier)
        )
        queries = bound.get("query") or (headed if not recent else None)
        if OVERALL.search(self.text, *self._clause(owner)) and not _union(self._between(start, end), "query"):
            queries, recent, last_queries = None, None, frozenset()
        if number.kind == "rank":
            doubted = DOUBTED.search(self.text, start, end + 1) or SOME.search(self.text, number.end, end)
            number.is_chosen |= bool(doubted or EXECUTION.match(self.text, number.end))
        rivals = [each for each in (*self.mentions, *self.names.mentions(passage.table)) if each.axis == "platform"]
        field = _union(rivals, "platform") if len({each.members for each in rivals}) > 1 and number.way else None
        sides, against = self._sides(bound, [*earlier, *around]), self._sides(others)
        bare = self._without_names(number.kind == "rank" or "query" in bound)
        nearby = (bare[start:end], bare[: number.start], " ".join(passage.around[:1]))
        return Claim(
            number,
            passage,
            wording=(passage.table, "#".join(self.gaps), at, number.way),
            sides=field if sides is None else sides,
            names_side=bool(bound.keys() & {"platform", "change"}),
            against=field if against is None else against,
            context=self._sides({}, around),
            queries=queries or recent or last_queries,
            names_query=bool(queries),
            against_queries=others.get("query", frozenset()),
            words=tuple(map(label_of, nearby)),
            clause=self.text[start:end],
            ranks_queries=number.kind == "rank" and self._ranks_queries(number, end),
        )

    def _against(self, number: Quantity) -> Bound:
        """What it is compared with: what follows it after "than", or else any such name in the sentence."""
        others = (each for each in self.numbers if each.start > number.start and each.way not in (None, "either"))
        later = (each.start for each in others if not (each.is_end and number.is_end))
        following = self._between(number.end, next(later, len(self.text)))
        found = [each for each in following if each.is_against] or [each for each in self.mentions if each.is_against]
        return {axis: members for axis in AXES if number.way and (members := _union(found, axis)) is not None}

    def _ranks_queries(self, number: Quantity, end: int) -> bool:
        """Whether it is said of a query, as in "Q9 is the slowest on DuckDB", and not of a platform."""
        if re.match(r"(?i) (\w+ )?(quer|one\b)", self.text[number.end :]):
            return not re.match(r"(?i) (on|for|at|in) ", self.text[number.end :])
        bare = [each for each in self.mentions if each.axis in ("platform", "query") and each.start < end]
        bare = [each for each in bare if not re.search(r"(?i)\b(on|for|in|at|ran|runs) `?$", self.text[: each.start])]
        nearest = min(bare, key=lambda each: (each.start > number.start, abs(each.start - number.start)), default=None)
        return bool(nearest and nearest.axis == "query")

    def _clause(self, number: Quantity) -> tuple[int, int]:
        """It reaches to a break in the sentence, or else to the next figure."""
        start = max((end for _, end in self.breaks if end <= number.start), default=0)
        return start, min((start for start, _ in self.breaks if start >= number.end), default=len(self.text))

    def _without_names(self, without_ranks: bool) -> str:
        """What is left says what is measured, as "the slowest query" does, but not "Q9, the slowest query"."""
        letters, text = list(self.text), self.text
        ranks = [each for each in self.numbers if each.kind == "rank" and not EXECUTION.match(text, each.end)]
        for each in (*self.mentions, *(each for each in self.numbers if each.unit), *ranks * without_ranks):
            letters[each.start : each.end] = " " * (each.end - each.start)
        return "".join(letters)


def _union(mentions: Sequence[Mention], axis: Axis) -> frozenset[Any] | None:
    own = [each.members for each in mentions if each.axis == axis]
    return frozenset().union(*own) if own else None
