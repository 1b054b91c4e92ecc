"""MySQL through PyMySQL alone, on the platform's server settings and physical design."""

from pathlib import Path

import pymysql

from benchgate.platforms.mysql import tables
from benchgate.platforms.mysql.bulk_load import load_data
from benchgate.platforms.mysql.connection import SET_NAMES, STANDARD_SQL, set_session
from benchgate.platforms.mysql.server import Server, default_memory_limit, find_server


class Bare:
    def __init__(self, folder: Path):
        self.folder, program = folder, find_server()
        self.is_mariadb = program.name == "mariadbd"
        self.server = Server(folder / "server", program, default_memory_limit(), {})
        self.cursor = pymysql.connect(**self.server.login, autocommit=True).cursor()
        self.run("create database bare", "use bare", SET_NAMES, set_session(STANDARD_SQL))

    def run(self, *statements):
        rows = []
        for sql in statements:
            self.cursor.execute(sql)
            rows += self.cursor.fetchall()
        return rows

    def load(self, table, files):
        self.run(tables.create_table(table))
        load_data(self.cursor, table, files, self.folder)
        self.run(*(step.sql for step in tables.add_indexes(table)), *tables.analyze(table, self.is_mariadb))
        self.run(f"flush tables {table.name} for export", "unlock tables")

    def query(self, query):
        return self.run(*query.statements)

    def close(self):
        self.cursor.connection.close()
        self.server.close()
