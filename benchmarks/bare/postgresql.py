"""PostgreSQL through psycopg alone, on the platform's cluster settings and physical design."""

from pathlib import Path

import psycopg
from psycopg.copy import QueuedLibpqWriter

from benchgate.platforms.postgresql import column_definitions, csv_blocks, secondary_indexes
from benchgate.platforms.postgresql_cluster import Cluster


class Bare:
    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.cluster = Cluster(folder / "cluster", {})
        self.cursor = psycopg.connect(self.cluster.conninfo, autocommit=True, prepare_threshold=None).cursor()

    def load(self, table, files):
        cursor, name = self.cursor, table.name
        with cursor.connection.transaction():
            cursor.execute(f"create table {name} ({column_definitions(table)})")
            with cursor.copy(f"copy {name} from stdin (format csv, freeze)", writer=QueuedLibpqWriter(cursor)) as copy:
                for block in csv_blocks(table, files):
                    copy.write(block)
        cursor.execute(f"alter table {name} add primary key ({', '.join(table.key)})")
        for columns in secondary_indexes(table):
            cursor.execute(f"create index on {name} ({', '.join(columns)})")
        cursor.execute(f"vacuum analyze {name}")
        cursor.execute("checkpoint")

    def query(self, query):
        return [row for sql in query.statements for row in self.cursor.execute(sql).fetchall()]

    def close(self):
        self.cursor.connection.close()
        self.cluster.close()
