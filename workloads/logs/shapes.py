"""Make a query with parameters of the statements that a log has of one shape."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ...sql.determinism import why_uncheckable
from ...sql.literals import Slot, Template, number_in, without_comments
from ...sql.literals.comparisons import comparisons, implied_types
from ...sql.parameters import Value
from ...sql.resolution import Statement
from ..parameterize import Parameterized, parameterized
from ..parameterize.alike import draws_alike, with_repeats
from ..parameterize.from_columns import drawn_from_columns
from ..parameterize.probe import MOST_DRAWS, Draw, Probe, ProbeOf, Unsuitable
from .tally import CATALOG, Shape

ALIKE = "like those seen"
SECRET = r"passw|pwd|passphrase|secret|credential|crypt\w*\(|\b(?:md5|sha\d*|hmac|digest)\(|token(?![a-z_])|api_?key"
SECRET_TEXT = re.compile(rf"(?:{SECRET})\w*[\"']?\s*[=:]|://[^/:@\s]*:[^@\s]+@", re.IGNORECASE)
CAST_LIMIT = re.compile(r"(\b(?:limit|offset)\s+(?:'\d+'|\$?\d+))::\w+", re.IGNORECASE)  # as SQLAlchemy writes it
# For a placeholder that is compared with no column, by what comes before it. Draws take the values in turn.
GUESSES: dict[str, Sequence[Value]] = {
    r"limit|limit\0,|fetch(first|next)": [100],
    r"offset|nullif\(.*,|coalesce\((sum|count|avg)\(.*\),|sum\(casewhen.*then\0else": [0],
    r"(count|sum)\(|select|sum\(casewhen.*then": [1],
    r"date_trunc\(": ["day"],
    r"round\(.*,": [2],
    r"[-+]interval": [30, 14, 7, 21, 28, 10],
}


@dataclass(frozen=True)
class Made:
    shape: Shape
    query: Parameterized
    tables: Collection[str]
    values: str  # where they are from
    guessed: Sequence[str] = ()
    unknown: Sequence[str] = ()  # the placeholders that the user must fill
    selects_rows: bool = True


def query_of(shape: Shape, probe_of: ProbeOf, dialect: str) -> Made:
    """Raises Unsuitable, or the ClientError of the screening for queries."""
    probes = [probe_of(CAST_LIMIT.sub(r"\1", without_comments(sql, dialect)), dialect) for sql in shape.samples]
    templates = [each.template for each in probes]
    if any(map(_has_a_secret, templates)):
        raise Unsuitable("may hold a password")
    probe = min(probes, key=lambda each: sum(slot.value is None for slot in each.template.slots))
    template = probe.template
    stand_ins = {at: _guess(slot, dialect, 0) for at, slot in enumerate(template.slots) if slot.value is None}
    marked = probe.marked(others={at: value or 1 for at, value in stand_ins.items()})
    if not marked.tables:
        raise Unsuitable(CATALOG)
    names = {slot: name for each in comparisons(marked) for slot, name in each.names.items()}
    if stand_ins:
        return _drawn(shape, probe, marked, names)
    seen = list(_seen([each for each in templates if each.frame == template.frame]))
    implied = dict(implied_types(marked)) if dialect == "postgres" else {}
    values, original = "seen", _checkable(probe.statement(_typed(seen[0], implied)))
    if all(draw == seen[0] for draw in seen):  # without a parameter, a run would be a trial
        with suppress(Unsuitable):
            seen, values = [{**seen[0], **each} for each in draws_alike(probe, with_repeats(probe))], ALIKE
    draws = [_typed(draw, implied) for draw in seen]
    has_rows = any(_selects_rows(probe, draw) is not False for draw in draws[:MOST_DRAWS])
    return Made(shape, parameterized(template, dialect, draws, names), original.tables, values, selects_rows=has_rows)


def _has_a_secret(template: Template) -> bool:
    """A condition, or an item of the select list, that has both a literal and a word such as `password`."""
    outline = template.with_texts({at: "\0" for at, slot in enumerate(template.slots) if not slot.is_fixed}).lower()
    parts = re.split(r"\b(?:select|from|where|and|or|on|having|by|limit)\b|,(?![^(]*\))", outline)
    has_both = any(re.search(SECRET, part) and re.search(r"[\0']", part) for part in parts)
    return has_both or bool(SECRET_TEXT.search(" ".join(map(template.text_of, range(len(template.slots))))))


def _seen(templates: Sequence[Template]) -> Iterator[Draw]:
    for template in templates:
        values = {at: slot.value for at, slot in enumerate(template.slots) if slot.value is not None}
        if len(values) == len(template.slots):
            yield values


def _typed(draw: Draw, implied: dict[int, type]) -> Draw:
    return {at: _as_type(value, implied.get(at)) for at, value in draw.items()}


def _as_type(value: Value, kind: type | None) -> Value:
    with suppress(ValueError, ArithmeticError):
        if kind is float and isinstance(value, tuple):
            return tuple(number_in(str(item)) for item in value)
        if kind is float:
            return number_in(str(value))
    return value == "t" if kind is bool and value in ("t", "f") else value


def _drawn(shape: Shape, probe: Probe, marked: Statement, names: dict[int, str]) -> Made:
    template, dialect = probe.template, probe.dialect
    missing = [at for at, slot in enumerate(template.slots) if slot.value is None]
    compared = [at for each in comparisons(marked) if each.operator != "interval" for at in each.slots if at in missing]
    repeated = {text for at in compared if "$" in (text := template.text_of(at))}
    rest = [at for at in missing if at not in compared and template.text_of(at) not in repeated]

    def guesses(number: int) -> dict[int, Value]:
        return {at: value for at in rest if (value := _guess(template.slots[at], dialect, number)) is not None}

    def named(at: int) -> str:
        return template.text_of(at).split(",")[0] if dialect == "postgres" else f"?{missing.index(at) + 1}"

    if not (unknown := [at for at in rest if at not in guesses(0)]):
        others = guesses(0) | {at: "1" for at in missing if at not in (*compared, *rest)}
        draws = [draw | guesses(number) for number, draw in enumerate(drawn_from_columns(probe, compared, others))]
        draws = list({repr(draw): draw for draw in draws}.values())
        accepted = (True,) if rest else (True, None)  # a guess must be tried
        if good := list(islice((draw for draw in draws if _selects_rows(probe, draw) in accepted), MOST_DRAWS)):
            query = parameterized(template, dialect, good, names)
            guessed = [f"{named(at)} = {f':{query.names[at]}' if at in query.names else good[0][at]}" for at in rest]
            return Made(shape, query, _checkable(probe.statement(good[0])).tables, "drawn", guessed=guessed)
    as_logged = Parameterized(template.sql, {}, [])
    return Made(shape, as_logged, marked.tables, "none", unknown=[*map(named, unknown or missing)])


def _guess(slot: Slot, dialect: str, number: int) -> Value | None:
    for before, values in GUESSES.items():
        if re.search(rf"(?:{before})\Z", slot.before):
            value = values[number % len(values)]
            return f"{value} days" if dialect == "postgres" and slot.before.endswith("interval") else value
    return None


def _selects_rows(probe: Probe, draw: Draw) -> bool | None:
    """None if DuckDB cannot tell."""
    answer = probe.run(statement := probe.statement(draw))
    return None if answer is None else probe.selects_rows(statement, answer)


def _checkable(statement: Statement) -> Statement:
    if why_uncheckable(statement.written):
        raise Unsuitable("with an answer that no engine could confirm")
    return statement
