"""The data, the adapter, the settings and the hardware that a result names are the ones that were timed."""

import json
import os
from importlib.metadata import entry_points

import pytest
from helpers import assert_rejected

from benchgate.machine import hardware, memory
from benchgate.machine.hardware import this_system
from benchgate.platforms.duckdb import DuckDB
from benchgate.results.comparison.compare import compare
from benchgate.runtime.execution.adapters import adapter_digest, overridden

ADAPTER = """
from benchgate.platforms.duckdb import DuckDB

class Edited(DuckDB):
    def load(self, table, files):
        import edited_steps
        edited_steps.load(super(), table, files)
"""
ONLY_TPCH = pytest.mark.parametrize("subject", ["tpch"], indirect=True)


def test_36_a_load_that_keeps_only_each_texts_length_and_first_letter_is_rejected(run, subject):
    large = {"tpcds": "time_dim"}.get(subject.name, subject.facts)
    result = run(platform="unusual", settings={"habit": f"blanks_{large}"})
    assert_rejected(result, "LOAD_VERIFICATION_FAILED")
    assert f"Table {large} " in result.error.message
    assert "xx' instead of '" in result.error.message
    assert "qualify" not in result.phases


@pytest.mark.slow
@ONLY_TPCH
def test_37_an_edited_adapter_loads_afresh(run, home, tmp_path, monkeypatch):
    (tmp_path / "edited-0.dist-info").mkdir()
    (tmp_path / "edited-0.dist-info/METADATA").write_text("Name: edited\nVersion: 0\n")
    (tmp_path / "edited-0.dist-info/entry_points.txt").write_text("[benchgate.platforms]\nedited = edited:Edited\n")
    (tmp_path / "edited.py").write_text(ADAPTER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr("benchgate.storage.names.registry._entry_points", entry_points)

    def reused(steps):
        (tmp_path / "edited_steps.py").write_text(f"def load(engine, *what):\n    {steps}\n")
        return run(platform="edited", phases=["load"]).phases["load"].evidence["reused"]

    assert [reused(steps) for steps in ("engine.load(*what)", "engine.load(*what)", "engine.load(*what); 1")] == [
        False,
        True,
        False,
    ]
    assert len(list(home.glob("databases/tpch/*/edited-*"))) == 1


def test_37_an_edit_to_a_base_class_in_another_package_counts(tmp_path, monkeypatch):
    (tmp_path / "vendor_kit").mkdir()
    (tmp_path / "vendor_kit/__init__.py").write_text("class Loading:\n    pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    engine = type("Mine", (__import__("vendor_kit").Loading, DuckDB), {})
    before = adapter_digest(engine)
    assert adapter_digest(engine) == before
    (tmp_path / "vendor_kit/indexes.sql").write_text("create index")
    assert adapter_digest(engine) != before


def test_38_a_setting_that_is_ignored_is_filed_under_the_value_in_force(run):
    result = run(platform="unusual", settings={"threads": "1"})
    assert (result.status, result.platform.overridden) == ("trial", {"threads": "2"})
    assert json.loads(result.point.series)["settings"] == {"threads": "2"}
    assert any("filed under threads=2" in warning for warning in result.warnings)
    names = [entry.name for entry in compare([result, result], ["unusual:threads=1,habit=x", "unusual"]).entries]
    assert names == ["unusual:threads=2 (not 1),habit=x", "unusual"]


@pytest.mark.parametrize(
    ("asked", "same", "other"),
    [
        ("1500mb", "1.4 GiB", "1.5 TiB"),
        ("512mb", "536870912", "unlimited"),
        ("4gb", "4096m", "3GB"),
        ("false", "off", "on"),
        ("1.10", "1.1", "4"),
        ("join_order,top_n", "top_n, join_order", ""),
    ],
)
def test_38_a_value_is_in_force_however_the_engine_writes_it(asked, same, other):
    assert overridden({"x": asked}, {"x": same}) == {}
    assert overridden({"x": asked, "threads": "1"}, {"x": other}) == {"x": other, "threads": "unknown"}


@pytest.fixture
def large_machine(tmp_path, monkeypatch):
    """Of 64 cores. Gives the folder of its control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(memory, "CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "cgroup/membership")
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    return tmp_path / "cgroup"


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({"cpu.max": "250000 100000", "memory.max": 2**30}, {}),
        ({"membership": "0::/a/b", "a/cpu.max": "300 100", "a/b/cpu.max": "max 100", "a/b/memory.max": 2**30}, {}),
        (
            {"membership": "4:memory:/job\n2:cpu,cpuacct:/job", "memory/job/memory.limit_in_bytes": 2**30}
            | {"cpu/cpu.cfs_quota_us": -1, "cpu/job/cpu.cfs_quota_us": 30}
            | {"cpu/cpu.cfs_period_us": 10, "cpu/job/cpu.cfs_period_us": 10},
            {},
        ),
        ({}, {"SLURM_CPUS_PER_TASK": "3", "SLURM_CPUS_ON_NODE": "4", "SLURM_MEM_PER_CPU": "256"}),
    ],
    ids=["container", "nested cgroup 2", "cgroup 1", "slurm"],
)
def test_40_the_limits_in_force_are_recorded(large_machine, monkeypatch, files, variables):
    assert this_system().cores == 64
    for name, content in files.items():
        (large_machine / name).parent.mkdir(parents=True, exist_ok=True)
        (large_machine / name).write_text(f"{content}\n")
    for variable in variables.items():
        monkeypatch.setenv(*variable)
    assert (this_system().cores, this_system().memory_bytes) == (3, 2**30)


@pytest.mark.slow
@ONLY_TPCH
def test_40_an_engine_gets_as_many_threads_as_are_allowed(run, large_machine, monkeypatch):
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "3")
    result = run(platform="polars", phases=["load"])
    assert (result.system.cores, result.platform.settings["threads"], result.request["settings"]) == (3, "3", {})


@pytest.mark.parametrize(
    ("parts", "name"),
    [(["0xd0c"] * 2, "ARM Neoverse-N1"), (["0xd03", "0xfff"], "ARM Cortex-A53 + ARM part 0xfff")],
)
def test_40_unlike_arm_machines_have_unlike_names(tmp_path, monkeypatch, parts, name):
    cores = (f"model name\t: ARMv8 Processor\nCPU implementer\t: 0x41\nCPU part\t: {part}\n" for part in parts)
    (tmp_path / "cpuinfo").write_text("\n".join(cores))
    monkeypatch.setattr(hardware, "CPU_INFO", tmp_path / "cpuinfo")
    assert this_system().cpu == name
