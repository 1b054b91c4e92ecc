"""A real MinIO on loopback, which unlike SeaweedFS holds a login to a policy."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from helpers import eventually, program

ROOT, LOGIN, SECRET = "root", "bench", "wJalr/K7MDENG+bPxRfiSECRET"
BUCKET, PREFIX = "lake", "team/a"
DOCUMENTED_POLICY = {
    "Version": "2012-10-17",
    "Statement": [
        {
            "Effect": "Allow",
            "Action": ["s3:ListBucket"],
            "Resource": [f"arn:aws:s3:::{BUCKET}"],
            "Condition": {"StringLike": {"s3:prefix": [f"{PREFIX}/benchgate/*"]}},
        },
        {
            "Effect": "Allow",
            "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
            "Resource": [f"arn:aws:s3:::{BUCKET}/{PREFIX}/benchgate/*"],
        },
    ],
}


@dataclass(frozen=True)
class Minio:
    port: int
    client: list[str]

    def url(self, login=LOGIN):
        return f"s3://{login}:{SECRET}@{BUCKET}/{PREFIX}?endpoint=http://127.0.0.1:{self.port}"

    def mc(self, *arguments, check=True):
        environment = {"MC_HOST_test": f"http://{ROOT}:{SECRET}@127.0.0.1:{self.port}", "PATH": os.environ["PATH"]}
        command = [*self.client, *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=check)

    def objects(self):
        """All of the bucket's, with the empty ones that mark a folder."""
        lines = self.mc("ls", "--recursive", "--json", f"test/{BUCKET}").stdout.splitlines()
        return sorted(json.loads(line)["key"] for line in lines)


@contextmanager
def minio(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"ROOT_USER": ROOT, "ROOT_PASSWORD": SECRET, "BROWSER": "off", "UPDATE": "off", "CI_CD": "on"}
    environment = {"HOME": str(folder), **{f"MINIO_{name}": value for name, value in settings.items()}}
    command = [program("minio"), "server", "--address", f"127.0.0.1:{port}", "data"]
    server = Minio(port, [program("mc"), "--config-dir", str(folder / "mc")])
    (policy := folder / "policy.json").write_text(json.dumps(DOCUMENTED_POLICY))
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        eventually(lambda: process.poll() is not None or not server.mc("mb", f"test/{BUCKET}", check=False).returncode)
        assert process.poll() is None, (folder / "log").read_text()
        server.mc("admin", "user", "add", "test", LOGIN, SECRET)
        server.mc("admin", "policy", "create", "test", "documented", policy)
        server.mc("admin", "policy", "attach", "test", "documented", "--user", LOGIN)
        yield server
    finally:
        process.kill()
        process.wait()
