"""A TCP proxy on loopback that can break a transfer in the middle."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

LARGE = 300_000  # bytes of one request or reply, which only a large table's file exceeds


class Proxy(socketserver.ThreadingTCPServer):
    """`fault` is None, "cut uploads", "cut downloads" or "garble downloads"."""

    daemon_threads, block_on_close = True, False

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target_port, self.port = target_port, self.server_address[1]
        self.fault, self.connections, self.faults = None, 0, 0


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        self.moved = {"uploads": 0, "downloads": 0}
        with socket.create_connection(("127.0.0.1", self.server.target_port)) as target:
            for each in (target, self.request):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pump, args=(target, self.request, "downloads"), daemon=True).start()
            self.pump(self.request, target, "uploads")

    def pump(self, source, sink, direction):
        with suppress(OSError):
            while block := source.recv(65536):
                before = self.moved[direction]
                self.moved = {"uploads": 0, "downloads": 0, direction: before + len(block)}
                if before <= LARGE < before + len(block) and (self.server.fault or "").endswith(direction):
                    self.server.faults += 1
                    if self.server.fault.startswith("cut"):
                        break
                    block = block[:-1] + bytes([block[-1] ^ 1])
                sink.sendall(block)
        for each in (source, sink):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


@contextmanager
def proxy_to(port):
    with Proxy(port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
