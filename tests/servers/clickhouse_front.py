"""A loopback HTTP front over chdb, for the real HTTP client to talk to. Prints its port, and ends with its input.

It checks logins and hands statements, settings and Parquet bodies to the engine. It has no TLS, compression or cluster.
Some logins meet what a real deployment can do: see `as_met_by`.
"""

import base64
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import closing, contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

from faulty_front import Handler

PASSWORD = "s3cret/p@ss word"
LOGINS = {f"{user}:{PASSWORD}" for user in ("tester", "reader", "balanced", "cloud", "stubborn", "blind")}
OPEN_TO_ALL = ("system.settings", "system.tables", "system.columns")
USERS = Path("users.xml")
TRANSPORT = re.compile(r"query|query_id|database|wait_end_of_query|client_protocol_version|.*http.*")


class Front(Handler):
    def do_POST(self):
        body = self.read_body()
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if login not in LOGINS:
            return self.refuse(403, "Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
        try:
            self.reply(200, self.run(dict(parse_qsl(urlsplit(self.path).query)), body, login.partition(":")[0]))
        except RuntimeError as error:
            self.refuse(500, str(error))

    def run(self, arguments, body, user):
        with closing(connect()) as engine, tempfile.NamedTemporaryFile(dir=".") as upload:
            if "database" in arguments:
                engine.query(f"use {arguments['database']}")
            settings = {name: value for name, value in arguments.items() if not TRANSPORT.fullmatch(name)}
            sql = arguments.get("query") or as_met_by(user, body.decode())
            check_system_tables(sql)
            if sql.startswith("drop database"):
                settings.setdefault("max_table_size_to_drop", 1)  # a server's default is 50 GB
            settings["readonly"] = int(user == "reader")
            engine.query("set " + ", ".join(f"{name} = '{value}'" for name, value in settings.items()))
            if sql.endswith("FORMAT Parquet"):
                upload.write(body)
                upload.flush()
                sql = sql.replace("FORMAT Parquet", f"FROM INFILE '{upload.name}' FORMAT Parquet")
            return engine.query(sql, "TabSeparated").bytes()

    def refuse(self, status, message):
        self.reply(status, message.encode(), {"X-ClickHouse-Exception-Code": re.search(r"Code: (\d+)", message)[1]})

    def reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def as_met_by(user, sql):
    if user == "balanced":
        return sql.replace("hostName()", "toString(generateUUIDv4())")
    if user == "cloud":
        settings = "(select * replace (if(name = 'cloud_mode', '1', value) as value) from system.settings)"
        replicas = "(select 'default' as cluster from numbers(3))"
        return sql.replace("system.settings", settings).replace("system.clusters", replicas)
    if user == "stubborn" and sql.startswith("kill"):
        return "select 'cant_cancel', 'an id'"
    if user == "blind" and sql.startswith("kill"):
        raise RuntimeError("Code: 497. DB::Exception: Not enough privileges: SELECT ON system.processes")
    return sql


def check_system_tables(sql):
    """A server wants a grant for most of them, and chdb for none."""
    for table in re.findall(r"\bsystem\.\w+", sql) if USERS.exists() else ():
        if table not in OPEN_TO_ALL and f"GRANT SELECT ON {table}<" not in USERS.read_text():
            raise RuntimeError(f"Code: 497. DB::Exception: Not enough privileges: SELECT ON {table}")


def connect():
    import chdb

    return chdb.connect("file:front?config-file=config.xml" if Path("config.xml").exists() else "file:front")


def url(port, user="tester", password=PASSWORD):
    return f"clickhouse://{user}:{quote(password, safe='')}@127.0.0.1:{port}"


@contextmanager
def front_in(folder, grants=()):
    """Gives its port. With `grants`, which name no user, every login has only those, and the engine enforces them."""
    if grants:
        queries = "".join(f"<query>{grant}</query>" for grant in grants)
        user = f"<default><password/><profile>default</profile><grants>{queries}</grants></default>"
        (folder / USERS).write_text(f"<clickhouse><profiles><default/></profiles><users>{user}</users></clickhouse>")
        (folder / "config.xml").write_text(f"<clickhouse><users_config>{folder / USERS}</users_config></clickhouse>")
    with subprocess.Popen(
        [sys.executable, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder
    ) as front:
        try:
            yield int(front.stdout.readline())
        finally:
            front.kill()


if __name__ == "__main__":
    with closing(connect()), ThreadingHTTPServer(("127.0.0.1", 0), Front) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(server.server_port, flush=True)
        sys.stdin.read()
