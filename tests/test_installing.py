"""An installed benchgate works away from the checkout, whoever installed it and wherever it is called from."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

import anyio
import helpers
import in_process
import pytest
from helpers import cli_json, eventually, prefect_http, serving, state_of
from mcp import Client, StdioServerParameters
from uv import find_uv_bin

ROOT = Path(__file__).parents[1]
PYTHON = os.environ.get("BENCHGATE_TEST_PYTHON", sys.executable)
SMALL = {"scale_factor": 0.01, "queries": ["Q6"], "iterations": 1}


def call(*command, **variables):
    subprocess.run(command, check=True, env=os.environ | variables)


def wheel(folder):
    call("git", "clone", "--quiet", ROOT, folder / "source")
    call(find_uv_bin(), "build", "--quiet", "--wheel", "--out-dir", folder, folder / "source")
    shutil.rmtree(folder / "source")
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


def pip(source, user):
    call(PYTHON, "-m", "venv", user / "venv")
    call(user / "venv/bin/python", "-m", "pip", "install", "--quiet", source)
    return user / "venv/bin/benchgate"


def uv_tool(source, user):
    places = {"UV_TOOL_DIR": str(user / "tools"), "UV_TOOL_BIN_DIR": str(user / "bin")}
    call(find_uv_bin(), "tool", "install", "--quiet", "--compile-bytecode", "--python", PYTHON, source, **places)
    return user / "bin/benchgate"


async def run_over_mcp(program):
    async with Client(StdioServerParameters(command=program, args=["mcp"], env=dict(os.environ))) as client:
        started = (await client.call_tool("run_benchmark", SMALL)).structured_content
        return (
            await client.call_tool("get_run", {"run_id": started["run_id"], "wait_seconds": 120})
        ).structured_content


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The files of this checkout, and the wheel that is built from them."""
    folder = tmp_path_factory.mktemp("built")
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    source = shutil.copytree(ROOT, folder / "source", ignore=left_out)
    packages = [each for each in source.iterdir() if (each / "__init__.py").exists()]
    files = [
        *source.glob("*.py"),
        source / "py.typed",
        *(f for each in packages for f in each.rglob("*") if f.is_file()),
    ]
    call(find_uv_bin(), "build", "--quiet", "--wheel", "--out-dir", folder, source)
    shutil.rmtree(source)
    return {f"benchgate/{file.relative_to(source)}" for file in files}, next(folder.glob("*.whl"))


@pytest.fixture
def user(tmp_path):
    """A home folder with a project whose packages are named like ours."""
    user = tmp_path / "a user's home"
    for package in ("flows", "tasks", "results", "agents", "platforms"):
        (user / "project" / package).mkdir(parents=True)
        (user / "project" / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    return user


def test_the_wheel_holds_every_module_and_data_file_and_nothing_else(built):
    expected, file = built
    assert {name for name in ZipFile(file).namelist() if ".dist-info/" not in name} == expected


@pytest.mark.prefect
@pytest.mark.slow
def test_the_installed_wheel_runs_a_benchmark(built, user, home, monkeypatch):
    """It borrows our dependencies. Python reads no .pth file in a borrowed folder, so it cannot find the checkout."""
    python = user / "venv/bin/python"
    call(find_uv_bin(), "venv", "--quiet", "--python", sys.executable, user / "venv")
    call(find_uv_bin(), "pip", "install", "--quiet", "--no-deps", "--compile-bytecode", "--python", python, built[1])
    [installed] = user.glob("venv/lib/*/site-packages")
    (installed / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setattr(helpers, "BENCHGATE", str(user / "venv/bin/benchgate"))
    monkeypatch.chdir(user / "project")
    found = subprocess.check_output([python, "-Pc", "import benchgate; print(benchgate.__file__)"], text=True)
    assert Path(found.strip()).is_relative_to(installed)

    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = cli_json("run", "--scale", 0.01, "--queries", 6, "--iterations", 1, "--warmup", 0, env=plain)
    assert (result["status"], result["summary"]["queries"]["passed"]) == ("trial", 3)
    cli_json("dashboard", "--out", "site", env=plain)
    assert (user / "project/site/index.html").exists()


@pytest.mark.prefect
@pytest.mark.exhaustive
@pytest.mark.parametrize(("install", "source"), [(i, s) for i in (pip, uv_tool) for s in (wheel, git_url)])
def test_the_commands_work_from_a_folder_with_flows_and_tasks_of_its_own(install, source, user, tmp_path, monkeypatch):
    monkeypatch.setattr(helpers, "BENCHGATE", str(install(source(tmp_path), user)))
    monkeypatch.setattr(in_process, "call", helpers.cli_process)
    for name in ("BENCHGATE_HOME", "PREFECT_HOME", "PYTHONPATH", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.chdir(user / "project")
    with ExitStack() as afterwards:
        afterwards.callback(cli_json, "server", "stop", "--force")
        assert cli_json("run", "--scale", 0.01, "--iterations", 1)["summary"]["queries"]["passed"] == 66
        with serving("installed") as (_, deployment), prefect_http() as api:
            body = {"parameters": {"request": SMALL}}
            flow_run = api.post(f"/deployments/{deployment}/create_flow_run", json=body).json()["id"]
            assert eventually(lambda: state_of(api, flow_run) == "COMPLETED")
        assert anyio.run(run_over_mcp, helpers.BENCHGATE)["status"] == "trial"
        cli_json("workload", "example", "flights")
        assert cli_json("run", "./flights")["status"] == "qualified"
        assert cli_json("check", "--queries", "1,6")["summary"]["totals"]["right"] == 2
        cli_json("dashboard", "--out", "site")
    assert len(cli_json("list", "runs")["runs"]) == 5
    assert (user / "project/site/index.html").exists()
    assert not (user / ".prefect").exists()


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, `re` matches `(?:a|b)*+` wrongly. `(?>(?:a|b)*)` means the same, and works."""
    packages = [folder.parent for folder in ROOT.glob("*/__init__.py")]
    sources = {file: file.read_text() for package in packages for file in package.rglob("*.py")}
    possessive = re.compile(r"\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert [file.name for file, text in sources.items() if possessive.search(text)] == ["formula.py"]  # uses `regex`
