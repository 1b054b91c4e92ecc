"""The numbers and ranks in a sentence: their units, their precision, and which way a comparison points."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Literal

from .passages import Passage

Kind = Literal["time", "size", "share", "ratio", "rank", "plain", "version"]
Way = Literal["better", "worse", "less", "more", "either", "of"]

UNITS: dict[str, tuple[Kind, float]] = {
    r"ns|nanoseconds?": ("time", 1e-9),
    r"[µu]s|microseconds?": ("time", 1e-6),
    r"ms|msecs?|millis(?:econds?)?": ("time", 1e-3),
    r"s|secs?|seconds?": ("time", 1),
    r"mins?|minutes?|(?-i:m)": ("time", 60),
    r"h|hrs?|hours?": ("time", 3600),
    r"bytes|(?-i:B)": ("size", 1),
    **{rf"{p[0]}b|{p}bytes?": ("size", 1e3**n) for n, p in enumerate(("kilo", "mega", "giga", "tera"), 1)},
    **{f"{p}ib": ("size", 1024**n) for n, p in enumerate("kmgt", 1)},
    r"(?:%|percentage) points?|points?|pp|%|per ?cent": ("share", 0.01),
    r"x|times|fold": ("ratio", 1),
    r"k|thousand": ("plain", 1e3),
    r"(?-i:M)|million": ("plain", 1e6),
}
UNIT = f"(?:{'|'.join(UNITS)})"
COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
PLACES = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
WORDS = {word: n for n, word in enumerate(COUNTS, 1)} | {"twenty": 20, "thirty": 30, "fifty": 50, "hundred": 100}
PLACE = rf"(?:{'|'.join(PLACES)}|\d+(?:st|nd|rd|th))"
FRACTIONS = {"half": 2, "quarter": 4} | {word: n for n, word in enumerate(PLACES, 1) if n > 2}
TOKEN = re.compile(
    r"(?i)(?<![\w.])(?<!\d,)(?:(?P<stamp>\d{4}-\d\d-\d\d|\d+:\d\d(?::\d\d)?)|v?(?P<version>\d+(?:\.\d+){2,})"
    rf"|(?P<rank>(?:came|comes|finish(?:ed|es)|placed|rank(?:ed|s)?)(?: in)? (?:{PLACE}|last|#\d)|rank(?:ed|s)? \d"
    rf"|(?:{PLACE}|last) place|(?:{PLACE}[ -])?(?:fastest|quickest|slowest)|winner|wins|won(?!'t))(?!\w)"
    r"|(?P<multiple>twice|(?:doubl|tripl|halv)(?:e[ds]?|ing)|an order of magnitude)\b"
    rf"|(?:(?P<parts>an?|one|two|three)[ -]|(?=half))(?P<fraction>{'|'.join(FRACTIONS)})s?\b"
    rf"|(?P<number>(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,20}}|(?=\.\d))(?:\.\d{{1,20}}|,\d\d?(?= ?{UNIT}\b))?(?:e[+-]?\d\d?)?"
    rf"|(?:{'|'.join(WORDS)})(?=[ -]?{UNIT}\b))(?:[ -]?(?P<unit>{UNIT})(?![a-z]|/s\b)|(?!\w)))"
)
WAYS: dict[Way, str] = {
    "better": r"faster|quicker|fast|speed[ -]?ups?|spe(?:d|eds?)|improv\w+|better|gains?|beats?|outperform\w*|ahead",
    "worse": r"slower|slow(?:ed|s|[ -]?downs?)?|worse|regress\w+|behind|penalty|trail\w+",
    "less": r"less|lower|smaller|shorter|fewer|cheaper|reduc\w+|cut\w*|drop\w*|fell|falls?|sav\w+|decreas\w+|down|"
    r"shr[aiu]nks?|shaved?",
    "more": r"more|long(?:er)?|higher|larger?|big(?:ger)?|much|many|increas\w+|grew|grows?|rose|rises?|up|add(?:s|ed)|"
    r"extra|overhead",
    "either": r"gap|differen\w+|apart|delta|change|Δ|ratio|relative|vs|factor",
}
WAY = re.compile(rf"(?i)\b(?:{'|'.join(f'(?P<{way}>{words})' for way, words in WAYS.items())})\b")
ROUGHLY = r"(?:about|around|roughly|approx\w*\.?|nearly|almost|some|close to|~|≈) ?"
AT_MOST = r"(?:\b(?:under|below|less than|at most|within|no more than)|[<≤]) ?"
AT_LEAST = r"(?:\b(?:over|above|(?<!no )more than|at least|exceed\w*)|(?<!-)[>≥]) ?"
SOFTENER = rf"(?:just |well |an? |only )*(?:{ROUGHLY}|{AT_MOST}|{AT_LEAST})?(?:an? )?[+-]?"
# Numbers that someone chose, and nobody measured.
CHOSEN = r"limit|timeout|budget|tolerance|threshold|target|goal|sla|slo|deadline"
CHOSEN_BEFORE = re.compile(
    rf"(?i)(?:\b|_)(?:(?:{CHOSEN})(?: of| is| was| to)?[ :=|]*|(?:scale|factor|sf) ?[\d.]+ \(){SOFTENER}$"
)
CHOSEN_AFTER = re.compile(
    rf"(?i) (?:time |memory |latency )?(?:{CHOSEN}|ci|confidence|interval|data ?set|of data|tpc)\b"
)
NUMBERED = re.compile(r"(?i)\b(?:scale(?: factor)?|sf|seed|version|section|table|figure|step)(?: of)?[ :=|]*$")
LISTED = re.compile(r",? ?(?:and|or|/|,) ?", re.I)
CONTRASTED = rf",? \(?(?:vs\.?|versus|against|compared (?:to|with)|instead of|(?:down |up )?from|was) {SOFTENER}"
LEADS_TO = re.compile(rf" ?(?:(?:down |up )?to|→|-+>|=>|-) ?{SOFTENER}", re.I)
LINKED = re.compile(f"{LISTED.pattern}|{CONTRASTED}|{LEADS_TO.pattern}", re.I)  # two numbers of one list


@dataclass(eq=False)
class Quantity:
    start: int
    end: int
    kind: Kind
    number: float | str  # as written
    step: float = 0  # the last digit's worth
    unit: str = ""
    scale: float = 1  # from that unit to seconds, bytes or a fraction
    way: Way | None = None  # if it compares two figures
    slack: float = 0  # how far from it the true figure may lie
    bound: int = 0  # -1 for "under", 1 for "over"
    is_end: bool = False  # of a range or an interval
    is_extreme: bool = False  # "up to 3x faster" may be of any query
    is_chosen: bool = False

    def take_unit(self, unit: str) -> None:
        self.unit = unit
        self.kind, self.scale = next(found for form, found in UNITS.items() if re.fullmatch(form, unit, re.I))


def quantities(passage: Passage, names: Sequence[tuple[int, int]]) -> list[Quantity]:
    """`names` are the spans of queries, platforms and runs, whose digits are no figures."""
    text, found = passage.text, []
    code = [each.span() for each in re.finditer("`[^`]*`", text)]
    for token in TOKEN.finditer(text, passage.start):
        if token["version"] or not any(start <= token.start() < end for start, end in names):
            each = _read(token, text)
            each.is_chosen |= any(start <= each.start < end for start, end in code)
            found.append(each)
    found = list(_with_minutes_joined(found, text))
    _share_units(found, passage, names)
    for each, later in reversed(list(zip_longest(found, found[1:]))):
        _find_way(each, later, passage)
    _find_ranges(found, text)
    return found


def _read(token: re.Match[str], text: str) -> Quantity:
    said, span, before, after = token[0].lower(), token.span(), text[: token.start()][-60:], text[token.end() :]
    if token["stamp"] or token["version"]:
        return Quantity(*span, "version", token["stamp"] or token["version"], is_chosen=bool(token["stamp"]))
    if token["rank"]:
        place = next((n for n, word in enumerate(PLACES, 1) if word in said), int(re.sub(r"\D", "", said) or 1))
        return Quantity(*span, "rank", place, 1, way="worse" if re.search("slowest|last", said) else "better")
    if token["multiple"]:
        number = {"tw": 2, "do": 2, "tr": 3, "ha": 0.5, "an": 10}[said[:2]]
        is_verb = re.search("(ed|es|ing|lve)$", said)
        each = Quantity(*span, "ratio", number, 0, "times", way="more" if is_verb else None)
        each.slack = number * (0.5 if number == 10 else 0.125)
    elif token["fraction"]:
        number = WORDS.get((token["parts"] or "").lower(), 1) / FRACTIONS[token["fraction"].lower()]
        each = Quantity(*span, "plain", number, slack=0.125 * min(number, 1 - number), is_chosen=True)
        if re.match(r" (as \w+|(of )?(the |its |\S+'s )(\w+ )?(time|memory|speed|size|latency|runtime))", after):
            each.kind, each.unit, each.is_chosen = "ratio", "times", False
        elif (
            re.match(" an? second| of the (cases|questions|answers|total)", after)
            or re.search(r"\b(by|in) (\w+ )?$", before)
            or WAY.match(after, 1)
        ):
            each.take_unit("s" if " second" in after[:10] else "%")
            each.scale, each.is_chosen = 1, False
    else:
        each = _number(token, roughly=bool(re.search(rf"(?i){ROUGHLY}$", before)))
        is_numbered = not each.unit and NUMBERED.search(before)
        each.is_chosen = bool(is_numbered or CHOSEN_BEFORE.search(before) or CHOSEN_AFTER.match(after))
    each.is_extreme = bool(re.search(rf"(?i)\b(up to|as (much|little) as) {SOFTENER}$", before))
    each.bound = bool(re.search(rf"(?i){AT_LEAST}$", before)) - bool(re.search(rf"(?i){AT_MOST}$", before))
    return each


def _number(token: re.Match[str], *, roughly: bool) -> Quantity:
    """The zeros of 1,200 may be rounding. Those of 30 are only if the text says "about"."""
    said = token["number"].lower()
    digits, _, power = re.sub(r",(?=\d\d?$)", ".", str(WORDS.get(said, said))).replace(",", "").partition("e")
    whole, _, decimals = digits.partition(".")
    number, step = float(f"{digits}e{power or 0}"), 10.0 ** (int(power or 0) - len(decimals))
    zeros = 0 if decimals else min(len(whole) - len(whole.rstrip("0")), max(0, len(whole) - 2 + roughly))
    slack = max(step / 2, min(step * 10**zeros / 2, 0.15 * number), 0.03 * number * roughly)
    each = Quantity(*token.span(), "plain", number, step, slack=slack)
    if token["unit"]:
        each.take_unit(token["unit"])
    return each


def _with_minutes_joined(found: Sequence[Quantity], text: str) -> Iterator[Quantity]:
    for each, later in zip_longest(found, found[1:]):
        both = later and each.kind == later.kind == "time" and each.scale >= 60 and later.scale < each.scale
        if later and both and text[each.end : later.start].strip() in ("", "and"):
            later.start, later.number = each.start, float(later.number) + float(each.number) * each.scale / later.scale
        else:
            yield each


def _share_units(found: Sequence[Quantity], passage: Passage, names: Sequence[tuple[int, int]]) -> None:
    """A bare number takes the unit of the next in its list, or else that of its column, its row or its table."""
    text = passage.text
    for each, later in reversed(list(pairwise(found))):
        gap = text[each.end : later.start]
        is_linked = gap == " ± " or LINKED.fullmatch(gap)
        is_last_comma = gap == ", " and not re.match(r"(,| and) ", text[later.end :])
        if each.kind == "plain" and later.unit and is_linked and not (is_last_comma or each.is_chosen or each.unit):
            each.take_unit(later.unit)
    last_unit = ""
    for each in found:
        before, after = text[: each.start][-60:], text[each.end :]
        if each.kind != "plain" or each.unit or each.is_chosen:
            last_unit = each.unit
            continue
        if named := re.search(rf"(?i)\b(ratio|speed-? ?up|slow-?down|factor)( of| is| was|:| =)? {SOFTENER}$", before):
            each.take_unit("x")
            each.way = "of" if named[1].lower() == "ratio" else None
        elif passage.table and not re.match(r" ?[a-z]{3}", after) and each.start - passage.start < 12:
            _take_unit_of_table(each, passage)
        elif last_unit and _is_shortened(each, text, names):
            each.take_unit(last_unit)
        last_unit = each.unit


def _is_shortened(each: Quantity, text: str, names: Sequence[tuple[int, int]]) -> bool:
    """As in "DuckDB took 12 ms, and SQLite 100", or "12 ms on Q1 and 5 on Q6"."""
    follows_name = any(text[end : each.start] in (" ", "'s ") for _, end in names)
    leads_to_name = any(text[each.end : start] in (" on ", " for ") for start, _ in names)
    ends_clause = re.match(r"[,.;)]|$| and ", text[each.end :])
    return bool(follows_name and ends_clause) or (leads_to_name and text.endswith((" and ", ", "), 0, each.start))


def _take_unit_of_table(each: Quantity, passage: Passage) -> None:
    is_spread = re.fullmatch(r"(?i)fastest|slowest|min|max|best|worst|std\w*", passage.column)
    for title in (passage.column, passage.row, passage.table if is_spread else ""):
        if unit := re.search(rf"(?i)(?<![\w/'-])(?<!a )(?<!per )(?!(?:min|times|[mhk])\b(?!\)))({UNIT})(?!\w)", title):
            return each.take_unit(unit[1])
        if named := re.search(r"(?i)\b(ratio|speed-? ?up|slow-?down|relative|factor)\b", title):
            each.way = "of" if named[1].lower() == "ratio" else None
            return each.take_unit("x")
    if re.fullmatch(r"(?i)rank(ing)?|place|position", passage.column):
        each.kind, each.way, each.slack = "rank", "better", 0
    return None


def _find_way(each: Quantity, later: Quantity | None, passage: Passage) -> None:
    if each.way or each.kind not in ("time", "size", "share", "ratio"):
        return
    before, after = passage.text[: each.start], passage.text[each.end :]
    word = _word_after(each, after) or _word_before(each, before) or _word_above(each, passage)
    each.way = next((way for way in WAYS if word and word[way]), None)
    if (
        later
        and later.kind == each.kind
        and re.fullmatch(r",? ?(and|or|to|-|,) ?", passage.text[each.end : later.start])
    ):
        each.way = each.way or later.way
    if each.way not in (None, "either"):
        return
    if each.kind != "ratio" and (sign := re.search(r"(?:^|[ (])([+-])$", before)):
        each.way = "more" if sign[1] == "+" else "less"
    elif re.match(r" (of |the |its |that of|\S+'s )" if each.kind == "ratio" else " of ", after):
        each.way = "of" if each.kind in ("ratio", "share") else None
    elif each.kind == "ratio" and not each.way:
        each.way, each.is_chosen = "either", each.is_chosen or each.unit == "times"  # as in "ran 3 times"


def _word_after(each: Quantity, after: str) -> re.Match[str] | None:
    filler = re.match(r" (?:as |the |(?:performance|time|latency|runtime|memory|overall|average) )?", after)
    word = filler and WAY.match(after, filler.end())
    return None if word and word[0].lower() in ("vs", "down", "up", "relative") else word


def _word_before(each: Quantity, before: str) -> re.Match[str] | None:
    """As in "fell by 40%", but not "fell to 40%"."""
    clause = re.sub(
        r"(?i)\b(up to|as (much|little) as|(more|less) than) ", "", re.split(r"[,;]| and | but ", before)[-1]
    )
    words = list(WAY.finditer(clause))
    if not words:
        return None
    is_next = re.fullmatch(rf"(?i)( of| is| was|:)? {SOFTENER}", clause[words[-1].end() :])
    is_level = words[-1][0].lower() in ("vs", "fast", "slow", "long", "large", "much", "up", "factor")
    is_change = re.search(rf"(?i)\bby {SOFTENER}$", clause) or (is_next and not is_level)
    pointed = next((word for word in reversed(words) if not word["either"]), words[-1])
    return pointed if each.kind == "ratio" or is_change else None


def _word_above(each: Quantity, passage: Passage) -> re.Match[str] | None:
    """A column of times may be headed "after the change", and one of differences "change"."""
    word = WAY.search(passage.column) if each.start - passage.start < 3 else None
    is_a_side = word and word["either"] and " " in passage.column and each.kind in ("time", "size")
    return None if is_a_side else word


def _find_ranges(found: Sequence[Quantity], text: str) -> None:
    """The interval that follows a ratio is one of ratios."""
    ratio = None
    for each, later in pairwise(found):
        gap, before = text[each.end : later.start], text[: each.start][-120:]
        announced = re.search(r"(?i)(\b(interval|ci|between|rang\w+|var(y|ies|ied))\b[^,;.]{0,30}|\[)$", before)
        announced = announced or (each.kind == "ratio" and each.way == later.way)
        is_bare = each.kind == "plain" or (ratio and each.kind == ratio.kind) or each.kind == "share"
        is_linked = gap in (" to ", "-", " - ") or (
            gap in (" and ", ", ") and re.search(r"(?i)(between|\[|ci\W*) ?$", before)
        )
        if each.kind == later.kind and is_linked and (announced or gap == "-" or (is_bare and before.endswith("("))):
            for end in (each, later):
                end.is_end = True
                if end.kind == "plain" and (ratio or re.search(r"(?i)\| [^|]*\b(interval|ci)\b[^|]* \| \W?$", before)):
                    end.take_unit("x")
                if end.kind == "ratio" or (ratio and end.kind == ratio.kind):
                    is_interval = re.search(r"(?i)([(\[|]|\b(interval|ci)\W*( of| is)?) ?$", before)
                    end.is_extreme, end.is_chosen = not is_interval and later.way not in (None, "either"), False
                    end.way = later.way if end.is_extreme else "either"
        elif each.way and each.kind in ("ratio", "share") and not each.is_end:
            ratio = each
