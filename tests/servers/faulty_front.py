"""An HTTP front on loopback, such as a gateway or a load balancer, that fails one request and passes on the rest."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BUSY = (429, 502, 503, 504)
OF_ONE_HOP = ("transfer-encoding", "content-length", "connection")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        """The request lines would bury a real error."""


class Relay(Handler):
    def setup(self):
        super().setup()
        self.server.connections += 1

    def relay(self):
        body, front = self.read_body(), self.server
        with front.lock:
            chosen = front.sign is not None and front.sign.encode() in self.requestline.encode() + body
            front.seen += chosen
            fails = chosen and front.seen <= front.times
        if not fails:
            return self.pass_on(body)
        if isinstance(front.fault, int):
            return self.reply(front.fault, [("Retry-After", "0"), ("Content-Length", 0)], b"")
        self.wfile.write(front.fault)
        self.close_connection = True

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay

    def pass_on(self, body):
        headers = {name: value for name, value in self.headers.items() if name.lower() != "transfer-encoding"}
        with closing(HTTPConnection("127.0.0.1", self.server.target_port)) as target:
            target.request(self.command, self.path, body or None, headers)
            answer = target.getresponse()
            content = answer.read()
        kept = [(name, value) for name, value in answer.getheaders() if name.lower() not in OF_ONE_HOP]
        self.reply(
            answer.status, [*kept, ("Content-Length", answer.getheader("Content-Length", len(content)))], content
        )

    def reply(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


class Front(ThreadingHTTPServer):
    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target_port, self.port, self.lock = target_port, self.server_port, threading.Lock()
        self.connections = 0
        self.fail(None, None)

    def fail(self, sign, fault, times=1):
        """Fail the next request whose first line or body holds `sign`. `seen` counts those that do.

        `fault` is a status, or the bytes to send before the connection is closed.
        """
        self.sign, self.fault, self.times, self.seen = sign, fault, times, 0


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
