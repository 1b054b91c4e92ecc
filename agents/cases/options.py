"""How a file of cases is read and graded. A request cannot carry these: they are registered with the file."""

from collections.abc import Sequence

from ...contracts.errors import invalid, unknown
from ...contracts.sample import Record
from ..request import MatchName
from ..targets.spec import AgentSpec
from .fields import FIELDS


class CaseOptions(Record):
    fields: tuple[tuple[str, str], ...] = ()  # each a field of ours and the file's column for it, which may be empty
    list_separator: str | None = None
    rubric: str | None = None
    match: MatchName | None = None
    scorer: AgentSpec | None = None
    data: str | None = None  # the benchmark or workload on which SQL runs
    scale: str | None = None

    def overridden_by(self, other: "CaseOptions") -> "CaseOptions":
        given = {name: value for name, value in other if value not in (None, ())}
        return self.model_copy(update=({"match": None, "scorer": None} if other.match or other.scorer else {}) | given)


def field_pairs(given: Sequence[str]) -> tuple[tuple[str, str], ...]:
    pairs = []
    for each in given:
        field, equals, column = each.partition("=")
        if not equals:
            raise invalid("field", f"--field {each[:80]} names no column.", "Write it like --field question=COLUMN.")
        if (field := field.strip().lower().replace("-", "_")) not in FIELDS:
            raise unknown("field", field, FIELDS)
        pairs.append((field, column.strip()))
    return tuple(pairs)
