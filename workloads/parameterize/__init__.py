"""Turn a query's literals into parameters, for `workload pull` and `workload vary`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count

import tomlkit

from ...sql.literals import Template, decimal_type
from ...sql.parameters import Value
from ...storage.toml_files import MOST_DOTS
from .probe import Draw, with_values

LONGEST_DRAWS = 20_000  # characters in workload.toml for one query


@dataclass(frozen=True)
class Parameterized:
    sql: str
    names: Mapping[int, str]  # of the slots that have become parameters
    draws: Sequence[Mapping[str, Value]]
    texts: Mapping[int, str] = field(default_factory=dict)  # that stand in those slots

    def add_to(self, settings: tomlkit.TOMLDocument, query: str) -> None:
        """Its parameters are its own, and are drawn together."""
        if self.names:
            rows = [list(draw.values()) if len(draw) > 1 else next(iter(draw.values())) for draw in self.draws]
            listed = tomlkit.array()
            listed.extend(rows)
            key = f"{query}.{','.join(self.draws[0])}"
            settings.setdefault("parameters", tomlkit.table())[key] = listed.multiline(True)


def parameterized(template: Template, dialect: str, draws: Iterable[Draw], wanted: Mapping[int, str]) -> Parameterized:
    """A slot that has one value in all draws stays a literal. Slots that always agree share a parameter."""
    kept, size = [], 0
    for text, draw in {repr(list(draw.values())): draw for draw in draws}.items():
        if text.count(".") <= MOST_DOTS and (not kept or size + len(text) <= LONGEST_DRAWS):
            kept, size = [*kept, draw], size + len(text)
    columns: dict[str, str] = {}
    names, texts, drawn = {}, {}, {}
    for slot in sorted(kept[0]) if kept else ():
        if len(set(values := [draw[slot] for draw in kept])) > 1:
            if decimal := decimal_type(template.text_of(slot), values, dialect):
                values = [f"{Decimal(str(value)):f}" for value in values]  # as texts, since TOML has only floats
            name = _new_name(wanted.get(slot) or _by_its_place(template.slots[slot].before), columns.values())
            names[slot] = name = columns.setdefault(repr(values), name)
            texts[slot], drawn[name] = f"cast(:{name} as {decimal})" if decimal else f":{name}", values
    sql = with_values(template, dialect, kept[0] if kept else {}, texts)
    return Parameterized(sql, names, [{name: own[at] for name, own in drawn.items()} for at in range(len(kept))], texts)


def _by_its_place(before: str) -> str:
    found = re.search(r"(limit|offset|interval)\Z", before)
    return {"limit": "rows", "offset": "skipped", "interval": "span"}[found[1]] if found else "value"


def _new_name(wanted: str, taken: Iterable[str]) -> str:
    stem = re.sub(r"\A[\d_]+", "", re.sub(r"\W+", "_", wanted, flags=re.ASCII))[:40] or "value"
    used = set(taken)
    return next(name for n in count(1) if (name := stem + f"_{n}" * (n > 1)) not in used)
