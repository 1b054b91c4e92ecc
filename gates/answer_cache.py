"""Expected answers that need not be computed: those that earlier runs kept, and those that benchgate ships.

An answer is filed under all that decides it: the data, the refreshes so far and the SQL, and if kept also the engines.
"""

import json
import os
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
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
from ..storage.files import sha256_of_values
from ..storage.signed_cache import Entry

if TYPE_CHECKING:
    import pyarrow as pa

MOST_BYTES = 2**30  # for each benchmark and scale
SHIPPED = "shipped answers"  # in place of an engine's name
SHIPPED_BY = ("duckdb", "polars")  # the engines that agreed on them


@dataclass(frozen=True)
class ExpectedAnswers:
    engine: str
    version: str
    answers: "list[pa.Table]"

    @property
    def title(self) -> str:
        return f"{self.engine} {self.version}"

    def to_bytes(self) -> bytes:
        import pyarrow as pa

        sink = pa.BufferOutputStream()
        sink.write(json.dumps([self.engine, self.version, len(self.answers)]).encode() + b"\n")
        for answer in self.answers:
            with pa.ipc.new_stream(sink, answer.schema) as writer:
                writer.write_table(answer)
        return sink.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "ExpectedAnswers":
        import pyarrow as pa

        header, _, tables = content.partition(b"\n")
        engine, release, count = json.loads(header)
        source = pa.BufferReader(tables)
        return cls(engine, release, [pa.ipc.open_stream(source).read_all() for _ in range(count)])


class AnswerCache:
    def __init__(self, benchmark: str, data: VerifiedData, declarations: str = "", shipped: Path | None = None) -> None:
        self.folder = ANSWERS.folder(benchmark) / f"sf{data.scale_factor:g}"
        self.fresh = Path(mkdtemp(dir=ready_work_folder()))  # on disk, since answers grow with the scale
        self.named: dict[str, tuple[type[Engine], str]] = {}  # a platform that is asked: its class and its build
        self.shipped_file = shipped if data.pinned and data.scale_factor == 1 else None
        self.used = Counter[str]()  # how many answers were "recalled", and how many "shipped"
        engines = [auditors.installed(), benchgate_build(), releases("pyarrow", "sqlglot")]
        self.inputs = sha256_of_values(engines, data.contents, declarations)
        self.state = sha256_of_values({name: table.fingerprint for name, table in data.tables.items()})

    def refresh(self, refresh: Refresh) -> None:
        """By the staged rows, since their files' bytes differ between releases of the writer."""
        from .data.fingerprint import fingerprint, hash_rows
        from .data.inspection import batches

        staged = {own.table.name: fingerprint(map(hash_rows, batches(own.table, own.file))) for own in refresh.staged}
        self.state = sha256_of_values(self.state, staged, repr(refresh.changes))

    @cached_property
    def shipped(self) -> dict[str, bytes]:
        """By `shipped_key`."""
        import pyarrow.parquet as pq

        if not (self.shipped_file and self.shipped_file.exists()):
            return {}
        return dict(zip(*pq.ParquetFile(self.shipped_file).read().to_pydict().values(), strict=True))

    def shipped_key(self, query: Query) -> str:
        return sha256_of_values(self.state, query.statements)[:32]

    def shared_with(self, other: "AnswerCache | None") -> "AnswerCache":
        """For sides that take turns, which ask alike."""
        self.named |= other.named if other else {}
        return self

    def has(self, query: Query, engine: str) -> bool:
        return any(self._entry(folder, query, engine).file.exists() for folder in (self.folder, self.fresh))

    def recall(self, query: Query, engine: str) -> ExpectedAnswers | None:
        """A shipped answer stands in only for an engine that agreed on it, and never for one that the user named."""
        if engine in SHIPPED_BY and engine not in self.named and (content := self.shipped.get(self.shipped_key(query))):
            self.used["shipped"] += 1
        elif content := self._entry(self.folder, query, engine).read_bytes():
            self.used["recalled"] += 1
        elif not (content := self._entry(self.fresh, query, engine).read_bytes()):
            return None
        return ExpectedAnswers.from_bytes(content)

    def note(self, query: Query, witnessed: ExpectedAnswers) -> None:
        """A full disk costs only the next run's time."""
        with suppress(OSError):
            self._entry(self.fresh, query, witnessed.engine).write_bytes(witnessed.to_bytes())

    def keep(self) -> None:
        """Store what was noted. The oldest answers make room."""
        with suppress(OSError):
            if not (noted := list(self.fresh.iterdir())):
                return
            ANSWERS.claim(self.folder.parent)
            self.folder.mkdir(exist_ok=True)
            for file in noted:
                shutil.move(file, self.folder / file.name)
            newest = sorted(os.scandir(self.folder), key=lambda file: -file.stat().st_mtime)
            for file, so_far in zip(newest, accumulate(file.stat().st_size + 4096 for file in newest), strict=True):
                if so_far > MOST_BYTES:
                    ANSWERS.remove(Path(file))

    def _entry(self, folder: Path, query: Query, engine: str) -> Entry:
        kind, build = self.named.get(engine) or (auditors.auditor_class(engine), "")
        return ANSWERS.entry(folder, self.inputs, self.state, engine, build, query.for_engine(kind).statements)
