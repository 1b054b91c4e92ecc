"""Spark on an object store, through Hadoop's S3A client. pyspark lacks its jars, so the user supplies them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.errors import PlatformError
from ...contracts.storage import Address, ObjectStore
from ...storage.object_store import is_remote, key, remove_object

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CLIENT = "org.apache.hadoop.fs.s3a.S3AFileSystem"


def hadoop_uri(address: Address) -> str:
    """Spark takes a path without a scheme for one on the cluster's own file system."""
    return f"s3a://{key(address)}" if is_remote(address) else f"file:{Path(address).absolute()}"


def use_store(spark: "SparkSession", store: ObjectStore) -> None:
    """In the running session, since the settings that Spark starts with appear on its command line."""
    settings = {
        "endpoint": store.endpoint,
        "endpoint.region": store.region,
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": store.access_key,
        "secret.key": store.secret_key,
    }
    context: Any = spark.sparkContext
    configuration = context._jsc.hadoopConfiguration()
    for name, value in settings.items():
        configuration.set(f"fs.s3a.{name}", value)


def remove_file(folder: Address, name: str, store: ObjectStore | None) -> None:
    if store and is_remote(folder):
        remove_object(f"{folder}/{name}", store)
    else:
        Path(folder, name).unlink()
        Path(folder, f".{name}.crc").unlink(missing_ok=True)


def missing_jars() -> PlatformError:
    return PlatformError(
        "PLATFORM_NOT_INSTALLED",
        "Spark cannot read S3 without the jars of hadoop-aws and the AWS SDK bundle.",
        "pyspark lacks them, and benchgate downloads none. They must fit the release of Hadoop inside Spark.",
        "Run: benchgate platform add spark-s3 --from spark --jar hadoop-aws.jar --jar bundle.jar, and use --platform "
        "spark-s3. On a Spark Connect server, install them there.",
    )
