"""A closed pipe, a damaged key, an odd home or a broken plug-in gives a true exit code and a clear error."""

import errno
import fcntl
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import BENCHGATE, cli, cli_json, eventually, stage_reached
from stored_results import edit, halve_timings, stored

from benchgate.contracts.errors import BenchgateError
from benchgate.deployments import server
from benchgate.deployments.local import run_benchmark
from benchgate.interfaces.operations import stored_runs
from benchgate.results import signers, store
from benchgate.runtime.failures import structured
from benchgate.runtime.jobs.journal import log_path
from benchgate.runtime.jobs.machine_lock import machine_lock
from benchgate.storage.files import locked
from benchgate.tasks.launch import Launch

QUICK = {"scale_factor": 0.01, "phases": ["generate"]}


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def code_of(action):
    try:
        action()
    except Exception as error:
        return structured(error, log_path("test")).code
    return "none"


def as_an_ordinary_user(action):
    """The code of the error, in a child process for which permissions count."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            if os.getuid() == 0:
                os.setgid(65534)
                os.setuid(65534)
            os.write(writer, code_of(action).encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    with os.fdopen(reader) as said:
        return said.read()


@pytest.fixture
def open_folder():
    """One that other users can reach, as pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


@pytest.mark.parametrize(("words", "code"), [("verify", 1), ("verify --json", 1), ("show nothing --json", 2)])
def test_50_a_closed_pipe_leaves_the_exit_code(words, code):
    edit(stored(1), halve_timings)
    with closed_pipe() as pipe:
        assert subprocess.run([BENCHGATE, *words.split()], stdout=pipe, stderr=pipe).returncode == code


def test_50_output_that_is_closed_is_no_error_and_output_that_is_lost_is_one():
    for redirection, code in ((">&- 2>&-", 0), ("> /dev/full", 4)):
        assert subprocess.run(["sh", "-c", f'"$0" list runs {redirection}', BENCHGATE]).returncode == code


@pytest.mark.prefect
@pytest.mark.slow
def test_50_a_run_goes_on_without_a_reader_and_fails_if_it_is_cancelled(home):
    words = ["run", "--scale", "0.01", "--queries", "6", "--platform", "faulty", "--set", "fault=hangs"]
    with closed_pipe() as pipe, subprocess.Popen([BENCHGATE, *words], stdout=pipe, stderr=pipe) as process:
        try:
            eventually(lambda: stage_reached(home, "qualify"))
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, store.read(store.find("latest")).error.code) == (4, "RUN_CANCELLED")


@pytest.mark.parametrize("name", ["keys/signing", "keys/seal", "prefect/password"])
@pytest.mark.parametrize("content", [b"", b"\n", b"\xff\xfe\x00", b"qIACMRtss3x_E1", bytes(43), b"A" * 43, None])
def test_51_a_damaged_key_is_refused_and_left_as_it_is(empty_home, name, content):
    (key := empty_home / name).parent.mkdir(parents=True)
    key.symlink_to("gone") if content is None else key.write_bytes(content)
    with pytest.raises(BenchgateError) as raised:
        run_benchmark(QUICK)
    assert (raised.value.code, str(key) in raised.value.message) == ("KEY_DAMAGED", True)
    assert key.is_symlink() or key.read_bytes() == content
    assert not store.stored()


def test_51_a_damaged_public_key_is_named_and_can_be_removed(empty_home):
    signers.add("ci", "ab" * 32)
    (empty_home / "signers" / "ci.key").write_bytes(b"\xff")
    with pytest.raises(BenchgateError, match=r"KEY_DAMAGED.*ci\.key"):
        signers.known()
    signers.remove("ci")
    assert len(signers.known()) == 1


def test_52_a_read_only_home_can_be_read_and_refuses_what_would_write(open_folder, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", str(open_folder))
    stored(1)
    writing = [lambda: run_benchmark(QUICK), lambda: signers.add("ci", "ab" * 32), lambda: stored(2), server.launch]
    writing.append(machine_lock("a test", print).__enter__)
    # Also loads every module while that is allowed.
    assert stored_runs.runs(5).runs and signers.known() and code_of(lambda: run_benchmark({"seed": 0})) != "none"
    for path in (open_folder, *open_folder.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    assert as_an_ordinary_user(lambda: stored_runs.runs(5).runs[0]) == "none"
    assert as_an_ordinary_user(signers.known) == "none"
    assert [as_an_ordinary_user(action) for action in writing] == ["HOME_UNUSABLE"] * len(writing)


def test_52_one_users_umask_does_not_lock_out_another(open_folder, monkeypatch):
    def take_a_turn():
        with machine_lock("a test", print):
            pass

    monkeypatch.setattr(tempfile, "tempdir", str(open_folder))
    earlier, lock = os.umask(0o027), open_folder / "benchgate-machine.lock"
    try:
        take_a_turn()
    finally:
        os.umask(earlier)
    assert stat.S_IMODE(lock.stat().st_mode) == 0o666
    monkeypatch.setenv("BENCHGATE_HOME", str(open_folder / "another user's"))
    for mode, code in ((0o666, "none"), (0o444, "none"), (0o000, "HOME_UNUSABLE")):
        lock.chmod(mode)
        assert as_an_ordinary_user(take_a_turn) == code


def test_52_locks_follow_the_rules_of_nfs(tmp_path, monkeypatch):
    def as_on_nfs(descriptor, how, real=fcntl.flock):
        if how & fcntl.LOCK_EX and fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        real(descriptor, how)

    def without_a_lock_service(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    with locked(tmp_path / "lock") as first, locked(tmp_path / "lock", wait=False) as second:
        assert (first, second) == (True, False)
    monkeypatch.setattr(fcntl, "flock", without_a_lock_service)
    assert code_of(machine_lock("a test", print).__enter__) == "HOME_UNUSABLE"


@pytest.mark.prefect
def test_52_another_machines_server_in_a_shared_home_is_not_taken_for_ours():
    server.server_file("address.json").write_text(json.dumps({"url": "unused", "pid": os.getpid()}))
    with locked(server.server_file("alive.lock")):
        for machine, code in ((server.machine_id(), "none"), ("another", "HOME_UNUSABLE")):
            server.server_file("machine").write_text(f"{os.getpid()} {machine}")
            assert code_of(server.running) == code


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["socks5h", "socks"])
@pytest.mark.prefect
def test_52_a_socks_proxy_is_not_in_the_way(home, scheme):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        plain = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        proxy = {"ALL_PROXY": f"{scheme}://127.0.0.1:{unanswered.getsockname()[1]}"}
        assert cli_json("run", "--scale", 0.01, "--phases", "generate", env=plain | proxy)["status"] == "trial"


def test_57_each_call_with_one_launch_gets_its_own_run_and_the_last_is_the_latest(home):
    shutil.move(stored(1), home / "results" / "29990101T000000.000000_000000000001.json")  # the clock was set back
    launch = Launch()
    announced = launch.identity[0]
    first, second = (run_benchmark(QUICK | {"seed": seed}, launch) for seed in (1, 2))
    assert first.run.id == announced != second.run.id
    assert (first.request["seed"], second.request["seed"]) == (1, 2)
    assert list(map(store.id_of, store.stored())) == [second.run.id, first.run.id, "000000000001"]


def test_58_broken_plugins_are_listed_as_broken_and_the_rest_works(tmp_path):
    faults = {"raises": "{}['HOME']", "exits": "raise SystemExit(0)", "garbled": "def (", "other": "It = 3"}
    for name, source in faults.items():
        (tmp_path / f"plugin_{name}.py").write_text(source)
    points = "".join(f"{name} = plugin_{name}:It\n" for name in faults)
    (info := tmp_path / "broken-0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 0\n")
    (info / "entry_points.txt").write_text(f"[benchgate.platforms]\n{points}[benchgate.benchmarks]\n{points}")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    platforms = {each["name"]: each for each in cli_json("list", "platforms", env=env)["platforms"]}
    assert {name for name, each in platforms.items() if each["broken"]} == set(faults)
    assert "KeyError" in platforms["raises"]["broken"] and platforms["duckdb"]["available"]
    assert set(cli_json("list", "benchmarks", env=env)["broken"]) == set(faults)
    assert "tpch" in cli_json("system", env=env)["largest_scale"]
    for words in (["--platform", "exits"], ["--platform", "other"], ["other"]):
        assert cli_json("plan", *words, exit_code=3, env=env)["error"]["code"] == "PLUGIN_BROKEN"
    assert "postgresql" in cli("connection", "add", "a", "oracle", env=env).stderr


def test_a_rust_panic_is_a_fault_and_no_cancellation(tmp_path):
    from polars.exceptions import PanicException

    assert structured(PanicException("index out of bounds"), tmp_path / "log").code == "INTERNAL_ERROR"
    assert structured(KeyboardInterrupt(), tmp_path / "log").code == "RUN_CANCELLED"
