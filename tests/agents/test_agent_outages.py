"""An outage is not a wrong answer, and a crash is not an outage."""

import asyncio
from email.utils import formatdate

import pytest
from scripted import (
    carefully,
    case,
    completion,
    examine,
    facts_of,
    judging,
    result_of,
    serving_json,
    serving_model,
    spec,
)

from benchgate.agents import outages
from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.evaluators.judges import judge
from benchgate.agents.records import Grade
from benchgate.contracts.errors import ExecutionError, PlatformError
from benchgate.results.agent.derive import finished


@pytest.fixture
def waits(monkeypatch):
    async def note(seconds):
        asked.append(seconds)

    asked = []
    monkeypatch.setattr(outages, "sleep", note)
    return asked


def in_turn(kind, *replies, cases=1):
    """The attempts of an agent whose server gives these replies, and then the last one for ever."""
    left = list(replies)
    with serving_json(lambda *_: left.pop(0) if len(left) > 1 else left[0]) as url:
        agent = spec("http", url) if kind == "http" else spec("model", "gpt-4o", base_url=url)
        return examine(agent, [case(str(number)) for number in range(cases)])


@pytest.mark.parametrize(("kind", "right"), [("http", "Paris"), ("model", completion("Paris"))])
def test_it_waits_as_long_as_the_server_asks_and_then_gets_its_answer(waits, kind, right):
    [attempt] = in_turn(kind, (429, {"Retry-After": "7"}, {}), 503, right)
    assert (attempt.grade.outcome, waits, attempt.reply.cost_usd) == ("passed", [7, 2], None)


@pytest.mark.parametrize("kind", ["http", "model"])
@pytest.mark.parametrize(
    ("status", "outcome"), [(408, "unscored"), (429, "unscored"), (524, "unscored"), (500, "failed")]
)
def test_only_an_outage_is_unscored(waits, kind, status, outcome):
    [attempt] = in_turn(kind, status)
    assert (attempt.grade.outcome, waits) == (outcome, [1, 2, 4] if outcome == "unscored" else [])


IN_BODY = {"error": {"code": 502, "message": "upstream is down"}}


def ending(text, reason):
    reply = completion(text)
    reply["choices"][0]["finish_reason"] = reason
    return reply


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("http", IN_BODY),
        ("http", '{"answer": null, "error": "overloaded"}'),
        ("model", IN_BODY),
        ("model", {**completion(""), "choices": []}),
        ("model", "<html>Bad gateway</html>"),
        ("model", ending("Par", "error")),
        ("model", ending("", "error")),
    ],
)
def test_an_error_inside_a_200_is_an_outage(waits, kind, reply):
    [attempt] = in_turn(kind, reply)
    assert (attempt.grade.outcome, attempt.grade.failure, waits) == ("unscored", "outage", [1, 2, 4])


def test_a_command_can_report_an_outage_or_a_truncation(waits):
    replies = [
        '{"error": "busy"}',
        '{"answer": "Paris", "finish_reason": "MAX_TOKENS"}',
        '{"answer": "Paris", "error": 0}',
    ]
    attempts = examine(spec("command", "cat"), [case(reply) for reply in replies])
    assert [attempt.grade.failure for attempt in attempts] == ["outage", "truncated", None]


@pytest.mark.parametrize("said", ["Paris, or", "", "<think>Is it", ("search", {})], ids=str)
def test_a_reply_that_was_cut_off_is_unscored(waits, said):
    reply = ending(said, "length")
    if isinstance(said, tuple):
        reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = '{"que'
    [attempt] = in_turn("model", reply)
    assert (attempt.grade.outcome, attempt.grade.failure, waits) == ("unscored", "truncated", [])


@pytest.mark.parametrize("failure", [524, {"error": {"code": 429, "message": "Slow down"}}], ids=["status", "body"])
def test_an_outage_of_an_mcp_server_is_waited_out(waits, failure):
    failures = [failure] * 2

    def tools(body, _):
        results = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}},
            "tools/list": {"tools": [{"name": "search", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "Paris"}]},
        }
        results["initialize"]["serverInfo"] = {"name": "atlas", "version": "1"}
        reply = {"result": results[body["method"]]} if body["method"] in results else 404 if "id" in body else 202
        reply = failures.pop() if body["method"] == "tools/call" and failures else reply
        return reply if isinstance(reply, int) else {"jsonrpc": "2.0", "id": body["id"], **reply}

    def script(messages):
        return messages[-1]["content"] if messages[-1]["role"] == "tool" else ("search", {})

    with serving_json(tools) as server, serving_model(script) as url:
        [attempt] = examine(spec("model", "scripted", base_url=url, mcp=[server]), [case()])
    assert (attempt.grade.outcome, waits) == ("passed", [1, 2])


def test_waiting_is_bounded(waits):
    [attempt] = in_turn("http", (429, {"Retry-After": formatdate(4e9, usegmt=True)}, {}))
    assert (attempt.grade.failure, waits) == ("outage", [])
    assert len(in_turn("http", 503, cases=12)) == 12 and len(waits) == 3 * outages.LASTING


def test_a_function_whose_own_request_was_limited_is_asked_again():
    attempts = examine(spec("function", "bots:limited"), [case("429"), case("500")])
    assert [attempt.grade.failure for attempt in attempts] == [None, "error"]


def test_an_empty_reply_is_not_asked_for_again():
    [attempt] = in_turn("model", completion(""), completion("Paris"))
    assert (attempt.grade.failure, attempt.reply.steps) == ("no answer", 1)


def gate_of(respond, model="scripted"):
    async def tried(url):
        async with judge(spec("model", model, base_url=url)) as evaluator:
            return await qualify(evaluator, [case()], 2, lambda *_: None)

    with serving_json(respond) as url:
        return asyncio.run(tried(url))


def test_a_judge_that_refuses_a_temperature_runs_without_and_the_result_says_so():
    def respond(body, _):
        refusal = (400, {}, {"error": {"message": "Unsupported parameter: 'temperature'"}})
        return refusal if "temperature" in body else completion(judging(carefully)(body["messages"]))

    assert "does not take a temperature" in gate_of(respond).notes[0]


@pytest.mark.parametrize(("model", "sent"), [("gpt-5", False), ("gpt-4o", True)])
def test_the_result_says_so_if_the_client_drops_the_temperature(model, sent):
    def respond(body, _):
        assert ("temperature" in body) == sent
        return completion(judging(carefully)(body["messages"]))

    assert bool(gate_of(respond, model).notes) != sent


@pytest.mark.parametrize(
    ("reply", "named", "retried"),
    [
        (IN_BODY, "upstream", True),
        (ending("", "error"), "error", True),
        (ending('{"corr', "length"), "truncated", False),
    ],
)
def test_a_judges_error_or_truncation_is_no_verdict(waits, reply, named, retried):
    with pytest.raises(ExecutionError, match=f"could not grade.*{named}"):
        gate_of(lambda *_: reply)
    assert bool(waits) == retried


def test_a_judge_that_is_down_is_not_called_weak(waits):
    with pytest.raises(ExecutionError, match=r"could not grade.*503") as refusal:
        gate_of(lambda *_: 503)
    assert "weak" not in refusal.value.likely_cause


def with_outages(outcomes):
    facts, outage = facts_of(outcomes), {"reply": None, "grade": Grade.unscored("outage", "Status 429.")}
    facts.attempts = [a.model_copy(update=outage) if a.grade.outcome == "unscored" else a for a in facts.attempts]
    return finished(facts)


def test_the_finding_gives_the_range_that_the_accuracy_could_have():
    result = with_outages({"a": "111", "b": "11?", "c": "000", "d": "111"})
    assert (result.status, result.finding) == ("trial", "accuracy 75.0% (66.7% to 75.0% with the 1 unscored)")
    assert all(check.passed for check in result.checks())
    with pytest.raises(PlatformError, match=r"answered nothing. Status 429"):
        with_outages({"a": "???"})


@pytest.mark.parametrize("last", ["111", "11?", "000"])
@pytest.mark.parametrize("minimum", [None, 0.5, 0.95])
def test_qualified_never_stands_beside_a_failed_verdict(last, minimum):
    result = result_of({**dict.fromkeys("abcdefghi", "111"), "j": last}, min_accuracy=minimum)
    assert (result.status == "qualified") == all(verdict.passed for verdict in result.verdicts) == (last != "11?")
    assert result.is_negative == (minimum == 0.95 and last == "000") == ("did not reach" in " ".join(result.warnings))


def test_version_1_keeps_its_own_rules():
    facts = facts_of({**dict.fromkeys("abcdefghi", "111"), "j": "00?"}, min_accuracy=0.95)
    facts.method_version = 1
    result = finished(facts)
    assert (result.status, [each.name for each in result.verdicts if not each.passed]) == (
        "qualified",
        ["coverage", "accuracy"],
    )
