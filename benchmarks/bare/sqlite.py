"""SQLite through Python's module alone, on the platform's pragmas and physical design."""

import sqlite3

from benchgate.platforms.sqlite import storage


class Bare:
    def __init__(self, folder):
        self.connection = sqlite3.connect(folder / "bare.sqlite")
        for name, value in storage.PRAGMAS.items():
            self.connection.execute(f"pragma {name} = {value}")

    def load(self, table, files):
        insert = f"insert into {table.name} values ({', '.join('?' * len(table.columns))})"
        with self.connection:
            self.connection.execute(storage.create_table(table, table.name))
            for batch in storage.rows(table, files):
                self.connection.executemany(insert, zip(*batch.to_pydict().values(), strict=True))
            for sql in [*(step.sql for step in storage.indexes(table)), storage.analyze(table)]:
                self.connection.execute(sql)

    def query(self, query):
        return self.connection.execute(query.statements[0]).fetchall()

    def close(self):
        self.connection.close()
