"""CI has a test of every promise and of every command. One that is exhaustive, or needs ../shared, does not count."""

import inspect
import re
from pathlib import Path

import helpers
import pytest

from benchgate.interfaces.cli import app

PROMISES = (Path(__file__).parents[1] / "docs" / "method" / "promises.md").read_text()


@pytest.fixture
def functions(ci_tests):
    return {item.function for item in ci_tests if "oracles" not in item.fixturenames}


def commands(group=app, words=()):
    for name in (name for name in group if not name.startswith("-")):
        if group[name].default_command:
            yield (*words, name)
        yield from commands(group[name], (*words, name))


def test_ci_tests_every_promise_by_its_number(functions):
    promised = re.findall(r"(?m)^\| (\d+) \|", PROMISES)
    names = [each.__name__ for each in functions if each.__module__.startswith("test_promises_on_")]
    tested = {number for name in names for number in re.match(r"test_((?:\d+_)*)", name)[1].split("_")[:-1]}
    assert promised and set(promised) == tested


def test_ci_calls_every_command(functions):
    source = "".join(map(inspect.getsource, {*functions, helpers.serving}))
    call = r"(?:\b(?:cli|cli_json|cli_process|start_cli|benchgate|benchgate_json)|= )\(\s*"  # or a tuple of its words
    untested = [words for words in commands() if not re.search(call + r",\s*".join(f'"{w}"' for w in words), source)]
    assert ("data", "clean") in commands()
    assert untested == []
