"""Fork each worker from a process that has done its imports, which are most of what a small run costs.

The worker runs the same command, with the same files, folder and environment. One under another Python, or with other
variables, starts as usual. So do all those of a command that runs in a process of its own.
"""

import fcntl
import gc
import json
import os
import select
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

# Not Polars, which reads variables on import that its engines set first, nor chdb, which starts threads.
IMPORTED = (
    *("benchgate.platforms.worker.host", "pyarrow.compute", "pyarrow.parquet", "pyarrow.dataset", "pandas"),
    *("duckdb", "datafusion", "clickhouse_connect", "psycopg", "pymysql"),
)
NOT_READ_AT_START = (
    *("BENCHGATE_", "PREFECT_", "PYTEST_", "PYDANTIC_", "AWS_", "_RJEM_", "DO_NOT_TRACK", "NO_PROXY"),
    *("SQLITE_", "PG", "POLARS_", "TOKIO_", "JAVA_", "SPARK_", "COLUMNS"),
)


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if not name.upper().startswith(NOT_READ_AT_START)}


class Forked:
    """As much of `Popen` as a worker's parent uses. The pipe gives the process's id, and later its exit code."""

    def __init__(self, stdin, news):
        self.stdin, self._news = stdin, news
        self.pid, self.returncode = int(news.readline()), None

    def wait(self, timeout=None):
        if self.returncode is None:
            watched = select.poll()
            watched.register(self._news)
            if not watched.poll(None if timeout is None else 1000 * timeout):
                raise subprocess.TimeoutExpired("worker", timeout)
            with self._news:
                self.returncode = int(self._news.readline())
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def kill(self):
        if self.poll() is None:
            os.kill(self.pid, 9)


class Template:
    """It starts when the first worker does, and ends with the tests."""

    def __init__(self):
        self.environment, self.process, self.lock = dict(os.environ), None, threading.Lock()
        self.requests, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def popen(self, command, **options):
        if command[:2] != [sys.executable, "-c"] or _read_at_start(options["env"]) != _read_at_start(self.environment):
            return subprocess.Popen(command, **options)
        with self.lock:
            self.process = self.process or subprocess.Popen(
                [sys.executable, "-P", __file__], stdin=self._theirs, env=self.environment, start_new_session=True
            )
            self._theirs.close()
        (their_input, stdin), (news, their_news) = os.pipe(), os.pipe()
        files = {0: their_input, 1: options["stdout"].fileno(), 2: options["stderr"].fileno()}
        files |= {number: number for number in options["pass_fds"]}
        request = [command[2:], os.path.abspath(options["cwd"]), dict(options["env"]), list(files)]  # noqa: PTH100
        socket.send_fds(self.requests, [json.dumps(request).encode()], [their_news, *files.values()])
        os.close(their_input)
        os.close(their_news)
        return Forked(os.fdopen(stdin, "wb"), os.fdopen(news, "rb", buffering=0))

    def close(self):
        self.requests.close()
        self._theirs.close()
        if self.process:
            self.process.wait()


@contextmanager
def forked_workers():
    if sys.platform != "linux":  # elsewhere a fork is not safe without an exec
        yield
        return
    template = Template()
    forking = SimpleNamespace(**vars(subprocess) | {"Popen": template.popen})
    try:
        with patch("benchgate.platforms.worker.process.subprocess", forking):
            yield
    finally:
        template.close()


def _be_worker(news, files, arguments, folder, environment, numbers):
    os.setsid()
    os.write(news, b"%d\n" % os.getpid())  # only now can its group be killed
    os.close(news)
    out_of_the_way = [fcntl.fcntl(file, fcntl.F_DUPFD, max(numbers) + 1) for file in files]
    for file in files:
        os.close(file)
    for file, number in zip(out_of_the_way, numbers, strict=True):
        os.dup2(file, number)
        os.close(file)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["-c", *arguments[1:]]
    exec(arguments[0], {"__name__": "__main__"})


def _in_a_fork(work, *arguments):
    if child := os.fork():
        return child
    try:
        work(*arguments)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _wait_for_worker(request, news, *files):
    worker = _in_a_fork(_be_worker, news, files, *json.loads(request))
    for file in files:
        os.close(file)
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    with suppress(BrokenPipeError):
        os.write(news, b"%d\n" % code)


def main():
    for name in IMPORTED:
        import_module(name)
    gc.freeze()
    requests = socket.fromfd(0, socket.AF_UNIX, socket.SOCK_SEQPACKET)
    while True:
        request, files, *_ = socket.recv_fds(requests, 2**20, 16)
        if not request:
            return
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        _in_a_fork(lambda *given: requests.close() or _wait_for_worker(*given), request, *files)
        for file in files:
            os.close(file)


if __name__ == "__main__":
    main()
