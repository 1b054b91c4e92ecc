import pkgutil
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import mkdtemp

import pytest
from workload_folders import outline_of

from benchgate.contracts.workload import Query
from benchgate.gates.data import Dataset
from benchgate.gates.load import check_tables, load_tables
from benchgate.platforms.contract import require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import Target
from benchgate.storage.names import plugins

SMALL = {"mysql": {"memory_limit": "256mb", "server": "mariadb"}, "postgresql": {"shared_buffers": "32mb"}}


class Loaded:
    """A real engine that holds a workload's tables, and has passed the load gate."""

    def __init__(self, worker, tables, data):
        self.worker, self.tables, self.data = worker, tables, data
        load_tables(worker, tables, data)
        self.check()

    def check(self):
        check_tables(self.worker, self.tables, self.data, lambda *_: None)

    def rows(self, sql):
        """Of the text as it stands, without our rules for the engine's dialect."""
        rendering, self.worker.rendering = self.worker.rendering, ""
        try:
            [answer] = self.worker.answer(Query("test", (), (sql,)))
        finally:
            self.worker.rendering = rendering
        return list(zip(*(column.to_pylist() for column in answer.columns), strict=True))

    @property
    def statements(self):
        return [each.statement for each in self.worker.built()]


@pytest.fixture
def loaded(tmp_path):
    tmp_path.chmod(0o755)
    with ExitStack() as held:

        def load(folder, platform, *, layers=(), target=None, settings=None, **more):
            require_installed(platform)
            outline, place = outline_of(folder), Path(mkdtemp(dir=tmp_path))
            place.chmod(0o755)
            target = target or plugins.find("platform", platform).value
            design = outline.design_on(Target(pkgutil.resolve_name(target), layers=layers))
            dataset, settings = (
                Dataset(workload := outline.load(), 1),
                SMALL.get(platform, {}) if settings is None else settings,
            )
            setup = Setup(place / "engine", settings, tables=workload.tables, design=design, **more)
            worker = held.enter_context(Worker(target, setup, tmp_path / "log", 300))
            return Loaded(worker, workload.tables, dataset.verify(dataset.generate()))

        yield load


@pytest.fixture(scope="module")
def postgresql_server(tmp_path_factory):
    """The address of a server that stands for the user's, and a connection to it."""
    require_installed("postgresql")
    import psycopg

    from benchgate.platforms.postgresql.cluster import Cluster

    with closing(Cluster(tmp_path_factory.mktemp("server") / "cluster", {"shared_buffers": "32MB"})) as cluster:
        login = f"benchgate:{cluster.password}@/postgres?host={cluster.short_folder}&port={cluster.port}"
        with psycopg.connect(cluster.conninfo, autocommit=True) as connection:
            yield f"postgresql://{login}", connection
