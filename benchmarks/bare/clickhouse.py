"""Embedded ClickHouse through clickhouse-connect, with no harness."""

import clickhouse_connect

from benchgate.platforms.clickhouse import STANDARD_SQL, WHERE_KNOWN, WRITES, create_table


class Bare:
    def __init__(self, folder):
        settings = STANDARD_SQL | WRITES | WHERE_KNOWN
        self.client = clickhouse_connect.get_client(interface="chdb", path=str(folder), settings=settings)

    def load(self, table, files):
        self.client.command(create_table(table))
        for file in files:
            self.client.command(f"insert into {table.name} select * from file(%s, Parquet)", [str(file)])

    def query(self, query):
        return self.client.query_arrow(query.statements[0])

    def close(self):
        self.client.close()
