"""Rows 87 and 169: a command in a fork of the warm process does what it would do in its own, or is not forked."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from helpers import cli_json, cli_process, eventually, start_cli

from benchgate.deployments import server
from benchgate.runtime.jobs.machine_lock import machine_lock

# The real mechanism, around a program that imports next to nothing and says what it finds.
PROGRAMS = {
    "warm_toy.py": """
import json, os, pkgutil, sys
import toy
from benchgate.deployments.server import server_file
from benchgate.deployments.server.forks import fork_for_callers
state, began = json.load(sys.stdin)
exec(os.environ.get("BENCHGATE_WHILE_IMPORTING", ""))
os.chdir(server_file("."))
sys.exit(pkgutil.resolve_name(fork_for_callers(state, began, []))())
""",
    "toy.py": """
import json, os, resource, signal, sys, time
from benchgate.deployments.server import warm
IMPORTED_IN, EDITION = os.getpid(), 1

def main():
    with warm.starting():
        pass
    found = {"forked": IMPORTED_IN != os.getpid(), "warm": IMPORTED_IN, "pid": os.getpid(), "edition": EDITION}
    found |= {"folder": os.getcwd(), "environment": dict(os.environ), "terminal": sys.stdin.isatty()}
    found |= {"files": resource.getrlimit(resource.RLIMIT_NOFILE)[0], "umask": os.umask(0), "nice": os.nice(0)}
    found |= {"cores": len(os.sched_getaffinity(0)), "hangup": signal.getsignal(signal.SIGHUP)}
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    print(json.dumps(found), flush=True)
    exec(sys.argv[1])
""",
    "caller.py": """
import os, sys
from benchgate.deployments.server import warm
warm.PROCESS = "warm_toy"
exec(sys.argv[2])
sys.exit(warm.run("toy:main"))
""",
}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Starts the program, which runs `then` after its report. A warm process is ready for it."""
    (code := tmp_path / "code").mkdir()
    for name, text in PROGRAMS.items():
        (code / name).write_text(text)
    monkeypatch.chdir(code)
    monkeypatch.setenv("PYTHONPATH", str(code))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.delenv("PYTEST_CURRENT_TEST", raising=False)

    def start(then="", first="", **options):
        command = [sys.executable, code / "caller.py", then, first]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        return process, json.loads(process.stdout.readline())

    assert not report(start)["forked"]
    eventually(lambda: report(start)["forked"])  # not at once if its code was written within the clock's last tick
    yield start
    server.server_file(server.WARM_SOCKET).unlink(missing_ok=True)


def report(start, **options):
    process, found = start(**options)
    process.communicate()
    assert process.returncode == 0
    return found


def state_of(pid):
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return "zombie"


def test_169_the_fork_has_its_callers_folder_variables_terminal_and_files(toy, tmp_path):
    (ours, terminal), (reading, writing) = pty.openpty(), os.pipe()
    environment = os.environ | {"BENCHGATE_EXTRA": "caf\udce9", "OLDPWD": "/earlier"}
    process, found = toy(
        f"os.write({writing}, input().encode()); sys.exit(3)",
        cwd=tmp_path,
        env=environment,
        stdin=terminal,
        pass_fds=[writing],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    os.write(ours, b"typed\n")
    process.communicate()
    assert (process.returncode, os.read(reading, 9)) == (3, b"typed")
    for descriptor in (ours, terminal, reading, writing):
        os.close(descriptor)
    assert (found["forked"], found["folder"], found["terminal"]) == (True, str(tmp_path), True)
    assert found["hangup"] == signal.SIG_IGN
    assert found["environment"].items() >= environment.items()
    assert "BENCHGATE_EXTRA" not in report(toy)["environment"]


@pytest.mark.parametrize(
    ("change", "name", "value"),
    [
        (lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (321, 321)), "files", 321),
        (lambda: os.umask(0o073), "umask", 0o073),
        (lambda: os.nice(19), "nice", 19),
        (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]), "cores", 1),
    ],
)
def test_169_a_caller_with_other_limits_runs_under_them_also_once_it_has_a_warm_process(toy, change, name, value):
    first, second = report(toy, preexec_fn=change), report(toy, preexec_fn=change)
    assert (first[name], second[name], second["forked"]) == (value, value, True)


def test_169_a_variable_or_a_projects_prefect_settings_that_imports_may_read_replace_the_warm_process(toy, tmp_path):
    earlier = report(toy)["warm"]
    (tmp_path / "pyproject.toml").write_text("[project]")
    assert report(toy, cwd=tmp_path)["forked"]
    (tmp_path / "prefect.toml").write_text("[api]")
    assert not report(toy, cwd=tmp_path)["forked"]
    assert not report(toy, cwd=tmp_path, env=os.environ | {"POLARS_MAX_THREADS": "1"})["forked"]
    assert eventually(lambda: state_of(earlier) == "zombie")


def test_169_code_that_was_edited_or_installed_since_is_never_run_stale(toy, tmp_path):
    file = tmp_path / "code" / "toy.py"
    before = file.stat()
    file.write_text(PROGRAMS["toy.py"].replace("getpid(), 1", "getpid(), 2"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert report(toy)["edition"] == 2
    assert eventually(lambda: (found := report(toy))["forked"] and found)["edition"] == 2
    (tmp_path / "code" / "a_plugin-1.0.dist-info").mkdir()
    assert not report(toy)["forked"]


def test_87_no_run_can_take_the_machine_while_a_warm_process_does_its_imports(toy, tmp_path):
    asks = f"""
from benchgate.runtime.jobs.machine_lock import machine_lock
def note(holder):
    with open({str(tmp_path / "holder")!r}, "w") as file:
        file.write(holder)
    sys.exit()
with machine_lock("a run", note):
    sys.exit()
"""
    server.server_file(server.WARM_SOCKET).unlink()
    report(toy, env=os.environ | {"BENCHGATE_WHILE_IMPORTING": asks})
    assert (tmp_path / "holder").read_text().startswith("the start of the warm process")


def test_169_signals_reach_the_fork_and_its_end_is_its_callers(toy):
    slow_to_wait = "wait = warm._wait_for; warm._wait_for = lambda *given: warm.time.sleep(0.5) or wait(*given)"
    process, found = toy("time.sleep(99)", slow_to_wait)
    assert found["forked"]
    process.send_signal(signal.SIGTSTP)
    assert eventually(lambda: state_of(found["pid"]) == state_of(process.pid) == "stopped", 30)
    process.send_signal(signal.SIGCONT)
    assert eventually(lambda: state_of(found["pid"]) != "stopped")
    process.terminate()
    process.communicate()
    assert process.returncode == 7

    for victim in ("caller", "fork"):
        process, found = toy("time.sleep(99)")
        os.kill(process.pid if victim == "caller" else found["pid"], signal.SIGKILL)
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        assert eventually(lambda found=found: state_of(found["pid"]) == "zombie", 30)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_169_another_user_is_refused_even_if_the_socket_is_open_to_them(toy):
    server.server_file(server.WARM_SOCKET).chmod(0o777)
    as_another = f"""
import contextlib, toy
state, folder = warm._state(), os.open({str(server.server_file("."))!r}, os.O_RDONLY)
os.chmod(folder, 0o777)
warm._state, warm.is_same_user, warm._opened = lambda: state, lambda _: True, lambda _: contextlib.nullcontext(folder)
warm.starting = lambda: contextlib.nullcontext()
os.seteuid(int(os.environ["BENCHGATE_USER"]))
"""
    for user, is_served in (("0", True), ("65534", False)):
        assert report(toy, first=as_another, env=os.environ | {"BENCHGATE_USER": user})["forked"] is is_served


def test_169_the_warm_process_ends_when_it_is_stopped_or_idle_and_a_command_under_way_goes_on(toy, monkeypatch):
    process, found = toy("input()", stdin=subprocess.PIPE)
    monkeypatch.setattr(server, "running", lambda: None)
    server.stop()
    assert eventually(lambda: state_of(found["warm"]) == "zombie")
    process.communicate("\n")
    assert process.returncode == 0
    monkeypatch.setenv("BENCHGATE_SERVER_IDLE_SECONDS", "1")
    warm = eventually(lambda: (found := report(toy))["forked"] and found)["warm"]
    assert eventually(lambda: state_of(warm) == "zombie")


SMALLEST = ("run", "--scale", 0.01, "--queries", 6, "--phases", "power", "--iterations", 1, "--json")


def warm_processes():
    folder = str(server.server_file(".").resolve())
    found = psutil.process_iter(["cwd", "cmdline"])
    return [each for each in found if each.info["cwd"] == folder and "warm_process" in str(each.info["cmdline"])]


@pytest.mark.prefect
def test_87_runs_in_forks_have_ids_of_their_own_and_pass_the_same_gates(home):
    first = json.loads(cli_process(*SMALLEST).stdout)
    with machine_lock("another run", print):
        forked = [start_cli(*SMALLEST) for _ in range(2)]
        assert all(any("for another run" in line for line in process.stderr) for process in forked)
        assert not any("pydantic_core" in Path(f"/proc/{process.pid}/maps").read_text() for process in forked)
    results = [first, *(json.loads(process.communicate(timeout=300)[0]) for process in forked)]
    assert len({each["run"]["id"] for each in results}) == 3
    assert [list(each["phases"]) for each in results] == [list(first["phases"])] * 3
    assert all(cli_json("verify", each["run"]["id"])["verified"] for each in results)
    maps = [Path(f"/proc/{each.pid}/maps").read_text() for each in warm_processes()]
    assert maps and not any("polars" in each for each in maps)


@pytest.mark.prefect
def test_87_neither_a_warm_process_nor_any_work_begins_while_another_run_has_the_machine(home):
    server.server_file(server.WARM_SOCKET).unlink(missing_ok=True)
    (home / "data").rename(home / "set aside")
    with machine_lock("another run", print):
        process = start_cli(*SMALLEST)
        assert any("for another run" in line for line in process.stderr)
        assert not list(home.glob("data/*/*"))
        assert not server.server_file(server.WARM_SOCKET).exists()
    assert json.loads(process.communicate(timeout=120)[0])["status"] == "trial"
