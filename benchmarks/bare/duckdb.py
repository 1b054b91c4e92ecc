"""DuckDB with no harness."""

import duckdb


class Bare:
    def __init__(self, folder):
        settings = {"autoinstall_known_extensions": False, "enable_external_file_cache": False}
        self.connection = duckdb.connect(folder / "bare.duckdb", config=settings)

    def load(self, table, files):
        self.connection.execute(f"create table {table.name} ({table.sql_columns})")
        self.connection.execute(f"insert into {table.name} from read_parquet(?)", [list(map(str, files))])
        self.connection.execute("checkpoint")

    def query(self, query):
        return self.connection.sql(query.statements[0]).to_arrow_table()

    def close(self):
        self.connection.close()
