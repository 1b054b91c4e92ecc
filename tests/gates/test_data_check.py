"""`data check` knows the official data in any dress, and says what differs in all else."""

import gzip
import shutil

import polars as pl
import pyarrow as pa
import pytest
from helpers import cli, cli_json

from benchgate.contracts.errors import ClientError
from benchgate.gates.data import Dataset
from benchgate.gates.data_check.scale_inference import infer_scale
from benchgate.interfaces.operations.data_check import check_data
from benchgate.reference.outline import find_outline
from benchgate.runtime.plans import capacity

SSB, TPCH = find_outline("ssb").load(), find_outline("tpch").load()


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def warm_home(empty_home, shared_home, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", str(shared_home))


class Copy:
    """The official data in a folder of the user's, with tables to be taken out and saved another way."""

    def __init__(self, benchmark, folder, scale=0.01):
        self.benchmark, self.folder = benchmark.outline.name, folder
        shutil.copytree(Dataset(benchmark, scale).generate().folder, folder)

    def take(self, table):
        rows = pl.read_parquet(self.folder / table)
        shutil.rmtree(self.folder / table)
        return rows

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pl.DataFrame):
            content.write_parquet(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def check(self, scale=None):
        return check_data(self.benchmark, self.folder, scale, lambda *_: None)

    def differences(self, table):
        """Of the one table that differs."""
        check = self.check()
        assert [name for name, each in check.tables.items() if not each.official] == [table]
        assert not check.official
        return "\n".join(check.tables[table].differences)


@pytest.fixture
def ssb(tmp_path):
    return Copy(SSB, tmp_path / "their data")


@pytest.fixture
def tpch(tmp_path):
    return Copy(TPCH, tmp_path / "their data")


def tbl(rows, end="|\n"):
    return rows.write_csv(include_header=False, separator="|", line_terminator=end, quote_style="never")


def local_numbers(rows):
    return rows.with_columns(pl.col("o_totalprice").cast(pl.String).str.replace(".", ",", literal=True))


LAYOUTS = {
    "tbl": lambda rows: {"orders.tbl": tbl(rows)},
    "no trailing delimiter": lambda rows: {"orders.dat": tbl(rows, "\n")},
    "crlf and blank lines": lambda rows: {"orders.tbl": "\r\n" + tbl(rows, "|\r\n") + "\r\n  \r\n"},
    "header and bom": lambda rows: {"ORDERS.CSV": "\ufeff" + rows.rename(str.upper).write_csv()},
    "utf-16 with tabs": lambda rows: {"Orders.txt": rows.write_csv(separator="\t").encode("utf-16")},
    "titles": lambda rows: {"orders.csv": "Report\nMade in,2024\n\n" + rows.write_csv() + ",,,,,,,,\n"},
    "all quoted, columns reversed": lambda rows: {"orders.csv": rows[:, ::-1].write_csv(quote_style="always")},
    "decimal commas": lambda rows: {"orders.csv": local_numbers(rows).write_csv(separator=";")},
    "blank after the separator": lambda rows: {"orders.tbl": tbl(rows).replace("|", "| ")},
    "pandas index": lambda rows: {"orders.csv": rows.with_row_index("").write_csv()},
    "bare names": lambda rows: {"tpch_orders.csv": rows.rename(lambda name: name[2:]).write_csv()},
    "gzip, shuffled": lambda rows: {
        "orders.tbl.gz": gzip.compress(tbl(rows.sample(fraction=1, shuffle=True)).encode())
    },
    "zstd": lambda rows: {"orders.csv.zst": pa.compress(rows.write_csv().encode(), "zstd", asbytes=True)},
    "parts": lambda rows: {"orders.tbl.1": tbl(rows[:99]), "orders.tbl.2": tbl(rows[99:]), "orders.tbl.u1": "1|2|\n"},
    "joined parts": lambda rows: {"orders.csv": rows[:99].write_csv() + rows[99:].write_csv()},
    "spark": lambda rows: {
        "orders/part-00000.snappy.parquet": rows[:99],
        "orders/part-00001.snappy.parquet": rows[99:],
        "orders/part-00002.snappy.parquet": rows[:0],
        "orders/_SUCCESS": "",
    },
    "hive partitions": lambda rows: {
        f"orders/o_orderstatus={status}/data_0.parquet": part.drop("o_orderstatus")
        for (status,), part in rows.group_by("o_orderstatus")
    },
    "other parquet types": lambda rows: {
        "orders.parquet": rows.cast(
            {"o_orderkey": pl.UInt32, "o_custkey": pl.Float32, "o_totalprice": pl.Float64}
            | {"o_orderdate": pl.Datetime, "o_clerk": pl.Categorical, "o_comment": pl.Binary}
        )
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_rows_saved_another_way_are_official(tpch, layout):
    for name, content in LAYOUTS[layout](tpch.take("orders")).items():
        tpch.save(name, content)
    check = tpch.check()
    assert check.tables["orders"].differences == []
    assert check.tables["orders"].fingerprint == TPCH.pinned_fingerprints(0.01)["orders"]
    assert (check.official, check.scale_factor) == (True, 0.01)


def test_other_names_and_real_dates_are_read_as_ssbs(ssb):
    ssb.save("dwdate.parquet", ssb.take("date").with_columns(pl.col("d_datekey").cast(str).str.to_date("%Y%m%d")))
    ssb.save("part.csv", ssb.take("part").rename({"p_brand1": "p_brand"}).write_csv())
    check = ssb.check()
    assert check.official
    assert check.tables["part"].notes == ["Column p_brand was read as p_brand1."]


def test_random_rows_of_the_right_shape_are_told_by_their_distributions(ssb):
    rows = ssb.take("lineorder").with_columns(
        pl.col("lo_partkey").shuffle(1),
        lo_custkey=pl.int_range(pl.len()).shuffle(2) % 300 + 1,
        lo_quantity=pl.col("lo_quantity") // 2 + 1,
        lo_shipmode=pl.col("lo_shipmode").replace("REG AIR", "DRONE"),
        lo_orderpriority=pl.col("lo_orderpriority").replace("2-HIGH", "5-LOW"),
    )
    ssb.save("lineorder.parquet", rows)
    found = dict(line.split(": ", 1) for line in ssb.differences("lineorder").splitlines())
    assert found.keys() == {"lo_partkey", "lo_custkey", "lo_quantity", "lo_shipmode", "lo_orderpriority"}
    assert found["lo_partkey"] == "the official values, but with other keys."
    assert "distinct values: 300 instead of 200" in found["lo_custkey"]
    assert "ranges from 1 to 26 instead of 1 to 50" in found["lo_quantity"]
    assert "'DRONE'" in found["lo_shipmode"]
    assert "distinct values: 4 instead of 5" in found["lo_orderpriority"]
    assert ssb.check().variant is None


def one_cell(column, value):
    return lambda rows: rows.with_columns(
        pl.when(pl.col("o_orderkey") == 1).then(pl.lit(value)).otherwise(pl.col(column).cast(str)).alias(column)
    ).write_csv()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (one_cell("o_totalprice", "172799.50"), "o_totalprice: some values differ"),
        (one_cell("o_totalprice", "172799.491"), "not of type decimal(15,2): 1, such as '172799.491' in orders.csv"),
        (one_cell("o_orderdate", "1996-01-02 10:30:00"), "not of type date: 1"),
        (one_cell("o_comment", None), "o_comment: empty in 1 of its rows instead of 0"),
        (lambda rows: rows.with_columns(pl.col("o_comment").str.strip_chars()).write_csv(), "blanks added or removed"),
        (lambda rows: rows.drop("o_clerk").write_csv(), "Column o_clerk is missing."),
        (lambda rows: rows.with_columns(remark=1).write_csv(), "Column remark is not one of the table's."),
        (lambda rows: tbl(rows, "|x\n"), "Column 10 is not one of the table's."),
        (lambda rows: tbl(rows) + "7|8|\n", "too few or too many fields: 1, such as '7|8|'"),
        (lambda rows: tbl(rows[:1]).replace("1", "x", 1) + tbl(rows), "15,001 rows instead of 15,000"),
        (lambda rows: tbl(rows[1:].vstack(rows[1:2])), "o_orderkey: "),
        (lambda rows: "", "0 rows instead of 15,000"),
        (lambda rows: "not data", "neither Parquet nor delimited text"),
    ],
)
def test_a_small_difference_is_named(tpch, written, expected):
    tpch.save("orders.csv", written(tpch.take("orders")))
    assert expected in tpch.differences("orders")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (lambda rows: {}, "No file was found"),
        (
            lambda rows: {"customer.tbl.1": tbl(rows[:100]), "customer.tbl.3": tbl(rows[200:])},
            "200 rows instead of 300",
        ),
        (lambda rows: {"customer.tbl": tbl(rows)[:-30]}, "too few or too many fields"),
        (lambda rows: {"customer.tbl.gz": gzip.compress(tbl(rows).encode())[:-30]}, "cannot be read to their end"),
        (lambda rows: {"customer.parquet": b"PAR1 and no more"}, "cannot be read to their end"),
    ],
)
def test_a_file_that_is_missing_or_cut_short_is_caught(ssb, files, expected):
    for name, content in files(ssb.take("customer")).items():
        ssb.save(name, content)
    assert expected in ssb.differences("customer")


def test_an_unpinned_scale_is_inferred_and_a_table_of_another_scale_stands_out(ssb, tmp_path):
    other = Copy(SSB, tmp_path / "other", 0.003)
    check = other.check()
    assert (check.official, check.scale_factor, check.pinned) == (True, 0.003, False)
    assert not other.check(0.01).official
    other.take("part")
    other.save("part.parquet", ssb.take("part"))
    assert "2,000 rows instead of 600" in other.differences("part")


@pytest.mark.parametrize(("benchmark", "scale"), [(SSB, 0.123), (SSB, 3), (TPCH, 0.57), (TPCH, 2)])
def test_the_scale_is_inferred_though_the_largest_table_is_halved(benchmark, scale):
    rows = benchmark.row_counts(scale)
    rows[benchmark.tables[-1].name] //= 2
    assert infer_scale(benchmark, rows) == scale


def test_a_scale_that_cannot_be_generated_is_not_called_made_up():
    with pytest.raises(ClientError, match=r"those of scale 0\.001, which cannot be checked"):
        infer_scale(TPCH, TPCH.row_counts(0.001))


def test_the_verdict_stands_where_our_own_data_would_not_fit(ssb, monkeypatch):
    monkeypatch.setattr(capacity, "HARNESS_MEMORY_BYTES", 10**18)
    ssb.save("supplier.parquet", ssb.take("supplier").with_columns(s_name=pl.lit("Acme")))
    assert "Its columns were not compared" in ssb.differences("supplier")


@pytest.mark.parametrize(
    ("changes", "variant"),
    [
        ({"lineorder": 6_001_171}, "electrum/ssb-dbgen, with all tables made in one run"),
        ({"lineorder": 6_001_173, "date": 2557}, "eyalroz/ssb-dbgen, with all tables made in one run"),
        ({"date": 2557}, "eyalroz/ssb-dbgen, run once per table"),
        ({"lineorder": 6_000_000, "date": 2557}, None),
        ({"lineorder": 6_001_171, "supplier": 10_000}, None),
    ],
)
def test_known_variants_are_told_by_their_row_counts(changes, variant):
    rows = SSB.row_counts(1) | changes
    assert SSB.variant(infer_scale(SSB, rows), rows) == variant


@pytest.mark.parametrize("copy", ["orders.csv", "backup/orders.tbl", "orders.tbl.gz"])
def test_two_copies_of_a_table_are_ambiguous(tpch, copy):
    text = tbl(tpch.take("orders"))
    tpch.save("orders.tbl", text)
    tpch.save(copy, text)
    with pytest.raises(ClientError, match=f"VALIDATION_AMBIGUOUS_DATA.*{copy}"):
        tpch.check()


def test_dates_that_could_be_read_two_ways_are_ambiguous(tpch):
    tpch.save("orders.csv", tpch.take("orders").write_csv(date_format="%m/%d/%Y"))
    with pytest.raises(ClientError, match=r"orders\.csv, o_orderdate has dates like 01/02/1996"):
        tpch.check()


def test_the_exit_code_is_the_verdict_and_a_variant_is_named(ssb):
    assert cli_json("data", "check", "SSB", ssb.folder)["official"]
    ssb.save("date.tbl", tbl(ssb.take("date")[:25]))
    finished = cli("data", "check", "ssb", ssb.folder, "--scale", "0.01")
    assert finished.returncode == 1
    assert "25 rows instead of 2,556" in finished.stdout
    assert "known variant: ssb-dbgen below scale 1" in finished.stdout


def test_bad_input_is_a_client_error(tmp_path):
    (tmp_path / "data.zip").touch()
    error = cli_json("data", "check", "ssb", tmp_path, "--scale", "1.5", exit_code=2)["error"]
    assert error["code"] == "VALIDATION_INVALID_SCALE"
    for name, words in (("absent", "No such file"), ("data.zip", "Not a directory"), (".", "Unpack data.zip")):
        with pytest.raises(ClientError, match=f"VALIDATION_INVALID_FOLDER.*{words}"):
            check_data("ssb", tmp_path / name, None, lambda *_: None)
