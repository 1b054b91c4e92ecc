"""A small Flight SQL server on loopback. DuckDB runs the SQL, and a cookie names each session."""

from uuid import uuid4

import duckdb
import pyarrow as pa
from google.protobuf.any_pb2 import Any
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from pyarrow import flight

NO_INFO = pa.schema([("info_name", pa.uint32())]).empty_table()


def fields(message):
    """Of a protobuf message, by their numbers in FlightSql.proto and Flight.proto."""
    return {field.field_number: field.data for field in UnknownFieldSet(Empty.FromString(message))}


def command(descriptor):
    packed = Any.FromString(descriptor.command)
    return packed.type_url.rpartition(".")[2], fields(packed.value)


class Cookie(flight.ServerMiddleware):
    def __init__(self, session):
        self.session = session

    def sending_headers(self):
        return {"set-cookie": f"session={self.session}"}


class Cookies(flight.ServerMiddlewareFactory):
    def start_call(self, info, headers):
        return Cookie(headers["cookie"][0].removeprefix("session=") if "cookie" in headers else uuid4().hex)


class FlightSqlServer(flight.FlightServerBase):
    def __init__(self):
        super().__init__("grpc://127.0.0.1:0", middleware={"cookie": Cookies()})
        self.url = f"grpc://127.0.0.1:{self.port}"
        self.database = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.sessions, self.answers, self.queries, self.batch_bytes = {}, {}, [], []
        self.admits_duckdb = False

    def session(self, context):
        return self.sessions.setdefault(context.get_middleware("cookie").session, self.database.cursor())

    def get_flight_info(self, context, descriptor):
        kind, given = command(descriptor)
        answer = self.answer(context, given[1].decode()) if kind == "CommandStatementQuery" else NO_INFO
        self.answers[ticket := uuid4().bytes] = answer
        endpoints = [] if answer is NO_INFO else [flight.FlightEndpoint(ticket, [])]
        return flight.FlightInfo(answer.schema, descriptor, endpoints, -1, -1)

    def answer(self, context, sql):
        self.queries.append(sql)
        if "'busy'" in sql or ("pragma_version" in sql and not self.admits_duckdb):
            raise flight.FlightUnavailableError("Try again later")
        return self.session(context).sql(sql).to_arrow_table()

    def do_get(self, context, ticket):
        return flight.RecordBatchStream(self.answers.pop(ticket.ticket))

    def do_put(self, context, descriptor, reader, writer):
        kind, given = command(descriptor)
        if kind == "CommandStatementIngest":
            rows = reader.read_all()
            self.batch_bytes += [batch.nbytes for batch in rows.to_batches()]
            self.session(context).from_arrow(rows).insert_into(f"{given[3].decode()}.{given[2].decode()}")
        else:
            self.session(context).execute(given[1].decode())
        writer.write(pa.py_buffer(b"\x08\x01"))  # DoPutUpdateResult

    def do_action(self, context, action):
        if action.type == "SetSessionOptions":
            name, value = fields(fields(action.body.to_pybytes())[1]).values()
            self.session(context).execute(f"set {name.decode()} = '{fields(value)[1].decode()}'")
        return [b""]
