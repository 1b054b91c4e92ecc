"""Only the official data gets as far as an engine."""

import base64
import gzip
import hashlib
import json
import mmap
import os
import shutil

import polars as pl
import pytest
from helpers import assert_rejected, cli_json

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.data import Dataset
from benchgate.gates.data.fingerprint import fingerprint, hash_rows
from benchgate.interfaces.operations.data_check import check_data
from benchgate.reference.tpch import OUTLINE
from benchgate.storage import digests
from benchgate.storage.caches import DATA, DIGESTS
from benchgate.storage.files import sha256


def rewrite(file, change):
    change(pl.read_parquet(file)).write_parquet(file)


def assert_names(result, table, problem=""):
    assert_rejected(result, "DATA_VERIFICATION_FAILED")
    assert f"Table {table} is not the official data" in result.error.message
    assert problem in result.error.message
    assert "load" not in result.phases
    assert not result.verdicts[0].passed


def test_1_random_rows_that_fit_the_schema_are_rejected_though_the_manifest_vouches_for_them(run, subject):
    file = subject.file(subject.facts)
    rewrite(file, lambda rows: rows.with_columns(pl.col(subject.price).shuffle(1)))
    manifest = json.loads((path := file.parents[1] / "manifest.json").read_text())
    manifest["note"]["files"][subject.facts][file.name] = hashlib.sha256(file.read_bytes()).hexdigest()
    path.write_text(json.dumps(manifest))
    assert_names(run(), subject.facts, "its content fingerprint")


def test_2_a_changed_value_in_a_file_of_unchanged_size_and_age_is_caught_and_the_next_run_heals(run, subject):
    file = subject.file(subject.small)
    (rows := pl.read_parquet(file)).write_parquet(file, compression="uncompressed", statistics=False)
    assert run(phases=["generate"]).phases["verify_data"].evidence["method"] == "read in full"
    before, value = file.stat(), rows[0, -1].encode()
    file.write_bytes(file.read_bytes().replace(value, value[:-1] + b"~", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert_names(run(), subject.small)
    assert run(phases=["generate"]).status == "trial"


def test_2_two_swapped_values_are_caught(run, subject):
    def swapped(rows):
        last = rows.height - 1
        return rows.with_columns(pl.col(subject.price).gather([last, *range(1, last), 0]))

    rewrite(subject.file(subject.facts), swapped)
    assert_names(run(), subject.facts, "its content fingerprint")


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda file: file.unlink(), "it has 0 rows"),
        (lambda file: file.write_bytes(file.read_bytes()[:-500]), "cannot be read"),
        (lambda file: shutil.copy(file, file.with_name("extra.2.parquet")), "rows, and scale 0.01 has"),
    ],
    ids=["missing", "cut short", "an extra part"],
)
def test_3_a_damaged_part_is_caught(run, subject, damage, problem):
    damage(subject.file(subject.facts))
    assert_names(run(), subject.facts, problem)


def test_3_data_of_another_scale_in_the_folder_is_caught(run, subject):
    shutil.copytree(DATA.folder(subject.name, 0.01), DATA.folder(subject.name, 0.1))
    assert_rejected(run(scale_factor=0.1, phases=["load"]), "DATA_VERIFICATION_FAILED")


@pytest.mark.parametrize("subject", ["tpch", "tpcds"], indirect=True)
@pytest.mark.parametrize(
    ("script", "recorded", "code"),
    [
        (None, b"the real one", "GENERATOR_MISSING"),
        (b"#!/bin/sh\necho made-up rows", b"the real one", "GENERATOR_NOT_GENUINE"),
        (b"#!/bin/sh\nexit 9", None, "GENERATOR_FAILED"),
        (b"#!/bin/sh\nexit 0", None, "DATA_VERIFICATION_FAILED"),
    ],
    ids=["missing", "replaced", "fails", "writes nothing"],
)
def test_4_nothing_stands_in_for_the_generator(any_run, subject, tmp_path, monkeypatch, script, recorded, code):
    (package := tmp_path / "site" / "tpcgen_cli-4.0.0.dist-info").mkdir(parents=True)
    digest = base64.urlsafe_b64encode(hashlib.sha256(recorded or script).digest()).decode().rstrip("=")
    (package / "METADATA").write_text("Name: tpcgen-cli\nVersion: 4.0.0\n")
    (package / "RECORD").write_text(f"tpcgen-cli,sha256={digest},1\n")
    if script:
        (package.parent / "tpcgen-cli").write_bytes(script)
        (package.parent / "tpcgen-cli").chmod(0o755)
    monkeypatch.syspath_prepend(package.parent)
    assert_rejected(any_run(benchmark=subject.name, scale_factor=0.1, phases=["load"]), code)


def test_4_ssbs_own_generator_is_held_to_the_official_data_even_at_an_unpinned_scale(any_run, monkeypatch):
    from benchgate.reference.ssb import generator

    def other_rows(scale, part, parts, folder, genuine=generator.generate):
        genuine(scale, part, parts, folder)
        rewrite(folder / "lineorder/lineorder.1.parquet", lambda rows: rows.with_columns(pl.col("lo_tax").reverse()))

    monkeypatch.setattr(generator, "generate", other_rows)
    assert_names(any_run(benchmark="ssb", scale_factor=0.02), "lineorder", "its content fingerprint")


@pytest.mark.prefect
def test_5_pandera_cannot_be_switched_off(run, subject):
    table, column = subject.rule
    rewrite(subject.file(table), lambda rows: rows.with_columns(pl.col(column) * 0 - 1))
    off = {
        "PANDERA_VALIDATION_ENABLED": "False",
        "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY",
        "PANDERA_USE_NARWHALS_BACKEND": "True",
    }
    error = cli_json("run", subject.name, "--scale", 0.01, exit_code=4, env=os.environ | off)["error"]
    assert error["code"] == "DATA_VERIFICATION_FAILED"
    assert f"{column} = -1 breaks the rule in_range" in error["message"]


def test_6_the_same_rows_in_any_packaging_have_the_same_fingerprint(run, subject, tmp_path):
    folder = shutil.copytree(DATA.folder(subject.name, 0.01), tmp_path / "theirs")
    rows = pl.read_parquet(folder / subject.facts)
    shutil.rmtree(folder / subject.facts)
    text = {"separator": "|", "quote_style": "never", "include_header": False}
    parts = {
        "tbl.1": rows[:100].write_csv(**text, line_terminator="|\n").encode(),
        "tbl.2": rows[100:200].write_csv(**text, line_terminator="\r\n").encode(),
        "tbl.3": rows[200:300].write_csv(**text | {"include_header": True}).encode(),
        "tbl.4.gz": gzip.compress(rows[300:].write_csv(**text).encode(), 1),
    }
    for ending, content in parts.items():
        (folder / f"{subject.facts}.{ending}").write_bytes(content)
    assert check_data(subject.name, folder, 0.01, lambda *_: None).official
    assert fingerprint([hash_rows(rows)]) == subject.benchmark.pinned_fingerprints(0.01)[subject.facts]


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    """The files that are read for their digests, now that one of 1 MB counts as large."""
    if not digests._has_true_change_time(tmp_path.stat()):
        pytest.skip("files are always hashed on this file system")
    read = []
    monkeypatch.setattr(digests, "LARGE_BYTES", 10**6)
    monkeypatch.setattr(digests, "sha256", lambda file: read.append(file.name) or sha256(file))
    return read


def test_160_large_data_is_hashed_once_and_a_changed_value_is_still_caught(home, hashed):
    generated = (dataset := Dataset(OUTLINE.load(), 0.01)).generate()
    assert [dataset.verify(generated).method for _ in range(2)] == ["hashed again", "unchanged since hashed"]
    assert (hashed.count("lineitem.1.parquet"), hashed.count("region.1.parquet")) == (1, 2)
    before = (file := generated.folder / "lineitem/lineitem.1.parquet").stat()
    file.write_bytes(file.read_bytes().replace(b"furiously", b"curiously", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ExecutionError, match="Table lineitem is not the official data"):
        dataset.verify(generated)


def test_160_a_noted_digest_is_never_that_of_other_bytes(tmp_path, hashed, monkeypatch):
    def is_read_again():
        hashed.clear()
        assert digests.sha256_once(file) == sha256(file)
        return bool(hashed)

    (file := tmp_path / "large").write_bytes(b"a" * 10**6)
    (other := tmp_path / "other").write_bytes(b"b" * 10**6)
    assert [is_read_again(), is_read_again()] == [True, False]
    other.replace(file)
    assert is_read_again()
    with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as mapped:
        for byte in b"cd":  # the second goes to a page that the first has made writable
            mapped[0] = byte
            assert is_read_again()
    for note in DIGESTS.folder().glob("*.json"):
        note.write_text(note.read_text().replace(sha256(file), "0" * 64))
    assert [is_read_again(), is_read_again()] == [True, False]
    monkeypatch.setattr("psutil.boot_time", lambda: 1.0)
    assert is_read_again()
    monkeypatch.setattr(digests, "TRUSTED_FILE_SYSTEMS", set())
    assert [is_read_again(), is_read_again()] == [True, True]
