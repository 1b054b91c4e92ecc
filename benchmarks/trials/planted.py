"""The real DuckDB, slowed by a known share: on every query, or on one."""

from dataclasses import replace
from time import perf_counter

from benchgate.platforms.duckdb import DuckDB, DuckDBSession


class SlowedSession(DuckDBSession):
    def __init__(self, cursor, share, only):
        super().__init__(cursor)
        self.share, self.only = share, only

    def prepare(self, query):
        run, share = super().prepare(query), self.share if self.only in ("", query.id) else 0

        def slowed():
            start, answers = perf_counter(), run()
            until = start + (perf_counter() - start) * (1 + share)
            while perf_counter() < until:
                pass
            return answers

        return slowed


class Slowed(DuckDB):
    def __init__(self, setup):
        super().__init__(replace(setup, settings={}))
        self.share, self.only = float(setup.settings.get("share", 0)), setup.settings.get("only", "")

    def session(self):
        return SlowedSession(self.connection.cursor(), self.share, self.only)
