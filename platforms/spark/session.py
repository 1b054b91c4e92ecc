"""The three ways to reach Spark: local mode, a standalone master, and Spark Connect."""

import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from uuid import uuid4

from ...contracts.errors import PlatformError, invalid
from ...machine.memory import memory_bytes
from ..engine import Setup, size_in_bytes
from .standalone import check_spark_home, executor_memory

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"
OLDEST_JAVA = 17
LEAST_MEMORY = "512mb"
CONNECT_SECONDS = 5
IDLE_SECONDS = 120  # then the client connects anew, as a load balancer may have dropped the connection silently
EXECUTOR_SECONDS = 120
SETTLE_SECONDS = 4
DEFAULT_PORTS = {"spark": 7077, "sc": 15002}
SQL_OPTIONS = {
    "shuffle_partitions": "spark.sql.shuffle.partitions",
    "broadcast_threshold": "spark.sql.autoBroadcastJoinThreshold",
    "adaptive": "spark.sql.adaptive.enabled",
}
SQL_SETTINGS = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    "spark.sql.autoBroadcastJoinThreshold": "32mb",
    "spark.sql.join.preferSortMergeJoin": "false",
    "spark.sql.files.maxRecordsPerFile": "500000",  # a delete rewrites whole files
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.variable.substitute": "false",  # or ${...} in a literal would be replaced
}
APPLICATION_SETTINGS = {
    "spark.app.name": "benchgate",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.scheduler.mode": "FAIR",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.codegen.cache.maxEntries": "2000",  # compiled code, not results; one pass overflows the default
    "spark.sql.artifact.isolation.enabled": "false",
    # A retry would hide a failure inside a timing. Spark refuses to exclude executors unless it may retry.
    **dict.fromkeys(("spark.task.maxFailures", "spark.stage.maxConsecutiveAttempts"), "1"),
    **{f"spark.hadoop.fs.s3a.{name}": "0" for name in ("attempts.maximum", "retry.limit", "retry.throttle.limit")},
    "spark.excludeOnFailure.enabled": "false",
}


def is_connect(url: str | None) -> bool:
    return (url or "").startswith("sc://")


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home) / "bin" / "java" if home else "java")
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', said)
    if not version or int(version[1]) < OLDEST_JAVA:
        found = f"Java {version[1]}" if version else "no working Java"
        where = "in JAVA_HOME" if home else "on the PATH"
        raise PlatformError(
            "PLATFORM_NOT_INSTALLED",
            f"Spark needs Java {OLDEST_JAVA} or later, and there is {found} {where}.",
            "Java is not installed, or JAVA_HOME or the PATH leads to the wrong one.",
            "Run: sudo apt-get install default-jre-headless (on macOS: brew install openjdk@17), and check JAVA_HOME.",
        )


def start_spark(setup: Setup) -> "SparkSession":
    if size_in_bytes(setup.settings.get("memory_limit", LEAST_MEMORY)) < size_in_bytes(LEAST_MEMORY):
        raise invalid("settings", "Spark cannot start in less than 512 MB.", "Set memory_limit to 512MB or more.")
    start = _connect if is_connect(setup.url) else _standalone if setup.url else _local
    spark = start(setup)
    defaults = {**SQL_SETTINGS, "spark.sql.shuffle.partitions": 2 * task_slots(spark, setup.url)}
    if setup.design.is_source:
        defaults["spark.sql.ansi.doubleQuotedIdentifiers"] = "false"
    chosen = {SQL_OPTIONS[name]: value for name, value in setup.settings.items() if name in SQL_OPTIONS}
    patient = {"spark.sql.broadcastTimeout": -1}  # by default 300 s, whatever our own time limit
    ours = {name: value for name, value in (defaults | patient).items() if name not in setup.native_settings}
    native = setup.native_settings if is_connect(setup.url) else {}  # our own application has started with them
    for name, value in {**ours, **native, **chosen}.items():
        spark.conf.set(name, value)
    return spark


def task_slots(spark: "SparkSession", url: str | None) -> int:
    if is_connect(url):  # a range is cut into one partition for each slot
        return spark.sql("select distinct spark_partition_id() from range(100000)").count()
    return spark.sparkContext.defaultParallelism


def count_executors(spark: "SparkSession", url: str | None) -> int:
    if is_connect(url):  # its clients cannot list executors, so see how many serve a job that fills every slot
        command_line = "java_method('java.lang.System', 'getProperty', 'sun.java.command')"  # holds the executor's id
        return spark.sql(f"select distinct {command_line} from range(100000)").count()
    context: Any = spark.sparkContext
    return context._jsc.sc().getExecutorMemoryStatus().size() - 1 if url else 1


def _local(setup: Setup) -> "SparkSession":
    for name in [name for name in os.environ if name.startswith(("SPARK_", "HADOOP_"))]:
        if name not in setup.environment:
            del os.environ[name]
    quarter_of_memory = memory_bytes() // 4
    memory = size_in_bytes(setup.settings["memory_limit"]) if "memory_limit" in setup.settings else quarter_of_memory
    master = f"local[{setup.settings.get('threads', '*')}]"
    settings = {"spark.master": master, "spark.driver.memory": f"{memory // 2**20}m"}
    return _launch(_prepared(setup, LOOPBACK, settings))


def _standalone(setup: Setup) -> "SparkSession":
    host, port, our_address = _reach(setup.url or "")
    settings = {"spark.master": f"spark://{f'[{host}]' if ':' in host else host}:{port}", "spark.driver.memory": "2g"}
    if "threads" in setup.settings:
        settings["spark.cores.max"] = setup.settings["threads"]
    if "memory_limit" in setup.settings:
        settings["spark.executor.memory"] = setup.settings["memory_limit"]
    check_spark_home()
    try:
        settings = _prepared(setup, our_address, settings)
        spark = _launch(settings | executor_memory(host, port, settings))
    except Exception as error:
        raise _unreachable(f"No Spark master at {host}:{port} accepted the application.") from error
    _await_executors(spark, setup.url)
    return spark


def _await_executors(spark: "SparkSession", url: str | None) -> None:
    """The master does not say how many will come, so wait until their number has stopped growing."""
    count, changed = 0, time.monotonic()
    while time.monotonic() - changed < (SETTLE_SECONDS if count else EXECUTOR_SECONDS):
        time.sleep(0.2)
        if (now := count_executors(spark, url)) != count:
            count, changed = now, time.monotonic()
    if not count:
        spark.stop()
        raise PlatformError(
            "PLATFORM_UNREACHABLE",
            f"The Spark master gave no executor within {EXECUTOR_SECONDS} s.",
            "Its workers are busy, have less memory than memory_limit, or cannot connect back to this machine.",
            "Look at the master's list of workers and applications, then retry.",
        )


def _launch(settings: dict[str, str]) -> "SparkSession":
    from pyspark.sql import SparkSession

    return SparkSession.Builder().config(map={**settings}).getOrCreate()


def _prepared(setup: Setup, our_address: str, settings: dict[str, str]) -> dict[str, str]:
    """Set up the environment for the driver's JVM, and return all its settings."""
    import pyspark

    for name in ("SPARK_REMOTE", "SPARK_API_MODE", "SPARK_CONNECT_MODE_ENABLED", "PYSPARK_SUBMIT_ARGS"):
        os.environ.pop(name, None)
    home = os.environ.get("SPARK_HOME") or str(Path(pyspark.__file__).parent)
    os.environ.update(SPARK_HOME=home, SPARK_LOCAL_IP=our_address)
    (scratch := setup.folder.absolute() / "scratch").mkdir(parents=True, exist_ok=True)
    escaped = re.sub(r'["\\]', r"\\\g<0>", str(scratch))
    places = {
        "spark.driver.host": our_address,
        "spark.driver.bindAddress": our_address,
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.driver.extraJavaOptions": f'-XX:+UseParallelGC -XX:-UsePerfData "-Djava.io.tmpdir={escaped}"',
    }
    jars = list(map(str, setup.jars))  # a plug-in must be on the class path before the JVM starts
    places |= {"spark.jars": ",".join(jars), "spark.driver.extraClassPath": ":".join(jars)} if jars else {}
    return {**APPLICATION_SETTINGS, **places, **settings, **setup.native_settings}


def _connect(setup: Setup) -> "SparkSession":
    from pyspark.errors import PySparkException, PySparkValueError
    from pyspark.sql.connect.client.core import DefaultChannelBuilder
    from pyspark.sql.connect.session import SparkSession

    if fixed := sorted(setup.settings.keys() - SQL_OPTIONS.keys()):
        message = f"A Spark Connect client cannot set {' or '.join(fixed)}."
        raise invalid("settings", message, "Leave it out, and set it where the server is started.")
    if setup.jars:
        raise invalid("jar", "A Spark Connect client cannot change the class path.", "Start the server with the jars.")
    host, port, _ = _reach(setup.url or "")
    try:
        channel = DefaultChannelBuilder(setup.url or "", [("grpc.client_idle_timeout_ms", IDLE_SECONDS * 1000)])
        channel.set(channel.PARAM_SESSION_ID, str(uuid4()))  # we would change, and then end, one that the URL names
        spark: Any = SparkSession(channel)
    except PySparkValueError:
        raise _malformed() from None
    # A retry would hide a failure inside a timing. Reattaching is one too, which no policy governs.
    spark.client.disable_reattachable_execute().set_retry_policies([])
    try:
        spark.conf.get("spark.sql.ansi.enabled")
    except PySparkException as error:
        if re.search("UNAUTHENTICATED|PERMISSION_DENIED", str(error)):
            raise PlatformError(
                "PLATFORM_LOGIN_REFUSED",
                f"The Spark Connect server at {host}:{port} refused the login.",
                "The token is missing, wrong or expired.",
                "Store the URL again with `benchgate connection add`, as sc://host:port/;token=TOKEN.",
            ) from None
        raise _unreachable(f"What listens at {host}:{port} did not answer as a Spark Connect server.") from error
    return spark


def allow_retries(spark: Any) -> None:
    """For a Spark Connect session whose timed work is over."""
    from pyspark.sql.connect.client.retries import DefaultPolicy

    spark.client.set_retry_policies([DefaultPolicy(max_retries=2)])  # the default keeps trying for ten minutes


def _reach(url: str) -> tuple[str, int, str]:
    """Host, port, and our own address on the way there. Spark itself takes minutes to give up on a closed port."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
    except (ValueError, KeyError):
        raise _malformed() from None
    if not host:
        raise _malformed()
    try:
        with socket.create_connection((host, port), CONNECT_SECONDS) as probe:
            return host, port, probe.getsockname()[0]
    except OSError as error:
        raise _unreachable(f"Spark cannot be reached at {host}:{port}: {error.strerror or error}.") from None


def _malformed() -> Exception:
    forms = "Store it as spark://host:port, or as sc://host:port with any parameters after `/;`."
    return invalid("connection", "The connection's URL is not one that Spark understands.", forms)


def _unreachable(message: str) -> PlatformError:
    return PlatformError(
        "PLATFORM_UNREACHABLE",
        message,
        "The server is down or of another Spark release, the host or port is wrong, or a firewall is in the way.",
        "Check the server, or store the right URL with `benchgate connection add`.",
    )
