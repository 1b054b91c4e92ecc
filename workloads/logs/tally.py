"""Add up a log's statements by their shape, in bounded memory."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

from ...sql.literals import shape_of
from ..screening import LONGEST_QUERY

MOST_SHAPES = 20_000
MOST_SAMPLES = 100  # of a shape
MOST_CHARACTERS = 100_000_000  # in all samples

# Why statements are left out.
WRITES, CATALOG = "writes and other commands", "reads of the catalog, or of no table"
FAILED, CUT_OFF, TOO_LONG = "failed", "cut off in the log", f"longer than {LONGEST_QUERY:,} characters"
ELSEWHERE, OWN, RARE = "in other databases", "benchgate's own", "shapes that took too little time to be counted apart"

BLANK = r"(?>(?:\s++|/\*.*?\*/|(?:--|#)[^\n]*+)*)"
READ = re.compile(
    rf"{BLANK}(?:begin[\w ]*;{BLANK}|prepare\s[^;]{{0,500}}?\bas\s+)?(?=\(*\s*(?:select|with)\b)", re.I | re.DOTALL
)
COMMIT = re.compile(r";\s*(?:commit|rollback|end)\s*;?\s*\Z", re.IGNORECASE)
SYSTEM = re.compile(
    r"\b(?:from|join)[\s(]+[`\"]?(?:pg_\w+|(?:information_schema|performance_schema|mysql|sys|system)[`\"]?\s*\.)", re.I
)


@dataclass
class Total:
    calls: float = 0
    seconds: float = 0

    def add(self, calls: float, seconds: float) -> None:
        self.calls += calls
        self.seconds += seconds

    @property
    def rank(self) -> tuple[float, float]:
        return self.seconds, self.calls


@dataclass
class Shape(Total):
    samples: dict[str, None] = field(default_factory=dict)  # some of its statements
    offered: int = 0


class Tally:
    def __init__(self, dialect: str, database: str) -> None:
        self.dialect, self.database = dialect, database
        self.shapes: dict[str, Shape] = {}
        self.left_out: defaultdict[str, Total] = defaultdict(Total)
        self.elsewhere: defaultdict[str, Total] = defaultdict(Total)
        self._characters, self._random = 0, Random(0)

    def add(self, sql: str, database: str | None, seconds: float, calls: float = 1, is_whole: bool = True) -> None:
        """Only the text of a read is kept."""
        if database and database != self.database and not self._names_our_database(sql):
            if database in self.elsewhere or len(self.elsewhere) < MOST_SHAPES:
                self.elsewhere[database].add(calls, seconds)
            return self.leave_out(ELSEWHERE, seconds, calls)
        if "benchgate_pull" in sql:
            return self.leave_out(OWN, seconds, calls)
        if not (opening := READ.match(sql)) or len(sql) > LONGEST_QUERY:
            return self.leave_out(TOO_LONG if opening else WRITES, seconds, calls)
        if not is_whole:
            return self.leave_out(CUT_OFF, seconds, calls)
        sql = sql[opening.end() :]
        key = shape_of(sql := COMMIT.sub("", sql) if ";" in sql else sql, self.dialect)
        if not (shape := self.shapes.get(key)):
            if SYSTEM.search(sql) or "from" not in sql.lower():
                return self.leave_out(CATALOG, seconds, calls)
            shape = self.shapes[key] = Shape()
        shape.add(calls, seconds)
        self._sample(shape, sql)
        if len(self.shapes) > MOST_SHAPES or self._characters > MOST_CHARACTERS:
            self._forget_the_lightest()
        return None

    def leave_out(self, reason: str, seconds: float = 0, calls: float = 1) -> None:
        self.left_out[reason].add(calls, seconds)

    def heaviest(self) -> list[tuple[str, Shape]]:
        return sorted(self.shapes.items(), key=lambda item: (item[1].rank, item[0]), reverse=True)

    def _names_our_database(self, sql: str) -> bool:
        """MySQL and ClickHouse read any database from any other."""
        qualifier = rf"\b{re.escape(self.database)}[`\"]?\s*\."
        return bool(self.dialect != "postgres" and self.database and re.search(qualifier, sql))

    def _sample(self, shape: Shape, sql: str) -> None:
        shape.offered += 1
        is_full = len(shape.samples) == MOST_SAMPLES
        if (is_full and self._random.random() * shape.offered > MOST_SAMPLES) or sql in shape.samples:
            return
        if is_full:
            del shape.samples[oldest := next(iter(shape.samples))]
            self._characters -= len(oldest)
        shape.samples[sql] = None
        self._characters += len(sql)

    def _forget_the_lightest(self) -> None:
        ranked, self.shapes, self._characters = self.heaviest(), {}, 0
        for key, shape in ranked:
            if self._characters > MOST_CHARACTERS // 2:
                shape.samples = {next(iter(shape.samples)): None}
            if len(self.shapes) >= MOST_SHAPES // 2 or self._characters > MOST_CHARACTERS * 3 // 4:
                self.leave_out(RARE, shape.seconds, shape.calls)
                continue
            self.shapes[key] = shape
            self._characters += sum(map(len, shape.samples))
