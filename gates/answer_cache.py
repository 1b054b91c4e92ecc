"""The second engine's answers from audits that passed, kept so that a repeated seed need not compute them again.

An answer is filed under all that decides it: the engines, the data, the refreshes so far and the SQL.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from ..contracts.evidence import VerifiedData
from ..contracts.workload import Query, Refresh
from ..machine.installation import benchgate_build, releases
from ..platforms import auditors
from ..platforms.engine import Engine
from ..storage.caches import ANSWERS, ready_work_folder
from ..storage.files import sha256, sha256_of_values
from ..storage.signed_cache import Entry

if TYPE_CHECKING:
    import pyarrow as pa

SEEDS_KEPT = 10
MOST_BYTES = 2**30  # in one folder, which for a workload serves every seed


@dataclass(frozen=True)
class ExpectedAnswers:
    engine: str
    version: str
    answers: "list[pa.Table]"

    @property
    def title(self) -> str:
        return f"{self.engine} {self.version}"


class AnswerCache:
    def __init__(self, benchmark: str, seed: int, data: VerifiedData, declarations: str = "") -> None:
        self.folder = ANSWERS.folder(benchmark) / f"sf{data.scale_factor:g}" / str(seed)
        self.fresh = Path(mkdtemp(dir=ready_work_folder()))  # on disk, since answers grow with the scale
        self.named: dict[str, tuple[type[Engine], str]] = {}  # a platform that is asked: its class and its build
        self.recalled = 0
        engines = [auditors.installed(), benchgate_build(), releases("pyarrow", "sqlglot")]
        self.state = sha256_of_values(engines, data.contents, declarations)

    def refresh(self, refresh: Refresh) -> None:
        staged = [(each.table, sha256(each.file)) for each in refresh.staged]
        self.state = sha256_of_values(self.state, staged, repr(refresh.changes))

    def shared_with(self, other: "AnswerCache | None") -> "AnswerCache":
        """For sides that take turns, which ask alike."""
        self.named |= other.named if other else {}
        return self

    def has(self, query: Query, engine: str) -> bool:
        return any(self._entry(folder, query, engine).file.exists() for folder in (self.folder, self.fresh))

    def recall(self, query: Query, engine: str) -> ExpectedAnswers | None:
        import pyarrow as pa

        entries = (self._entry(folder, query, engine) for folder in (self.folder, self.fresh))
        if not (content := next(filter(None, (entry.read_bytes() for entry in entries)), None)):
            return None
        header, _, tables = content.partition(b"\n")
        engine, release, count = json.loads(header)
        source = pa.BufferReader(tables)
        self.recalled += 1
        return ExpectedAnswers(engine, release, [pa.ipc.open_stream(source).read_all() for _ in range(count)])

    def note(self, query: Query, witnessed: ExpectedAnswers) -> None:
        """A full disk costs only the next run's time."""
        with suppress(OSError):
            self._entry(self.fresh, query, witnessed.engine).write_bytes(_serialised(witnessed))

    def keep(self) -> None:
        """Store what was noted."""
        with suppress(OSError):
            ANSWERS.claim(self.folder.parents[1])
            self.folder.mkdir(parents=True, exist_ok=True)
            for file in self.fresh.iterdir():
                shutil.move(file, self.folder / file.name)
            self.folder.touch()
            newest = sorted(self.folder.iterdir(), key=lambda file: -file.lstat().st_mtime)
            for file, so_far in zip(newest, accumulate(file.lstat().st_size + 4096 for file in newest), strict=True):
                if so_far > MOST_BYTES:
                    ANSWERS.remove(file)
            ANSWERS.prune(self.folder.parent.iterdir(), SEEDS_KEPT)

    def _entry(self, folder: Path, query: Query, engine: str) -> Entry:
        kind, build = self.named.get(engine) or (auditors.auditor_class(engine), "")
        return ANSWERS.entry(folder, self.state, engine, build, query.for_engine(kind).statements)


def _serialised(witnessed: ExpectedAnswers) -> bytes:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    sink.write(json.dumps([witnessed.engine, witnessed.version, len(witnessed.answers)]).encode() + b"\n")
    for answer in witnessed.answers:
        with pa.ipc.new_stream(sink, answer.schema) as writer:
            writer.write_table(answer)
    return sink.getvalue().to_pybytes()
