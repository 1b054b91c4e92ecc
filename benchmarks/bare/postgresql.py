"""PostgreSQL through psycopg alone, on the platform's cluster settings and physical design."""

from pathlib import Path

import psycopg

from benchgate.platforms.postgresql.cluster import Cluster
from benchgate.platforms.postgresql.session import column_definitions, copy_rows
from benchgate.platforms.table_sql import secondary_indexes


class Bare:
    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.cluster = Cluster(folder / "cluster", {})
        self.cursor = psycopg.connect(self.cluster.conninfo, autocommit=True, prepare_threshold=None).cursor()

    def load(self, table, files):
        cursor, name = self.cursor, table.name
        with cursor.connection.transaction():
            cursor.execute(f"create table {name} ({column_definitions(table)})")
            copy_rows(cursor.connection, name, table.column_names, files)
        cursor.execute(f"alter table {name} add primary key ({', '.join(table.key)})")
        for columns in (index.columns for index in secondary_indexes(table)):
            cursor.execute(f"create index on {name} ({', '.join(columns)})")
        cursor.execute(f"vacuum analyze {name}")
        cursor.execute("checkpoint")

    def query(self, query):
        return [row for sql in query.statements for row in self.cursor.execute(sql).fetchall()]

    def close(self):
        self.cursor.connection.close()
        self.cluster.close()
