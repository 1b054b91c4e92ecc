"""Real engines with one of benchgate's fixes taken out, so that they behave as they do by default."""

from benchgate.platforms.clickhouse import ClickHouse
from benchgate.platforms.datafusion import DataFusion, DataFusionSession
from benchgate.platforms.engine import Session


class NativeDeleteSession(DataFusionSession):
    delete = Session.delete


class UnfixedDataFusion(DataFusion):
    def session(self):
        return NativeDeleteSession(self.context)


class UnfixedClickHouse(ClickHouse):
    rendering = ""

    def __init__(self, setup):
        super().__init__(setup)
        del self.settings["join_use_nulls"]

    @classmethod
    def rewrite(cls, sql):
        return sql.replace(" .0", " 0.0")  # it cannot parse the specification's ".06" at all
