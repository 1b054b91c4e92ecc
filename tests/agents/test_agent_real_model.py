"""SmolLM2 through llama.cpp. CONTRIBUTING.md says how to prepare it. With -s, this prints what it measured."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from helpers import eventually, start_cli
from scripted import HERE

MODELS = os.environ.get("BENCHGATE_TEST_MODELS")
pytestmark = [
    pytest.mark.prefect,
    pytest.mark.skipif(not MODELS, reason="BENCHGATE_TEST_MODELS names no folder with the SmolLM2 models"),
]
FEW = ("agent", "run", "rag-example", "--concurrency", 1, "--max-repeats", 3, "--timeout", 600, "--only")
SEARCH_FIRST = "You know nothing yourself. Call the search tool first, then answer briefly from its result."


@contextmanager
def llama_server(size):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    assert shutil.which("llama-server"), "llama-server is not on PATH"
    command = ["llama-server", "-m", Path(MODELS, f"SmolLM2-{size}.gguf"), "--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", "2048", "-np", "1", "-t", "1", "-n", "100", "--temp", "0", "--jinja"]
    command += ["--chat-template-file", HERE.parent / "fixtures" / "agent_tools.jinja"]

    def is_ready():
        assert server.poll() is None, "llama-server ended"
        with suppress(httpx.HTTPError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def run_only(cases, *arguments, exit_code=0, **options):
    with start_cli(*FEW, cases, *arguments, "--json", **options) as process:
        output, errors = process.communicate()
    assert process.returncode == exit_code, output + errors
    return json.loads(output)


def tell(result):
    summary = result["summary"]
    print("", *(verdict["text"] for verdict in result["verdicts"]), sep="\n")
    print({name: summary[name] for name in ("failures", "tools", "grounding", "latency_ms", "output_tokens")})
    print({attempt["reply"] and attempt["reply"]["answer"] for attempt in result["attempts"]}, result["phases"])


def test_the_gate_refuses_a_real_judge_that_is_too_weak(home):
    with llama_server("135M") as url:
        result = run_only("petrel-fuel,hollin-parking,cafe", "--judge", "135M", "--judge-url", url, exit_code=4)
    print(result["error"]["details"])
    assert result["error"]["code"] == "EVALUATOR_NOT_QUALIFIED"
    assert (result["summary"]["accuracy"], result["attempts"]) == (None, [])


def test_a_real_judge_qualifies_and_grades_a_real_model_that_answers_from_passages(home):
    with llama_server("1.7B") as url:
        judge, environment = ("--judge", "1.7B", "--judge-url", url), {**os.environ, "RAG_BASE_URL": url}
        result = run_only("petrel-fuel,cafe", *judge, env=environment)
    tell(result)
    # Not all six: a judge this small qualifies, and still rejects some right answers that are whole sentences.
    assert result["summary"]["passed"] >= 3
    assert result["summary"]["unscored"] == 0


def test_a_real_model_calls_an_mcp_tool_and_answers_from_it(home):
    tools = ("--mcp", shlex.join([sys.executable, str(HERE / "handbook_server.py")]), "--instructions", SEARCH_FIRST)
    with llama_server("1.7B") as url:
        result = run_only("wren-fuel,cafe", "--model", "1.7B", "--base-url", url, *tools)
    tell(result)
    assert result["summary"]["tools"]["obeyed"] == 6
    assert result["summary"]["accuracy"] >= 0.5
