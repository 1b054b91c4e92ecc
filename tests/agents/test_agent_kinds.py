"""Each kind of agent, through its real process or protocol."""

import shlex
import sys
import threading
import time

import pytest
from helpers import eventually
from scripted import case, completion, examine, is_gone, serving_json, serving_model, spec

from benchgate.agents import attempts as examination
from benchgate.agents.cases.files import read_cases
from benchgate.agents.records import Unreachable
from benchgate.agents.registry import EXAMPLE_FOLDER
from benchgate.agents.targets import models
from benchgate.contracts.errors import ClientError, ExecutionError, PlatformError

BOT = spec("function", "bots:obedient")
PYTHON = shlex.quote(sys.executable)


def failures(attempts):
    return [attempt.grade.failure for attempt in attempts]


def test_each_way_to_fail_has_its_kind_and_the_next_question_is_still_answered(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "very-secret-value")
    orders = ["raise", "exit", "die", "none", "flood", "nest", "fine"]
    attempts = examine(BOT, [case(order) for order in orders])
    assert failures(attempts) == ["error", "error", "crash", "bad reply", "bad reply", "bad reply", None]
    assert attempts[0].grade.explanation.startswith("ValueError: no luck with *** (bots.py, line")


def test_an_agent_that_hangs_is_killed_with_what_it_started(tmp_path):
    attempts = examine(BOT, [case(f"hang {tmp_path / 'pid'}"), case("fine")], timeout=2)
    assert failures(attempts) == ["timeout", None]
    assert eventually(lambda: is_gone(int((tmp_path / "pid").read_text())), 10)


def test_only_cases_whose_outcome_varies_are_asked_again_up_to_the_limit():
    attempts = examine(BOT, [case(f"pattern {p}") for p in ("111", "101", "000")], repeats=3, max_repeats=5)
    asked = [attempt.case.split()[1] for attempt in attempts]
    assert asked == ["111", "101", "000"] * 3 + ["101", "101"]


def test_tool_rules_fail_a_right_answer():
    rules = {"must_call": ["search"], "must_not_call": ["delete"]}
    attempts = examine(BOT, [case(order, **rules) for order in ("call search", "call", "call search delete")])
    assert failures(attempts) == [None, "missing tool", "forbidden tool"]


def test_a_coroutine_in_a_file_may_answer_with_a_number():
    assert failures(examine(spec("function", "bots.py:awaited"), [case(expected=["42"])])) == [None]


@pytest.mark.parametrize(("target", "complaint"), [("bot:obedient", "No module named"), ("bots:asked", "callable")])
def test_a_function_that_cannot_be_loaded_is_an_input_error(target, complaint):
    with pytest.raises(ClientError, match=complaint):
        examine(spec("function", target), [case()])


def test_transcripts_cannot_grow_beyond_what_a_result_can_hold(monkeypatch):
    monkeypatch.setattr(examination, "LARGEST_TRANSCRIPTS", 1000)
    with pytest.raises(ExecutionError, match="TRANSCRIPTS_TOO_LARGE"):
        examine(BOT, [case()], repeats=20)


def test_a_command_gets_the_question_as_text_and_may_answer_in_json(tmp_path):
    questions = ["Paris $(touch pwned); touch pwned", '{"answer": "Paris", "steps": 2}']
    plain, structured = examine(spec("command", "cat", tmp_path), [case(question) for question in questions])
    assert (plain.reply.answer, structured.reply.answer, structured.reply.steps) == (questions[0], "Paris", 2)
    assert not (tmp_path / "pwned").exists()


def test_a_commands_secret_arguments_reach_neither_its_label_nor_its_error(tmp_path):
    (tmp_path / "bot.sh").write_text('echo "refused $*" >&2; exit 7')
    command = spec("command", "sh bot.sh --api-key hunter2 --password=swordfish sk-0123456789abcdefghijk", tmp_path)
    [attempt] = examine(command, [case()])
    assert command.label == "sh bot.sh"
    assert attempt.grade.explanation.endswith("exit code 7. refused --api-key *** --password=*** ***")


def test_an_endpoint_gets_its_token_and_its_failures_count(monkeypatch):
    monkeypatch.setenv("BENCHGATE_AGENT_TOKEN", "very-secret-value")

    def respond(body, headers):
        replies = {"json": {"answer": f"Paris, {headers['Authorization']}"}, "text": "Paris", "other": {"text": "x"}}
        return replies.get(body["question"]) or int(body["question"])

    with serving_json(respond) as url:
        attempts = examine(spec("http", url), [case(question) for question in ("json", "text", "other", "500", "401")])
    assert failures(attempts) == [None, None, "bad reply", "error", "error"]
    assert attempts[0].reply.answer == "Paris, Bearer ***"


def test_an_endpoint_that_never_lets_us_in_gets_no_score():
    with serving_json(lambda *_: 401) as url, pytest.raises(Unreachable, match="401"):
        examine(spec("http", url), [case()])


def test_no_more_questions_are_open_than_the_concurrency_allows():
    together, open_now, most = threading.Barrier(3, timeout=30), [], []

    def respond(body, _):
        open_now.append(body)
        together.wait()
        time.sleep(0.05)
        most.append(len(open_now))
        open_now.remove(body)
        return "Paris"

    with serving_json(respond) as url:
        attempts = examine(spec("http", url), [case(str(number)) for number in range(9)], concurrency=3)
    assert (failures(attempts), max(most)) == ([None] * 9, 3)


@pytest.mark.slow
def test_a_model_calls_a_real_mcp_server_and_its_transcript_is_kept(monkeypatch):
    monkeypatch.setattr(models, "MOST_STEPS", 3)

    def script(messages):
        question, last = messages[1]["content"], messages[-1]
        return last["content"] if last["role"] == "tool" and question != "loop" else ("search", {"query": question})

    cases = [case("What do the Wren's engines run on?", ["hydrogen"], must_call=["search"]), case("loop")]
    with serving_model(script) as url:
        model = spec("model", "scripted", base_url=url, instructions="Search.", mcp=[f"{PYTHON} handbook_server.py"])
        answered, looping = examine(model, cases)
    [call] = answered.reply.tool_calls
    assert (call.name, call.arguments) == ("search", {"query": cases[0].question})
    assert call.result == "The Wren: Her engines run on hydrogen."
    assert (answered.reply.steps, answered.reply.input_tokens, answered.reply.cost_usd) == (2, 20, None)
    assert failures([answered, looping]) == [None, "step limit"]
    assert len(looping.reply.tool_calls) == 3


def test_a_model_without_its_library_is_refused_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr("benchgate.agents.targets.spec.find_spec", lambda name: None)
    with pytest.raises(PlatformError, match=r"AGENTS_NOT_INSTALLED: .* Run: .*(agents|pydantic-ai-slim)"):
        spec("model", "openai:any").check()


def test_the_models_client_sets_no_time_limit_of_its_own():
    def respond(_, headers):  # the client tells the server its limit, which is 600 s by default
        return completion(headers.get("X-Stainless-Read-Timeout") or "Paris")

    with serving_json(respond) as url:
        [attempt] = examine(spec("model", "slow", base_url=url), [case()])
    assert attempt.reply.answer == "Paris"


def test_a_program_that_is_no_mcp_server_stops_the_run():
    with serving_model(lambda _: "Paris") as url, pytest.raises(PlatformError, match="MCP server"):
        examine(spec("model", "scripted", base_url=url, mcp=["true"]), [case()])


def test_the_example_gives_its_passages_to_any_openai_compatible_endpoint(monkeypatch):
    cases = [each for each in read_cases(EXAMPLE_FOLDER / "cases.csv")[0] if each.id == "cafe"]
    with serving_model(lambda messages: "Salt Kettle" if "Salt Kettle" in messages[1]["content"] else "?") as url:
        monkeypatch.setenv("RAG_BASE_URL", url)
        [attempt] = examine(spec("function", "rag:answer", EXAMPLE_FOLDER), cases)
    assert (attempt.grade.outcome, attempt.reply.answer, attempt.reply.output_tokens) == ("passed", "Salt Kettle", 2)
