"""What the gates find, as plain values that a result records."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf

from .design import Built
from .sample import Record
from .storage import Address, ObjectStore, Snapshot, StorageFormat, StoredTable


class System(Record):
    os: str
    architecture: str
    cpu: str
    cores: int
    memory_bytes: int
    free_disk_bytes: int
    python: str


class RegisteredInfo(Record):
    """What `platform add` registered, with *** for each secret."""

    base: str = Field(description="The installed platform that it was made from.")
    digest: str = Field(description="Changes when the name is registered with other contents.")
    version: str | None
    connection: str | None
    settings: dict[str, str]
    native_settings: dict[str, str] = Field(description="Those outside the allow-list, by the engine's own names.")
    startup_sql: list[str]
    python: str | None
    jars: dict[str, str] = Field(description="Each one's SHA-256, by its path.")
    environment: dict[str, str]
    driver: str | None = None
    dialect: str | None = None

    def fields(self) -> dict[str, str]:
        """For people."""
        fields = {
            "made from": f"{'@'.join(filter(None, (self.base, self.version)))} (registration {self.digest})",
            "driver": self.driver,
            "dialect": self.dialect,
            "connection": self.connection,
            "own settings": ", ".join(map("=".join, (self.settings | self.native_settings).items())),
            "start-up SQL": "; ".join(self.startup_sql),
            "python": self.python,
            "jars": ", ".join(f"{jar} ({digest[:12]})" for jar, digest in self.jars.items()),
            "environment": ", ".join(map("=".join, self.environment.items())),
        }
        return {name: text for name, text in fields.items() if text}


class DataLocation(Record):
    uri: str = Field(description="benchgate's folder in the bucket.")
    endpoint: str
    region: str
    downloaded: bool = Field(description="The engine cannot read S3, so it loaded copies that were made off the clock.")

    def __str__(self) -> str:
        return f"{self.uri} at {self.endpoint}"


class Storage(Record):
    """Of the tables as the first query found them. With native storage, only the format is known."""

    format: StorageFormat = "native"
    read_only: bool = Field(default=False, description="The engine cannot write the format, so it ran no refresh.")
    compression: str | None = None
    files: int | None = Field(default=None, description="The Parquet files of all tables.")
    bytes: int | None = None
    largest_file_bytes: int | None = None
    row_groups: int | None = None
    largest_row_group_rows: int | None = None
    own_files: list[str] = Field(default=[], description="A workload's tables that were read from the user's files.")
    converted: dict[str, str] = Field(default={}, description="Its other tables, each with the reason.")


class VariantInfo(Record):
    """A change to a workload, as it applies to one platform. It holds none of the SQL."""

    name: str | None = Field(description="Its folder under variants/. Null for files that the command line named.")
    digest: str = Field(description="Of its rewrites and its design, whatever their comments and spacing.")
    rewrites: dict[str, str] = Field(description="The file of each, by query.")
    design: list[str] = Field(description="The files that were built on top of the workload's own design.")
    settings: dict[str, str]


class PlatformInfo(Record):
    name: str
    version: str | None = Field(default=None, description="Null if the run ended before the engine started.")
    build: str = ""
    release: str | None = Field(default=None, description="Of an embedded engine's package, as `platform@` takes it.")
    commit: str | None = Field(default=None, description="Of the git checkout that it came from; +changes if edited.")
    local_build: bool = Field(default=False, description="It came from another Python or a checkout, not a release.")
    underlying: str | None = Field(default=None, description="The engine that was found behind a driver.")
    settings: dict[str, str] = {}
    isolation: str | None = None
    nodes: int = 1
    physical_design: str = Field(default="", description="How the engine stores any table.")
    design: list[str] = Field(default=[], description="The statements that created, sorted and indexed the tables.")
    design_left_out: list[str] = Field(default=[], description="What the workload declares and was not built, and why.")
    design_beyond_keys: bool = Field(default=False, description="It got a workload's indexes, orders or encodings.")
    design_digest: str = Field(default="", description="Of a workload's design on it. Empty if there is none.")
    variant: VariantInfo | None = None
    storage: Storage = Storage()
    dialect_rules: list[str] = []
    adapter: str = Field(default="", description="A digest of the adapter's source.")
    overridden: dict[str, str] = Field(default={}, description="Requested settings not in force, with what is instead.")
    registered: RegisteredInfo | None = Field(default=None, description="Null for an installed platform.")
    data: DataLocation | None = Field(default=None, description="Null if the data lay on this machine.")

    def spec(self, settings: Mapping[str, str]) -> str:
        """As a command names it, such as `duckdb:threads=1,variant=faster`."""
        storage, variant = self.storage.format, self.variant and self.variant.name
        parts = {**settings, "storage": storage != "native" and storage, "variant": variant}
        listed = ",".join(f"{name}={value}" for name, value in parts.items() if value)
        return f"{self.name}:{listed}" if listed else self.name

    def title(self, request: Mapping[str, Any]) -> str:
        """With the settings that the request chose, as they were in force."""
        return f"{self.spec(request.get('settings', {}) | self.overridden)} {self.version or ''}".strip()

    def as_run(self, spec: str) -> str:
        """A platform's name, such as `duckdb:threads=1`, with the values that were in force."""
        for name, value in self.overridden.items():
            if asked := re.search(rf"(?<=[:,]){re.escape(name)}=(.*?)(?=,[^,]*=|$)", spec):
                spec = f"{spec[: asked.start(1)]}{value} (not {asked[1]}){spec[asked.end() :]}"
        return spec


Weight = Annotated[float, Field(gt=0)]


class ParameterInfo(Record):
    count: int = Field(ge=1, description="How many values it has.")
    drawn: dict[str, str | list[str]] = Field(
        description="The values that the run drew, by their position among them. A list for names drawn together."
    )


class WorkloadInfo(Record):
    """A user's workload. It holds no SQL, and of the data only the parameters."""

    identity: str | None = Field(description="A digest of `definition` and the data's fingerprints, once verified.")
    definition: str = Field(description="A digest of the queries, the parameters and the tables' columns.")
    dialect: str
    queries: dict[str, list[str]] = Field(description="All of them, each with the names of its parameters.")
    parameters: dict[str, ParameterInfo]
    weights: dict[str, Weight] = Field(default={}, description="How often each query runs. No part of the identity.")


class Generated(Record):
    scale_factor: float
    generator: str
    parts: int
    cached: bool
    folder: Path = Field(exclude=True)


class TableEvidence(Record):
    rows: int
    fingerprint: str
    files: list[Address] = Field(exclude=True)
    store: InstanceOf[ObjectStore] | None = Field(default=None, exclude=True)  # given if the files are objects
    profile: dict[str, int] = Field(exclude=True)


class InPlace(Record):
    """The verified data as tables that an engine reads where they lie."""

    tables: dict[str, InstanceOf[StoredTable]]
    digests: dict[Path, dict[Path, str]]  # each file or folder that must not change, with the SHA-256 of every file
    storage: Storage
    built: list[Built] = []  # the copies that were written for a design


class VerifiedData(Record):
    scale_factor: float
    generator: str
    pinned: bool = Field(description="Whether the fingerprints equal pinned ones of the official output.")
    control_scale: float | None = Field(description="Otherwise, the pinned scale that the same generator reproduced.")
    method: Literal["read in full", "matched the pinned digests", "hashed again", "unchanged since hashed"]
    bytes: int
    tables: dict[str, TableEvidence]
    # Of each table's definition and files. Its fingerprint ignores the names, the keys and the rows' order.
    digests: dict[str, str] = Field(default={}, exclude=True)
    in_place: InPlace | None = Field(default=None, exclude=True)  # the load stage adds it
    snapshots: list[InstanceOf[Snapshot]] = Field(default=[], exclude=True)  # of its folders in an object store

    @property
    def largest_table_rows(self) -> int:
        return max(table.rows for table in self.tables.values())

    @property
    def contents(self) -> dict[str, list[str]]:
        """What the key of anything that is made from these tables must hold."""
        return {name: [table.fingerprint, self.digests.get(name, "")] for name, table in self.tables.items()}

    @property
    def store(self) -> ObjectStore | None:
        return next(iter(self.tables.values())).store


class Qualification(Record):
    scale_factor: float
    against: str
    queries: int
    empty: list[str] = Field(description="Queries whose answer empty tables give too, which proves nothing.")
    reused: bool = False
    unconfirmed: list[str] = Field(default=[], description="Queries whose answer no other engine confirmed.")
    why_unconfirmed: dict[str, str] = {}
    vouched_by: str = Field(default="", description="Who said what a workload's queries mean.")

    def without(self, failed: Collection[str]) -> "Qualification":
        empty, unconfirmed = ([each for each in own if each not in failed] for own in (self.empty, self.unconfirmed))
        left = {"empty": empty, "unconfirmed": unconfirmed, "queries": self.queries - len(failed)}
        return self.model_copy(update=left)


class Audit(Record):
    against: str
    total: int = Field(description="Timed executions of queries.")
    checked: int = Field(description="Those whose answers were compared.")
    empty: int = Field(description="Those of the checked that empty tables give too, which proves nothing.")
    empty_queries: list[str] = Field(default=[], description="Queries of which empty tables give every checked answer.")
    same_work: list[str] = Field(default=[], description="Queries whose parameters varied, but not their work.")
    refreshes: int
    recalled: int = Field(default=0, description="The auditor's answers that were kept from an earlier audit.")
    shipped: int = Field(default=0, description="Expected answers that came with benchgate.")
    unconfirmed: int = Field(default=0, description="Timed executions that no other engine confirmed.")
    unconfirmed_queries: dict[str, str] = Field(default={}, description="Their queries, each with the reason.")


def replacement_deviation(query: str, file: object) -> str:
    return f"{query} ran as written in {file}, in place of its translation."


def rewrite_deviation(query: str, file: object) -> str:
    return f"{query} ran as rewritten in {file}."


def is_replacement(deviation: str) -> bool:
    """Stored results record a replacement file only in that sentence, so its wording never changes."""
    return " ran as written in " in deviation or " ran as rewritten in " in deviation
