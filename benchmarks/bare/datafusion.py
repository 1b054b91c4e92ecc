"""DataFusion with no harness."""

from datafusion import SessionConfig, SessionContext


class Bare:
    def __init__(self, folder):
        self.context = SessionContext(SessionConfig({"datafusion.sql_parser.parse_float_as_decimal": "true"}))

    def load(self, table, files):
        rows, *more = (self.context.read_parquet(file.as_uri()) for file in files)
        for part in more:
            rows = rows.union(part)
        self.context.register_record_batches(table.name, [part for part in rows.collect_partitioned() if part])

    def query(self, query):
        return self.context.sql(query.statements[0]).to_arrow_table()

    def close(self):
        del self.context
