"""Rows 105 to 107: a user's table is read as its writer meant it, or the message names the cause."""

import gzip
import json
import re
import struct
import tomllib
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from helpers import cli_json
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.types import DoubleType, LongType, StringType
from user_data import kinds, read, refusal, rows, write

from benchgate.agents.cases.formats import entries
from benchgate.agents.cases.options import CaseOptions
from benchgate.contracts.errors import ClientError
from benchgate.contracts.tables import Column, Table
from benchgate.gates.data_check.discovery import find_files
from benchgate.gates.data_check.reading import TableReader
from benchgate.reference.benchmark import NotInPlace
from benchgate.workloads.data.own_files import own_table

NOON = datetime(2024, 2, 1, 12, 0, 0, 5)
TYPED = pa.table(
    {
        "n": [1, 2, 3],
        "version": ["3.1", "3.10", None],
        "code": ["007", "NULL", "a/b %20"],
        "small": pa.array([1, -2, None], pa.int32()),
        "price": pa.array([Decimal("1.50"), Decimal("-0.05"), None], pa.decimal128(5, 2)),
        "day": [date(2024, 2, 1), date(1969, 12, 31), None],
        "local": [NOON, None, NOON],
        "instant": pa.array([NOON.replace(tzinfo=UTC), None, None], pa.timestamp("us", "UTC")),
        "paid": [True, False, None],
    }
)
TYPED_KINDS = ["int64", "text", "text", "int32", "decimal", "date", "timestamp", "timestamptz", "bool"]


def iceberg(folder, table, *partitions):
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=str(folder.parent))
    catalog.create_namespace("test")
    made = catalog.create_table("test.table", table.schema, location=f"file://{folder}")
    with made.update_spec() as spec:
        for name in partitions:
            spec.add_identity(name)
    made.append(table)
    return made


def by_first(data):
    return sorted(rows(data), key=lambda row: row[0])


def in_place(data, format, links):
    return own_table(data.sources["t"], data.tables[0], format, links)


def checked(folder, **kinds):
    """The rows and faults of table t, as `data check` reads them."""
    table = Table("t", tuple(Column(name, kind, nullable=True) for name, kind in kinds.items()))
    reader = TableReader(table, find_files(folder, [table])[0]["t"], folder)
    return sorted(row for frame in reader.batches() for row in frame.rows()), reader.faults


def every_form(folder):
    """Each table has the same rows, in another of the forms that docs/reference/workload-data.md lists."""
    table = pa.table({"order id": [1, 2, 4], "version": ["3.1", "3.10", "new"]})
    text = "order id,version\n1,3.1\n2,3.10\n4,new\n"
    lines = "".join(f"{json.dumps(row)}\n" for row in table.to_pylist())
    files = {
        "in_parquet.parquet": table,
        "in_csv.csv": text,
        "in_csv_gz.csv.gz": gzip.compress(text.encode()),
        "data/in_tsv.tsv": text.replace(",", "\t"),
        "in_tsv_gz.tsv.gz": gzip.compress(text.replace(",", "\t").encode()),
        "in_jsonl.jsonl": lines,
        "in_ndjson_gz.ndjson.gz": gzip.compress(lines.encode()),
        "in_parts/part-1.parquet": table[:1],
        "in_parts/part-2.parquet": table[1:],
    }
    write(folder, files)
    pq.write_to_dataset(table, folder / "in_hive", ["version"])
    write_deltalake(folder / "in_delta", table, partition_by=["version"])
    iceberg(folder / "in_iceberg", table, "version")
    names = sorted({re.search(r"in_\w+", name)[0] for name in files} | {"in_hive", "in_delta", "in_iceberg"})
    texts = [name for name in names if "sv" in name]
    sql = " union all ".join(f"""select '{name}' as form, "order id" as id, version from {name}""" for name in names)
    answer = "".join(
        f"{name},{n},v{version}\n" for name in names for n, version in ((1, "3.1"), (2, "3.10"), (4, "new"))
    )
    settings = "".join(f"[tables.{name}]\ntypes.version = 'text'\n" for name in texts)
    query = f"select form, id, 'v' || version as version from ({sql}) as forms"
    write(folder, {"queries/q.sql": query, "answers/q.csv": f"form,id,version\n{answer}", "workload.toml": settings})
    return names


@pytest.mark.slow
def test_105_every_form_of_table_gives_its_values_on_the_command_line(home, tmp_path):
    pytest.importorskip("pandas")
    names = every_form(folder := tmp_path / "forms")
    described = json.dumps(cli_json("workload", "check", folder, "--platforms", "duckdb"))
    assert [name for name in names if name not in described] == []
    result = cli_json("run", folder, "--iterations", 1, "--warmup", 0)  # answers/ has every value
    assert (result["status"], result["error"]) == ("trial", None)


@pytest.mark.slow
def test_105_data_check_reads_every_form_on_the_command_line(home, tmp_path):
    def official(name):
        table = pq.read_table(next(home.glob(f"data/tpch*/**/{name}.1.parquet")), partitioning=None)
        plain = [field.with_type(pa.string()) if field.type == pa.string_view() else field for field in table.schema]
        return table.cast(pa.schema(plain))

    write_deltalake(tmp_path / "lake" / "nation", official("nation"), partition_by=["n_regionkey"])
    renamed = official("region").rename_columns({"r_name": "old name"})
    with iceberg(tmp_path / "lake" / "region", renamed).update_schema() as schema:
        schema.rename_column("old name", "r_name")
    pq.write_to_dataset(official("supplier"), tmp_path / "lake" / "supplier", ["s_nationkey"])
    tables = cli_json("data", "check", "tpch", tmp_path / "lake", "--scale", 0.01, exit_code=1)["tables"]
    assert {name for name, table in tables.items() if table["official"]} == {"nation", "region", "supplier"}


@pytest.mark.parametrize("mapping", ["none", "name", "id"])
def test_106_a_delta_table_has_the_names_and_types_of_its_log(tmp_path, mapping):
    settings = {"delta.columnMapping.mode": mapping}
    write_deltalake(tmp_path / "w" / "t", TYPED, partition_by=TYPED.column_names[1:], configuration=settings)
    data = read(tmp_path / "w")
    assert kinds(data) == dict(zip(TYPED.column_names, TYPED_KINDS, strict=True))
    assert by_first(data) == [tuple(row.values()) for row in TYPED.to_pylist()]
    if mapping == "none":
        assert in_place(data, "delta", tmp_path / "links").is_plain
    else:
        with pytest.raises(NotInPlace, match="another name for the column n"):
            in_place(data, "delta", tmp_path / "links")


def test_106_iceberg_partitions_that_only_the_log_holds_have_its_types(tmp_path):
    iceberg(tmp_path / "w" / "t", TYPED, *TYPED.column_names[1:])
    for file in tmp_path.glob("w/t/data/**/*.parquet"):
        pq.write_table(pq.ParquetFile(file).read(["n"]), file)
    data = read(tmp_path / "w")
    assert list(kinds(data).values()) == TYPED_KINDS
    assert by_first(data) == [tuple(row.values()) for row in TYPED.to_pylist()]


def test_106_iceberg_columns_are_found_by_their_ids(tmp_path):
    first = {"order id": pa.array([1], pa.int32()), "a": ["A"], "b": ["B"], "again": ["old"], "gone": [0]}
    table = iceberg(tmp_path / "w" / "t", pa.table(first))
    assert list(kinds(read(tmp_path / "w"))) == list(first)
    for change in (
        lambda schema: schema.rename_column("a", "c").delete_column("again").delete_column("gone"),
        lambda schema: schema.rename_column("b", "a").update_column("order id", LongType()),
        lambda schema: schema.rename_column("c", "b").add_column("again", StringType()),
    ):
        with table.update_schema() as schema:
            change(schema)
    table.append(pa.table({"order id": [2**40], "b": ["b"], "a": ["a"], "again": ["new"]}))
    with table.update_schema() as schema:
        schema.add_column("unwritten", DoubleType())
    data = read(tmp_path / "w")
    expected = {"order id": "int64", "b": "text", "a": "text", "again": "text", "unwritten": "float64"}
    assert list(kinds(data).items()) == list(expected.items())
    assert by_first(data) == [(1, "A", "B", None, None), (2**40, "b", "a", "new", None)]
    assert checked(tmp_path / "w", a="text", b="text")[0] == [("B", "A"), ("a", "b")]
    for format in ("parquet", "iceberg"):
        with pytest.raises(NotInPlace, match="another name"):
            in_place(data, format, tmp_path / "links")


def test_106_files_added_to_iceberg_are_read_by_its_name_mapping(tmp_path):
    table = iceberg(tmp_path / "w" / "t", pa.table({"a": [1]}))
    write(tmp_path, {"w/t/data/added.parquet": pa.table({"a": [2]})})
    table.add_files([f"file://{tmp_path}/w/t/data/added.parquet"])
    with table.update_schema() as schema:
        schema.rename_column("a", "b")
    data = read(tmp_path / "w")
    assert (kinds(data), by_first(data)) == ({"b": "int64"}, [(1,), (2,)])


def hive(folder, values):
    return write(folder, {f"t/p={value}/0.parquet": pa.table({"n": [n]}) for n, value in enumerate(values)})


PARTITIONS = {
    "versions": (["3.1", "3.10"], ["3.1", "3.10"]),
    "one number twice": (["3", "3.0"], ["3", "3.0"]),
    "zeros": (["007", "7"], ["007", "7"]),
    "codes": (["1", "2", "1e5", "x"], ["1", "2", "1e5", "x"]),
    "floats": (["0.5", "2.0", "1.0E-5"], [0.5, 2.0, 1e-5]),
    "escapes": (["a%2Fb%20c", "50%25", "a+b", "NA"], ["a/b c", "50%", "a+b", "NA"]),
    "integers": (["-1", "__HIVE_DEFAULT_PARTITION__", "NULL"], [-1, None, None]),
    "the word NULL": (["NULL", "__HIVE_DEFAULT_PARTITION__"], ["NULL", None]),
    "dates": (["2024-02-01", "__HIVE_DEFAULT_PARTITION__"], [date(2024, 2, 1), None]),
    "times": (["2024-02-01 12%3A00%3A00.000005"], [NOON]),
}


@pytest.mark.parametrize(("folders", "values"), PARTITIONS.values(), ids=PARTITIONS)
def test_106_hive_partitions_read_as_they_were_written(tmp_path, folders, values):
    assert by_first(read(hive(tmp_path / "w", folders))) == list(enumerate(values))


def test_106_a_column_named_file_index_does_not_choose_the_partition(tmp_path):
    pq.write_to_dataset(pa.table({"file_index": [1, 0], "p": ["a", "b"]}), tmp_path / "w" / "t", ["p"])
    assert by_first(read(tmp_path / "w")) == [(0, "b"), (1, "a")]


def test_106_a_declared_type_holds_for_a_partition(tmp_path):
    write(folder := hive(tmp_path / "w", ["1", "2"]), {"schema.sql": "create table t (n int, p text)"})
    assert by_first(read(folder)) == [(0, "1"), (1, "2")]


def test_106_doubtful_partitions_are_named(tmp_path):
    folder = hive(tmp_path / "word", ["NULL", "x"])
    assert "'NULL'" in refusal(folder)
    data = read(folder, {"t": {"null": "NULL"}})
    assert by_first(data) == [(0, None), (1, "x")]
    with pytest.raises(NotInPlace, match="p='NULL'"):
        in_place(data, "parquet", tmp_path / "links")
    both = write(tmp_path / "both", {"t/p=01/0.parquet": pa.table({"p": pa.array([1], pa.int32())})})
    assert kinds(read(both)) == {"p": "int32"}
    assert "is '2' by a folder's name, and '1' in a file" in refusal(
        write(both, {"t/p=2/0.parquet": pa.table({"p": [1]})})
    )
    assert "has the column 'p'" in refusal(
        write(hive(tmp_path / "loose", ["1"]), {"t/x.parquet": pa.table({"n": [1]})})
    )


def test_106_data_check_reads_a_null_partition(tmp_path):
    folder = hive(tmp_path / "w", ["7", "__HIVE_DEFAULT_PARTITION__"])
    assert checked(folder, n="int64", p="int64") == ([(0, 7), (1, None)], [])


TWO = [(1, "x"), (2, "y")]
TEXTS = {
    "one column": ("tag\nred\ngreen\nblue;teal\n", [("red",), ("green",), ("blue;teal",)]),
    "one column, first row": ("tag\na|b\nred\n", [("a|b",), ("red",)]),
    "one column, padded": ("tag,\nred,\na;b,\ngrey,\n", [("red",), ("a;b",), ("grey",)]),
    "comments above text": ("# From the shop\n# Checked\na,b\nx,y\n", [("x", "y")]),
    "a bare title": ("Sales\na;b\n1;x\n2;y\n", TWO),
    "a title above text": ("Sales\n\na;b\nx;y\n", [("x", "y")]),
    "lines of spaces": (" \na,b\n  \n1,x\n\t\n2,y\n ", TWO),
    "mixed line endings": ('a,b\r\n1,"x"\n2,y\r', TWO),
    "breaks within quotes": ('a,b\n1,"x\r\n \ny"\r\n2,\n3,""\n', [(1, "x\r\n \ny"), (2, None), (3, "")]),
    "a break in the header": ('"a\nb",c\r\n1,x\r\n2,y\r\n', TWO),
    "a Windows path": ("a\tb\n1\tC:\\Users\\tom\n", [(1, "C:\\Users\\tom")]),
    "a backslash between commas": ("a,b\n1,x\\ny\n", [(1, "x\\ny")]),
}


@pytest.mark.parametrize(("text", "expected"), TEXTS.values(), ids=TEXTS)
def test_107_text_is_read_right(tmp_path, text, expected):
    assert rows(read(write(tmp_path / "w", {"t.csv.gz": gzip.compress(text.encode())}))) == expected


DECLARED = {"schema.sql": "create table t (a int, b text)"}
QUESTIONS = {
    "one column, all split": ("tag\na;b\nc;d\n", {}, "either may be its header", [("a;b",), ("c;d",)]),
    "one column, a comma": ("tag\nred\nx\na,b\n", {}, "'a,b', has more fields", [("red",), ("x",), ("a,b",)]),
    "one column, decimal commas": ("price\n1,5\n2,25\n", {}, "either may be its header", [(1.5,), (2.25,)]),
    "one column, a title": ("Colours\n\ntag\nred\n", {}, "either may be its header", [("red",)]),
    "one column, spaces": ("a\n1\n \n2\n", {}, "blank line", [(1,), (2,)]),
    "COPY": (
        'a\tb\n1\tx\\ty\\\\n\\n\n2\t\\N\n3\t\n4\t"\\\\N"\n\\N\t\\\\N\n',
        {},
        "may be an escape",
        [(1, "x\ty\\n\n"), (2, None), (3, ""), (4, '"\\N"'), (None, "\\N")],
    ),
    "OUTFILE": ("a\tb\n1\tx\\\ty\\\nz\n\\.\n", {}, "has more fields", [(1, "x\ty\nz")]),
    "groups": ("Who,,What\na,b,c\n1,x,3\n", {}, "line 2 of t.csv", [(1, "x", 3)]),
    "groups over text": ("Who,,What\na,b,c\nx,y,z\n", {}, "line 2 of t.csv", [("x", "y", "z")]),
    "groups over codes": ("Who,Where\nname,zip\nx,001\n", {}, "line 2 of t.csv", [("x", "001")]),
    "three rows": ("All,All\nOne,One\na,b\n1,x\n2,y\n", {}, "line 3 of t.csv", TWO),
    "units": ("a,b\nkg,\n1,x\n2,y\n", {}, "line 2 of t.csv", TWO),
    "groups over declared names": ("One,Two\na,b\n1,x\n2,y\n", DECLARED, "line 2 of t.csv", TWO),
    "other names than declared": ("one,two\n1,x\n2,y\n", DECLARED, "line 1 of t.csv", TWO),
}


@pytest.mark.parametrize(("text", "files", "cause", "expected"), QUESTIONS.values(), ids=QUESTIONS)
def test_107_the_first_advice_gives_the_right_table(tmp_path, text, files, cause, expected):
    with pytest.raises(ClientError) as raised:
        read(folder := write(tmp_path / "w", {"t.csv": text, **files}))
    assert cause in raised.value.message
    advice = re.search(r"\], set (.*?)( if | to |, or |\.$)", raised.value.action)[1]
    assert rows(read(folder, {"t": tomllib.loads(advice.replace(" and ", "\n"))})) == expected


def test_107_a_repeated_header_or_a_total_is_not_made_a_row(tmp_path):
    assert "a row repeats the header" in refusal(write(tmp_path / "joined", {"t.csv": "a,b\nx,y\nz,z\na,b\nz,z\n"}))
    assert "a total or a note, remove it" in refusal(write(tmp_path / "sum", {"t.csv": "a,b\n1,1\n2,2\nTotal,3\n"}))


def test_107_data_check_and_question_sets_take_the_same_files(tmp_path):
    write(
        tmp_path, {"w/t.csv": "Who,What\na,b\r\n1,x\n  \n2,y\r\n", "q.tsv": "A\tB\nquestion\tanswer\r\n \nx\\ny\tz\n"}
    )
    assert checked(tmp_path / "w", a="int64", b="text") == (TWO, [])
    warnings = []
    [(_, case)] = entries(tmp_path / "q.tsv", CaseOptions(), warnings)
    assert (dict(case), "COPY" in warnings[0]) == ({"question": "x\\ny", "answer": "z"}, True)


def parquet(folder, table, replacing=(), **options):
    """`replacing` turns bytes into those of a writer that pyarrow cannot imitate."""
    folder.mkdir()
    pq.write_table(table, file := folder / "t.parquet", store_schema=False, compression="none", **options)
    for old, new in replacing:
        assert old in file.read_bytes()
        file.write_bytes(file.read_bytes().replace(old, new))
    return folder


def test_107_byte_stream_split_is_read_for_every_type(tmp_path):
    table = pa.table({"i": [7], "d": [Decimal("1.5")], "h": np.array([0.5], "float16")})
    data = read(parquet(tmp_path / "w", table, use_dictionary=False, column_encoding="BYTE_STREAM_SPLIT"))
    assert rows(data) == [(7, Decimal("1.5"), 0.5)]
    with pytest.raises(NotInPlace, match="BYTE_STREAM_SPLIT"):
        in_place(data, "parquet", tmp_path / "links")


def test_107_only_a_damaged_parquet_file_is_called_damaged(tmp_path):
    def explained(folder):
        with pytest.raises(ClientError) as raised:
            read(folder)
        return f"{raised.value.message} {raised.value.likely_cause}"

    def times(name, microseconds, replacing=()):
        table = pa.table({"a": pa.array([microseconds], pa.timestamp("us"))})
        return parquet(tmp_path / name, table, replacing, use_deprecated_int96_timestamps=True)

    assert rows(read(times("late", 253_402_214_400_000_000))) == [(datetime(9999, 12, 31),)]
    wrapped = [(struct.pack("<qi", 0, 2_440_588), struct.pack("<qi", -32_509_551_616_000, -105_862_232))]
    for folder in (times("far", 9 * 10**18), times("as Spark wraps it", 0, wrapped)):
        message = explained(folder)
        assert ("years 1 to 9999" in message, "damaged" in message) == (True, False), message
    keys = pa.field("keys", pa.list_(pa.field("element", pa.int32(), False)), False)
    as_map = [(b"keys\x15\x02\x15\x06\x4c\x3c", b"keys\x15\x02\x15\x02\x4c\x2c")]
    folder = parquet(tmp_path / "map", pa.table([[[1]], [5]], pa.schema([keys, ("n", pa.int64())])), as_map)
    assert rows(read(folder)) == [("[1]", 5)]
    assert rows(read(folder, {"t": {"select": "select n from source"}})) == [(5,)]
    (folder / "t.parquet").write_bytes((folder / "t.parquet").read_bytes()[:-30])
    assert "The file is damaged" in explained(folder)
