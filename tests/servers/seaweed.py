"""A real S3 server on loopback, with one bucket and one pair of keys."""

import json
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import httpx
from helpers import eventually, program

from benchgate.contracts.errors import BenchgateError
from benchgate.storage.bucket_url import parse_bucket
from benchgate.storage.object_store import write_text

BUCKET, ACCESS_KEY, SECRET_KEY = "lake", "AKIAFORTESTS7Q2", "wJalr/K7MDENG+bPxRfiSECRET"
SERVICES = ("master", "volume", "filer", "s3")


@dataclass(frozen=True)
class S3:
    port: int

    def url(self, prefix=None, *, port=None, bucket=BUCKET, secret_key=SECRET_KEY):
        """For `connection add`. By default with a prefix that nothing else uses."""
        place = f"{bucket}/{prefix or secrets.token_hex(4)}"
        return f"s3://{ACCESS_KEY}:{secret_key}@{place}?endpoint=http://127.0.0.1:{port or self.port}&region=us-east-1"


@contextmanager
def seaweed(folder):
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    user = {"name": "tester", "credentials": credentials, "actions": ["Read", "Write", "List", "Tagging"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    for _ in range(5):  # another process may take a port before the server does
        names = [f"{service}.port{kind}" for service in SERVICES for kind in ("", ".grpc")]
        ports = dict(zip(names, _free_ports(len(names)), strict=True))
        data = folder / str(ports["s3.port"])
        data.mkdir()
        command = [program("weed"), "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-dir=."]
        command += ["-s3", "-s3.config=../s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
        command += ["-master.peers=none", "-master.volumeSizeLimitMB=1000", "-volume.max=64", "-volume.minFreeSpace=0"]
        command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        with (data / "log").open("w") as log:
            server = subprocess.Popen(command, cwd=data, stdout=log, stderr=log)
        try:
            eventually(lambda: server.poll() is not None or _takes_objects(ports), 240)  # noqa: B023
            if server.poll() is None:
                yield S3(ports["s3.port"])
                return
        finally:
            server.kill()
            server.wait()
    raise AssertionError((data / "log").read_text()[-3000:])


def _free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _takes_objects(ports):
    probe = parse_bucket(S3(ports["s3.port"]).url("ready"))
    try:
        httpx.get(f"http://127.0.0.1:{ports['s3.port']}/status", trust_env=False)
        httpx.post(f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/", trust_env=False)
        write_text(f"{probe.uri}/probe", "x" * 5000, probe.store)
    except (httpx.HTTPError, BenchgateError):
        return False
    return True
