"""Find the queries, platforms, changes and runs that a sentence names."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...storage.names.registered_platforms import PLATFORMS
from .quantities import COUNTS
from .sides import Role, Side

Axis = Literal["platform", "run", "scale", "benchmark", "change", "query"]

CHANGE = r"(?:rewrite|index(?:es)?|indices|variant|change|fix|patch|upgrade|setting|optimi[sz]ation|design|tuning|it)"
A_CHANGE = rf"(?: \w+ing)?(?: (?:the|an?|any|this|my|our))?(?: [\w`]+)?? {CHANGE}"
ROLES: dict[Role, str] = {
    "baseline": rf"(?:before|without|prior to|no){A_CHANGE}|before|without|baseline|original(?:ly)?|old|previously|"
    r"used to|unindexed|defaults?",
    "candidate": rf"(?:after|with){A_CHANGE}|after(?:wards?)?(?! \d| an? | warm| load)|candidate|now|new|rewritten|"
    rf"indexed|optimi[sz]ed|(?!it\b){CHANGE}",
}
NICKNAMES = {"postgresql": ("postgres", "pg"), "duckdb": ("duck db",), "sqlite": ("sqlite3",), "mysql": ("mariadb",)}
AGAINST = re.compile(
    r"(?i)(?:\b(?:than|as (?:\w+ ){1,4}as|vs\.?|versus|against|over|(?:compared|relative|ratio) (?:to|with)|beats?|"
    r"beating|outperform\w*|(?:ahead|instead|that|half|third|quarter) of|behind|trail\w+) "
    r"(?:(?:that|it|of|on|with|for|in|does|did|was) )*|(?:% of|\dx|times|twice|half|/) ?)"
    r"(?:(?:the|run|query|the \w+ of) )*`?$"
)
JOINED = re.compile(r"(?i)[ `:@(]*(?:(?:with|and|or|run|version|at|variant) )?(?:the )?`?")
NOT_ABOUT = re.compile(r"(?i)\b(?:(?:confirmed|checked|audited|verified|validated) (?:by|against)|table|see|shown) $")


@dataclass(eq=False)
class Mention:
    axis: Axis
    start: int
    end: int
    members: frozenset[Any]  # sides or queries. None of them, for a platform that no cited run has
    is_against: bool = False  # as after "than"


class Names:
    def __init__(self, sides: Sequence[Side], queries: Iterable[str], cited: dict[str, str]) -> None:
        """`cited` has the whole id for each that the text gives."""
        self.sides = sides
        self.known: dict[str, dict[Axis, set[Any]]] = defaultdict(lambda: defaultdict(set))
        for platform in PLATFORMS.all_names():
            for name in (platform, *NICKNAMES.get(platform, ())):
                self.known[_key(name)]["platform"] = set()
        for side in sides:
            ids = [side.run] + [short for short, whole in cited.items() if whole in (side.run, *side.wholes)]
            for axis, names in _names_of(side).items():
                for name in names:
                    self.known[_key(name)][axis].add(side)
            for name in ids:
                self.known[name]["run"].add(side)
        for query in queries:
            self.known[_key(query)]["query"].add(query)
        forms = (re.escape(name).replace(r"\ ", "[ _=:@-]{1,3}") for name in sorted(self.known, key=len, reverse=True))
        self.pattern = re.compile(
            rf"(?i)(?<![\w.])(?:(?P<name>{'|'.join(filter(None, forms))})|(?:q|query #?)0*(?P<number>\d+(?:\.\d)?)"
            rf"|{'|'.join(f'(?P<{role}>{words})' for role, words in ROLES.items())})(?!\w|\.\d)"
        )

    def with_role(self, role: Role) -> frozenset[Side]:
        return frozenset(side for side in self.sides if side.role == role)

    def mentions(self, text: str) -> list[Mention]:
        found: list[Mention] = []
        for match in self.pattern.finditer(text):
            before, (axis, members) = text[: match.start()][-60:], self._meaning(match)
            if NOT_ABOUT.search(before) or (axis == "change" and not members):
                continue
            if match["number"] and re.match(r"(?i) ?(m?s|%|x)\b", text[match.end() :]):
                continue
            last = found[-1] if found else None
            is_joined = last and last.is_against and JOINED.fullmatch(text[last.end : match.start()])
            if axis == "run":  # as in "beats the old one (ID)"
                before = re.sub(r"(?<=\bthe )(?:[\w-]+ ){1,2}\((?:run )?`?$", "", before)
            is_against = bool(AGAINST.search(before)) or bool(is_joined and axis != "query")
            found.append(Mention(axis, *match.span(), frozenset(members), is_against))
        return found

    def _meaning(self, match: re.Match[str]) -> tuple[Axis, Iterable[Any]]:
        if number := match["number"]:
            return "query", self.known.get(f"q{number}", self.known.get(number, {})).get("query", [f"Q{number}"])
        if match["name"]:
            return next(iter(self.known[_key(match["name"])].items()), ("change", set()))
        return "change", self.with_role("baseline" if match["baseline"] else "candidate")


def _key(name: str) -> str:
    return re.sub(r"[ _=:@-]+", " ", name.lower()).strip()


def _names_of(side: Side) -> dict[Axis, list[str]]:
    parts, work = side.version.split("."), side.work
    versions = [v + ".".join(parts[:length]) for length in range(1, len(parts) + 1) for v in ("", "v") if side.version]
    platforms, changes = [side.platform, *NICKNAMES.get(side.platform, ())], versions[4:]
    for key, value in side.changes.items():
        counts = [value, *(word for n, word in enumerate(COUNTS, 1) if value == str(n)), *["single"] * (value == "1")]
        changes += [f"{key} {value}", *[value] * (key in ("variant", "label", "storage"))]
        changes += [f"{count} {key.removesuffix('s')}{end}" for count in counts for end in ("", "s", "ed")]
    scales = ("scale ", "scale factor ", "sf ", "sf")
    return {
        "platform": [side.name, *platforms, *(f"{name} {version}" for name in platforms for version in versions)],
        "change": changes,
        "benchmark": [work.name, work.title] if work else [],
        "scale": [f"{word}{work.scale_factor:g}" for word in scales] if work and work.scaled else [],
    }
