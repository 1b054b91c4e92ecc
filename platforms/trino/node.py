"""A private Trino node on loopback: where its programs are, and how it is configured."""

import json
import os
import re
import shutil
import signal
import socket
import sys
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from ...contracts.errors import PlatformError, invalid
from ...contracts.storage import ObjectStore
from ...machine.memory import cores, memory_bytes
from ..engine import Setup, size_in_bytes
from ..private_server import FOLDER, Launch, PrivateServer, find_program
from .connection import Login

INSTALL = (
    "micromamba create -y -p ~/trino -c conda-forge trino-server"
    " && mkdir -p ~/.local/bin && ln -s ~/trino/bin/trino-server ~/.local/bin/"
)
PLUGINS = {"iceberg": "iceberg", "hive": "hive", "delta_lake": "delta-lake"}  # connector -> its folder
CATALOGS = {"parquet": "hive", "iceberg": "iceberg", "delta": "delta_lake"}
OUTSIDE_HEAP_MB, LEAST_LIMIT_MB = 600, 1536  # classes, compiled code and stacks are outside the heap
START_SECONDS = 600
# At INFO it lists its settings, an access key among them. The others warn at every start.
LOG_LEVELS = {
    "": "WARN",
    "org.glassfish": "ERROR",
    "io.trino.memory": "ERROR",
    "io.trino.metadata": "ERROR",
    "io.trino.server.PluginManager": "INFO",
    "io.trino.connector": "INFO",
}
JAVA_OPTIONS = (
    *("-XX:+UseG1GC", "-XX:+ExitOnOutOfMemoryError", "-XX:-UsePerfData", "-XX:ReservedCodeCacheSize=256M"),
    *("-XX:PerMethodRecompilationCutoff=10000", "-XX:PerBytecodeRecompilationCutoff=10000"),
    *("-XX:+UnlockDiagnosticVMOptions", "-Djdk.attach.allowAttachSelf=true"),
    "-XX:+IgnoreUnrecognizedVMOptions",  # a release may run on a later Java, which has dropped an option
    *("-Djdk.nio.maxCachedBufferSize=2000000", "-Dfile.encoding=UTF-8", "-Duser.timezone=UTC"),
)
SINCE_JAVA_22, SINCE_JAVA_23, SINCE_S3_RETRIES, NEWEST = 447, 464, 449, sys.maxsize  # releases of Trino
JAVA_OPTIONS_BY_RELEASE = {
    "-XX:GCLockerRetryAllocationCount=32": range(SINCE_JAVA_22),
    "-XX:G1NumCollectionsKeepPinned=10000000": range(SINCE_JAVA_22, SINCE_JAVA_23),  # Trino demands it before 22.0.2
    "-XX:+EnableDynamicAgentLoading": range(SINCE_JAVA_22, NEWEST),
    "--add-modules=jdk.incubator.vector": range(SINCE_JAVA_22, NEWEST),
}


def find_installation() -> tuple[Path, Path]:
    """Trino's folder and its Java. `trino-server` is conda-forge's script, or a link to a tarball's bin/launcher."""
    program = find_program("Trino", "trino-server", INSTALL)
    prefix = program.parents[1]
    home = next((each for each in (prefix / "opt/trino-server", prefix) if (each / "plugin/iceberg").is_dir()), None)
    places = [prefix / "bin", Path(os.environ.get("JAVA_HOME", prefix), "bin"), *os.get_exec_path()]
    java = shutil.which("java", path=os.pathsep.join(map(str, places)))
    if not (home and java):
        missing = "Java" if home else "Iceberg plugin"
        cause = "The installation is incomplete, or that program is not Trino's."
        raise PlatformError(
            "PLATFORM_NOT_INSTALLED", f"No {missing} was found for {program}.", cause, f"Run: {INSTALL}"
        )
    return home, Path(java)


def release_of(home: Path) -> int:
    """Its jars are named like trino-spi-434.jar, and later like io.trino_trino-spi-476.jar."""
    if found := re.search(r"trino-spi-(\d+)", " ".join(jar.name for jar in home.glob("lib/*.jar"))):
        return int(found[1])
    cause = "The installation is incomplete: its folder lib has no trino-spi jar."
    raise PlatformError(
        "PLATFORM_NOT_INSTALLED", f"The release of Trino in {home} is unknown.", cause, f"Run: {INSTALL}"
    )


class Node:
    """It has no passwords without TLS, so it admits only one user, whose name is secret."""

    def __init__(self, setup: Setup) -> None:
        limit = setup.settings.get("memory_limit")
        megabytes = size_in_bytes(limit) // 2**20 if limit else max(LEAST_LIMIT_MB, memory_bytes() // 2**21)
        if megabytes < LEAST_LIMIT_MB:
            message = f"Trino cannot run in a memory_limit of {limit}."
            raise invalid("settings", message, f"Pass --set memory_limit={LEAST_LIMIT_MB}MB or more.")
        heap, threads = (megabytes - OUTSIDE_HEAP_MB) * 9 // 10, int(setup.settings.get("threads", cores()))
        self.settings = {"threads": str(threads), "memory_limit": f"{megabytes}MB", "heap": f"{heap}MB"}
        self.server = PrivateServer("Trino", setup.folder / "server")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.login = Login("127.0.0.1", free.getsockname()[1], self.server.password, CATALOGS, is_private=True)
        home, java = find_installation()
        release = release_of(home)
        plugins = setup.folder.absolute() / "plugins"  # loading all of them would take several times as long
        shutil.rmtree(plugins, ignore_errors=True)
        plugins.mkdir()
        for name in PLUGINS.values():
            (plugins / name).symlink_to(home / "plugin" / name)
        properties = {"config": f"{FOLDER}/config.properties", "plugin.dir": plugins, "java.io.tmpdir": FOLDER}
        command = [java, "-cp", home / "lib/*", f"-Xmx{heap}m", f"-XX:ActiveProcessorCount={threads}", *JAVA_OPTIONS]
        command += [option for option, releases in JAVA_OPTIONS_BY_RELEASE.items() if release in releases]
        command += [*(f"-D{name}={value}" for name, value in properties.items()), "io.trino.server.TrinoServer"]
        files = self._configuration(heap, threads) | self._catalogs(setup.object_store, release)
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "MALLOC_ARENA_MAX": "4", "AWS_EC2_METADATA_DISABLED": "true"}
        environment["BENCHGATE_METASTORE"] = f"file://{self.server.folder}/metastore"
        if store := setup.object_store:
            environment |= {"BENCHGATE_ACCESS_KEY": store.access_key, "BENCHGATE_SECRET_KEY": store.secret_key}
        stop = signal.SIGKILL  # commits are files
        launch = Launch(command, files=files, environment=environment, works_in_folder=True, clean_stop=stop)
        self.server.start(launch, self._is_ready, START_SECONDS)

    def _configuration(self, heap: int, threads: int) -> dict[str, str]:
        user, port = self.login.user, self.login.port
        rules = {
            "catalogs": [{"user": user, "allow": "all"}],
            "queries": [{"user": user, "allow": ["execute", "view", "kill"]}],
            "procedures": [{"user": user, "privileges": ["EXECUTE"]}],
        }
        config = {
            **{"node.environment": "benchgate", "node.bind-ip": "127.0.0.1", "node.internal-address": "127.0.0.1"},
            **{"http-server.http.port": port, "discovery.uri": f"http://127.0.0.1:{port}", "web-ui.enabled": "false"},
            **{"http-server.log.enabled": "false", "log.levels-file": f"{FOLDER}/log.properties"},
            "internal-communication.shared-secret": self.server.password,
            "catalog.management": "dynamic",  # static ones have "no nodes available" just after the start
            "access-control.config-files": f"{FOLDER}/access",
            **{"query.max-memory": f"{heap}MB", "query.max-memory-per-node": f"{heap * 2 // 3}MB"},
            **{"spill-enabled": "true", "spiller-spill-path": f"{FOLDER}/spill"},
            **{"spiller-max-used-space-threshold": "1", "max-spill-per-node": "1PB", "query-max-spill-per-node": "1PB"},
            **{"task.max-worker-threads": threads, "query.max-history": 10, "query.min-expire-age": "30s"},
        }
        return {
            "config.properties": _lines(config),
            "log.properties": _lines(LOG_LEVELS),
            "access": _lines({"access-control.name": "file", "security.config-file": f"{FOLDER}/rules.json"}),
            "rules.json": json.dumps(rules),
        }

    def _catalogs(self, store: ObjectStore | None, release: int) -> dict[str, str]:
        """They share a metastore in the server's folder. Keys come from the environment, so no file holds them.

        They lie in the default folder, since releases differ in where they take `catalog.config-dir`.
        """
        shared = {"hive.metastore.catalog.dir": "${ENV:BENCHGATE_METASTORE}"}
        shared["fs.hadoop.enabled"] = "true"  # it serves file://, and is off by default since release 458
        if store:
            shared |= {"fs.native-s3.enabled": "true", "s3.path-style-access": "true"}
            shared |= {"s3.endpoint": store.endpoint, "s3.region": store.region}
            shared |= {f"s3.aws-{key}-key": f"${{ENV:BENCHGATE_{key.upper()}_KEY}}" for key in ("access", "secret")}
            if release >= SINCE_S3_RETRIES:
                shared["s3.max-error-retries"] = "1"  # the least that it takes, which it counts as attempts
        own = {
            "iceberg": {
                "iceberg.catalog.type": "TESTING_FILE_METASTORE",
                "iceberg.register-table-procedure.enabled": "true",
            },
            "hive": {
                "hive.metastore": "file",
                "hive.parquet.time-zone": "UTC",
                "hive.timestamp-precision": "MICROSECONDS",
            },
            "delta_lake": {
                "hive.metastore": "file",
                "delta.register-table-procedure.enabled": "true",
                "delta.enable-non-concurrent-writes": "true",
            },
        }
        return {
            f"etc/catalog/{name}.properties": _lines({"connector.name": name, **shared, **own[name]}) for name in own
        }

    def _is_ready(self) -> bool:
        connection = HTTPConnection("127.0.0.1", self.login.port, timeout=5)
        try:
            connection.request("GET", "/v1/info")
            return json.load(connection.getresponse()).get("starting") is False
        except (OSError, HTTPException, ValueError):
            return False
        finally:
            connection.close()


def _lines(properties: dict[str, object] | dict[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in properties.items())
