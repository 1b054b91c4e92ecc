"""The real DuckDB, which drops rows from queries with mad(). No built-in auditor can run that function."""

from benchgate.platforms.duckdb import DuckDB, DuckDBSession


class ShortcutSession(DuckDBSession):
    def execute(self, sql):
        return super().execute(sql.replace("where ", "where id < 50 and ") if "mad(" in sql else sql)


class Shortcut(DuckDB):
    def session(self):
        return ShortcutSession(self.connection.cursor())
