"""Find the literals in a statement's text. It uses patterns, since a log has too many statements to parse."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from hashlib import sha256

import sqlglot
from sqlglot.errors import SqlglotError

from ..parameters import Scalar, Value

# These read an outline: the text in lower case, without spaces, and with \0 for each literal.
ARGUMENTS = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*?"
FIXED = re.compile(  # where another literal makes another query: ordinals, units, formats, keys of JSON, sizes of types
    rf"(?:group|order)by((?:(?:\0(?:asc|desc)?|[\w.`\"]++(?:\({ARGUMENTS}\)\w*+)?),)*\0)"
    r"|(?:date_?trunc|date_?part|extract|date_?diff|date_bin|time_bucket|timezone)\((?:interval)?(\0)"
    r"|(?:to_char|to_date|to_timestamp|date_format|strftime|formatdatetime|tostartofinterval|todatetime64|round"
    rf"|json_?extract\w*)(?=\({ARGUMENTS},(?:interval)?(\0)\w*\))"
    r"|(?:decimal|numeric|char|varying|quantile|percentile_cont|percentile_disc)\((\0(?:,\0)?)\)"
    r"|(?:[-#]>>?|timezone|escape|separator)(\0)"
)
SIGN = re.compile(r"-\0(?:(?<=[=<>(\[,]-\0)|(?<=between-\0)|(?<=and-\0))")
ITEMS = r"-?\0(?:::\w+)?(?>(?:,-?\0(?:::\w+)?)*)"  # IN gives them the column's type, so their casts can go
LISTED = re.compile(rf"in\(({ITEMS}|\.\.\.)\)|(?:in|any\(|all\()((?:array)?\[{ITEMS}\](?:::\w+\[\])?)")
ARRAY = re.compile(r"(?:=any|(?:<>|!=)all)\(\Z")

PLAIN, ESCAPING = r"(?>(?:[^']++|'')*)'", r"(?>(?:[^'\\]++|\\.|'')*)'"  # a text after its opening quote
TEXT, BLOCK_COMMENT = rf"'(?:(?<=\b[eE]'){ESCAPING}|{PLAIN})", r"/\*.*?(?:\*/|\Z)"
DOLLAR_QUOTED = r"\$(?<![\w$]\$)(?:\$.*?\$\$|[^\W\d]\w*\$.*?\$[^\W\d]\w*\$)"
QUOTED_OR_BOUND = re.compile(rf'{TEXT}|"[^"]*"|--[^\n]*|{BLOCK_COMMENT}|\$(?<!\w\$)\d+|{DOLLAR_QUOTED}', re.DOTALL)
MOST_REMEMBERED = 100_000
_shapes: dict[int, tuple[str, list[int]]] = {}  # by a text's hash, since texts may be long


@dataclass(frozen=True)
class Slot:
    """A literal, a list of literals after IN, or the placeholder that a server has put for either."""

    start: int
    end: int
    value: Value | None  # None for a placeholder
    items: int  # 0 unless it is a list
    before: str  # the end of the outline up to here
    is_fixed: bool


@dataclass(frozen=True)
class Template:
    sql: str
    slots: tuple[Slot, ...]

    def with_texts(self, texts: Mapping[int, str]) -> str:
        """The statement as written, but for these slots."""
        sql = self.sql
        for number in sorted(texts, reverse=True):
            slot = self.slots[number]
            space = " " * bool(re.match(r"[\w\])'\":]", sql[slot.start - 1]))
            sql = f"{sql[: slot.start]}{space}{texts[number]}{sql[slot.end :]}"
        return sql

    def text_of(self, number: int) -> str:
        return self.sql[self.slots[number].start : self.slots[number].end]

    @property
    def frame(self) -> str:
        """Statements with one frame differ only in their slots' values."""
        return _squeezed(self.with_texts(dict.fromkeys(range(len(self.slots)), "\0")))


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    """Each match has some plain text, and then a literal or a comment."""
    escaping = f"'{ESCAPING}"
    own = {"mysql": [escaping, escaping.replace("'", '"'), r"\?"], "clickhouse": [escaping]}
    texts = own.get(dialect, [TEXT, r"\$\d+", DOLLAR_QUOTED])
    literal = "|".join([*texts, r"(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?!\w)"])
    comment = BLOCK_COMMENT + (r"|(?:--(?=\s)|#)[^\n]*" if dialect == "mysql" else r"|--[^\n]*")
    name = r"`[^`]*+`" + ("" if dialect == "mysql" else r'|"[^"]*+"')
    other = rf"(?>(?:[^'\"`0-9$?/#.-]++|(?<=[\w$])[0-9$]++|{name}|(?!{literal}|{comment}).)*)"
    return re.compile(rf"({other})(?:({literal})|{comment}|\Z)", re.DOTALL)


def without_comments(sql: str, dialect: str) -> str:
    kept = (plain + (literal or " ") for plain, literal in _pattern(dialect).findall(sql))
    return re.sub(r"\s*;\Z", "", "".join(kept).strip())


def with_bound(sql: str, literals: Mapping[str, str]) -> str:
    """PostgreSQL's statement with literals in place of $1, $2 and so on."""
    return QUOTED_OR_BOUND.sub(lambda found: literals.get(found[0], found[0]), sql)


def shape_of(sql: str, dialect: str) -> str:
    """A key that ignores the literals, the length of lists, comments, spaces and case."""
    parts = _pattern(dialect).findall(sql)
    text = "".join([f"{plain}\0" if literal else plain for plain, literal in parts])
    if len(_shapes) > MOST_REMEMBERED:
        _shapes.clear()
    shape, fixed = _shapes.get(hash(text)) or _shapes.setdefault(hash(text), _shape(text))
    if not fixed:
        return shape
    literals = [literal for _, literal in parts if literal]
    return "\0".join([shape, *[literals[at] for at in fixed if at < len(literals) and literals[at][0] != "$"]])


def _shape(text: str) -> tuple[str, list[int]]:
    outline = _squeezed(text).rstrip(";")
    fixed = [outline.count("\0", 0, at) for at in sorted(_fixed(outline))]
    return sha256(ascii(SIGN.sub("\0", LISTED.sub("in(\0)", outline))).encode()).hexdigest()[:24], fixed


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def _fixed(outline: str) -> set[int]:
    spans = (found.span(found.lastindex or 0) for found in FIXED.finditer(outline))
    return {at for span in spans for at in range(*span) if outline[at] == "\0"}


def template_of(sql: str, dialect: str) -> Template:
    """A literal that a parameter could not give exactly, such as x'ff' or a number of 30 digits, is no slot."""
    spans, outline = [], ""  # where each character of the outline is in the text
    for found in _pattern(dialect).finditer(sql):
        for at, character in enumerate(found[1], found.start()):
            spans += [(at, at + 1)] * len(kept := _squeezed(character))
            outline += kept
        if found[2]:
            spans.append(found.span(2))
            outline += "\0"
    fixed, signs = _fixed(outline), {found.start() for found in SIGN.finditer(outline)}
    lists = dict(found.span(found.lastindex or 0) for found in LISTED.finditer(outline))

    def place_of(at: int) -> tuple[int, int]:
        start, end = spans[at - (at - 1 in signs)][0], spans[at][1]
        return start - len(re.findall(r"\w*\Z", sql[max(0, start - 20) : start])[0]) * (sql[start] == "'"), end

    def slots() -> Iterator[Slot]:
        done = 0
        for at in sorted({*lists, *(at for at, character in enumerate(outline) if character == "\0")}):
            if at < done:
                continue
            done, before = lists.get(at, at + 1), outline[max(0, at - 100) : at]
            places = [place_of(each) for each in range(at, done) if outline[each] == "\0"]
            with suppress(ValueError, SqlglotError, csv.Error):
                values = [_value(sql[start:end], dialect) for start, end in places]
                if at in lists:
                    items = None if None in values or not values else tuple(v for v in values if v is not None)
                    if len({isinstance(each, str) for each in items or ()}) < 2:
                        yield Slot(spans[at][0], spans[done - 1][1], items, len(values) or 3, before, False)
                elif ARRAY.search(before) and outline[done : done + 1] == ")":
                    items = None if values[0] is None else _array_items(str(values[0]))
                    yield Slot(*places[0], items, len(items or ()) or 3, before, False)
                else:
                    yield Slot(*places[0], values[0], 0, before, at in fixed)

    return Template(sql, tuple(slots()))


def _value(text: str, dialect: str) -> Scalar | None:
    if re.fullmatch(r"-?\s*(\?|\$\d+)", text):
        return None
    if not re.match(r"[eE]?'|\"|\$", text):
        return number_in("".join(text.split()))
    value = sqlglot.tokenize(text, dialect)[0].text
    if len(value) > 10_000 or "\0" in value or (dialect != "mysql" and re.search(r"\A[eE]'.*\\[xuU0-7]", text)):
        raise ValueError(text)
    return value


def number_in(text: str) -> int | float:
    """Raises ValueError unless workload.toml can hold it exactly."""
    number = int(text) if text.lstrip("-").isdigit() else float(text)
    if not abs(number) < 2**63 or Decimal(str(number)) != Decimal(text):
        raise ValueError(text)
    return number


def decimal_type(written: str, values: Sequence[Value], dialect: str) -> str | None:
    """The type that a parameter needs in place of a literal such as 1.1, where its 1.1e0 would be a float instead."""
    kinds = set(map(type, values))
    if dialect in ("postgres", "clickhouse", "sqlite") or re.search(r"[^-\s\d.]", written) or kinds - {int} != {float}:
        return None
    parts = [f"{abs(Decimal(str(value))):f}".partition(".") for value in values]
    whole, scale = (max(len(each[at]) for each in parts) for at in (0, 2))
    return f"decimal({whole + scale}, {scale})" if whole + scale <= 15 else None  # longer ones are a float column's


def _array_items(text: str) -> tuple[str, ...]:
    """Of PostgreSQL's '{a,"b c"}'."""
    if not re.fullmatch(r"\{[^{}]+\}", text) or re.search(r"[{,]\s*null\s*[,}]", text, re.IGNORECASE):
        raise ValueError(text)
    return tuple(next(csv.reader([text[1:-1]], escapechar="\\", skipinitialspace=True)))
