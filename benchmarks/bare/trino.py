"""Trino through its client alone, on a node with the platform's configuration and physical design."""

from pathlib import Path

import trino

from benchgate.platforms.engine import Setup
from benchgate.platforms.trino.node import Node
from benchgate.platforms.trino.schema import column_definitions


class Bare:
    def __init__(self, folder: Path):
        self.node = Node(Setup(folder))
        login = self.node.login
        self.cursor = trino.dbapi.connect(login.host, login.port, login.user, catalog="iceberg", schema="bare").cursor()
        self.run("create schema iceberg.bare")
        self.run("create schema hive.files")

    def run(self, sql):
        return self.cursor.execute(sql).fetchall()

    def load(self, table, files):
        source = f"format = 'PARQUET', external_location = 'file://{files[0].parent}'"
        self.run(f"create table hive.files.{table.name} ({column_definitions(table)}) with ({source})")
        self.run(f"create table {table.name} as select * from hive.files.{table.name}")

    def query(self, query):
        return [row for sql in query.statements for row in self.run(sql)]

    def close(self):
        self.node.server.close()
