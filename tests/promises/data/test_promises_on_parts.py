"""Parts that were finished outlast the run that made them, and are checked before they are used again."""

import errno
import json
import os
import signal
import subprocess
import sys

import pytest

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.data import Dataset, inspection
from benchgate.reference.ssb import OUTLINE
from benchgate.reference.ssb.benchmark import Ssb

PINNED = OUTLINE.load().pinned_fingerprints(0.01)


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


class InThreeParts(Ssb):
    def __init__(self, fault_at=None, fault=fill_the_disk):
        super().__init__(OUTLINE)
        self.fault_at, self.fault, self.generated = fault_at, fault, []

    def parts(self, scale):
        return 3

    def pinned_fingerprints(self, scale):
        return PINNED

    def generate(self, scale, part, folder):
        super().generate(scale, part, folder)
        if part == self.fault_at:
            self.fault()
        self.generated.append(part)


def fingerprints(data):
    return {name: table.fingerprint for name, table in data.tables.items()}


@pytest.fixture
def read(monkeypatch):
    """The names of the files that were read in full."""
    names, genuine = [], inspection.inspect_file
    monkeypatch.setattr(inspection, "inspect_file", lambda *given: names.append(given[3].name) or genuine(*given))
    return names


@pytest.fixture
def draft(empty_home):
    """What a run left when the disk filled in its third part."""
    with pytest.raises(OSError, match="No space"):
        Dataset(InThreeParts(fault_at=3), 0.01).generate()
    return empty_home / "data/ssb/sf0.01.draft"


def test_59_finished_parts_are_neither_generated_nor_read_again_but_a_damaged_one_is(draft, read):
    (file := draft / "customer/customer.2.parquet").write_bytes(file.read_bytes()[:-1])
    (draft / "customer/customer.9.parquet").write_bytes(b"left by a killed run")
    reports = []
    dataset = Dataset(benchmark := InThreeParts(), 0.01, lambda _, fraction: reports.append(fraction))
    generated = dataset.generate()
    assert list(dict.fromkeys(reports)) == [None, 0, 0.5, 1]
    reports.clear()
    assert fingerprints(dataset.verify(generated)) == PINNED
    assert benchmark.generated == [2, 3]
    assert sorted(read) == sorted(
        f"{name}.parquet"
        for name in ("customer.2", "customer.3", "supplier.2", "supplier.3", "lineorder.17", "lineorder.33")
    )
    assert reports == sorted(reports) and reports[0] < 0.5 and reports[-1] == pytest.approx(1)
    assert [path.name for path in draft.parent.iterdir()] == ["sf0.01"]


@pytest.mark.slow
def test_59_a_kill_loses_only_the_part_under_way_and_leaves_nothing_behind(empty_home):
    killed = subprocess.run([sys.executable, "-P", __file__], timeout=240)
    assert killed.returncode == -signal.SIGKILL
    assert list(empty_home.glob("data/ssb/sf0.01.scratch/*/lineorder/*.parquet"))
    dataset = Dataset(benchmark := InThreeParts(), 0.01)
    assert fingerprints(dataset.verify(dataset.generate())) == PINNED
    assert benchmark.generated == [3]
    assert [path.name for path in (empty_home / "data/ssb").iterdir()] == ["sf0.01"]


def test_59_an_edited_manifest_vouches_for_no_part(draft):
    manifest = json.loads((draft / "manifest.json").read_text())
    manifest["note"]["parts"]["3/3"] = []
    (draft / "manifest.json").write_text(json.dumps(manifest))
    benchmark = InThreeParts(fault_at=2)
    with pytest.raises(OSError, match="No space"):
        Dataset(benchmark, 0.01).generate()
    assert benchmark.generated == [1]


def test_59_files_that_were_verified_before_a_run_died_are_not_read_again_unless_they_changed(read):
    def die_in_the_second_file(detail, fraction):
        if len(read) == 2:
            raise KeyboardInterrupt

    generated = Dataset(benchmark := OUTLINE.load(), 0.01).generate()
    for _ in range(2):
        read.clear()
        with pytest.raises(KeyboardInterrupt):
            Dataset(benchmark, 0.01, die_in_the_second_file).verify(generated)
    assert "lineorder.1.parquet" not in read
    (generated.folder / "lineorder/lineorder.1.parquet").write_bytes(b"")
    with pytest.raises(ExecutionError, match=r"lineorder\.1\.parquet cannot be read"):
        Dataset(benchmark, 0.01).verify(generated)


if __name__ == "__main__":
    Dataset(InThreeParts(3, lambda: os.kill(os.getpid(), signal.SIGKILL)), 0.01).generate()
