"""The second engine's answers from audits that passed, kept so that a repeated seed need not compute them again.

An answer is filed under all that decides it: the engines, the data, the refreshes so far and the SQL. Each file is
sealed with that key, so one that was edited, cut short or renamed counts as no answer.
"""

import hashlib
import hmac
import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from ..contracts.evidence import VerifiedData
from ..contracts.workload import Query, Refresh
from ..machine.installation import benchgate_build, releases
from ..platforms import auditors
from ..platforms.engine import Engine
from ..storage.caches import ready_work_folder
from ..storage.files import sha256, sha256_of_values
from ..storage.ownership import remove
from ..storage.signed_json import hmac_signer

if TYPE_CHECKING:
    import pyarrow as pa

SEEDS_KEPT = 10


@dataclass(frozen=True)
class ExpectedAnswers:
    engine: str
    version: str
    answers: "list[pa.Table]"

    @property
    def title(self) -> str:
        return f"{self.engine} {self.version}"


class AnswerCache:
    def __init__(self, folder: Path, data: VerifiedData) -> None:
        """`folder` holds one seed's answers, and its siblings those of other seeds."""
        self.folder = folder
        self.seal = hmac_signer()
        self.fresh = Path(mkdtemp(dir=ready_work_folder()))  # on disk, since answers grow with the scale
        self.named: dict[str, tuple[type[Engine], str]] = {}  # an auditor that the user named: its class and its build
        self.recalled = 0
        engines = [auditors.installed(), benchgate_build(), releases("pyarrow", "sqlglot")]
        self.state = sha256_of_values(engines, data.contents)

    def refresh(self, refresh: Refresh) -> None:
        staged = [(each.table, sha256(each.file)) for each in refresh.staged]
        self.state = sha256_of_values(self.state, staged, repr(refresh.changes))

    def recall(self, query: Query, engine: str) -> ExpectedAnswers | None:
        import pyarrow as pa

        file = self._file(query, engine)
        try:
            seal, _, content = file.read_bytes().partition(b"\n")
        except OSError:
            return None
        if not hmac.compare_digest(seal, self._seal(file, content)):
            return None
        header, _, tables = content.partition(b"\n")
        engine, release, count = json.loads(header)
        source = pa.BufferReader(tables)
        self.recalled += 1
        return ExpectedAnswers(engine, release, [pa.ipc.open_stream(source).read_all() for _ in range(count)])

    def note(self, query: Query, witnessed: ExpectedAnswers) -> None:
        """A full disk costs only the next run's time."""
        file, content = self.fresh / self._file(query, witnessed.engine).name, _serialised(witnessed)
        with suppress(OSError):
            file.write_bytes(self._seal(file, content) + b"\n" + content)

    def keep(self) -> None:
        """Store what was noted."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            for file in self.fresh.iterdir():
                shutil.move(file, self.folder / file.name)
            self.folder.touch()
            for old in sorted(self.folder.parent.iterdir(), key=lambda seed: seed.stat().st_mtime)[:-SEEDS_KEPT]:
                remove(old)

    def _file(self, query: Query, engine: str) -> Path:
        kind, build = self.named.get(engine) or (auditors.auditor_class(engine), "")
        return self.folder / sha256_of_values(self.state, engine, build, query.for_engine(kind).statements)

    def _seal(self, file: Path, content: bytes) -> bytes:
        return self.seal(file.name + hashlib.sha256(content).hexdigest()).encode()


def _serialised(witnessed: ExpectedAnswers) -> bytes:
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    sink.write(json.dumps([witnessed.engine, witnessed.version, len(witnessed.answers)]).encode() + b"\n")
    for answer in witnessed.answers:
        with pa.ipc.new_stream(sink, answer.schema) as writer:
            writer.write_table(answer)
    return sink.getvalue().to_pybytes()
