"""Rubrics, scorers, conversations, faithfulness, rescoring, resuming, several agents, and the transcripts' report."""

import asyncio
import json
import shutil
import signal

import pytest
from helpers import cli_json, eventually, start_cli
from playwright.sync_api import expect
from scripted import HERE, case, examine, facts_of, result_of, run_agent_benchmark, serving_json, serving_model, spec

from benchgate.agents.answer_log import AnswerLog
from benchgate.agents.cases.options import CaseOptions
from benchgate.agents.evaluators.gate import qualify
from benchgate.agents.evaluators.judges import judge
from benchgate.agents.evaluators.scorer import scorer
from benchgate.agents.records import Message, Reply
from benchgate.contracts.errors import ClientError, ExecutionError
from benchgate.reports.render.reports import report
from benchgate.results import store
from benchgate.results.agent.compare import paired_interval
from benchgate.results.agent.derive import finished
from benchgate.results.verification import verify
from benchgate.runtime.plans.agent import AgentPlan, Unregistered, plan_rescore

NAMES = {"cases": "unregistered", "agent": "unregistered", "concurrency": 1}
HELLO = [Message(role="user", content="Paris")]


def using(evaluator, cases, *answers):
    """The grades that it gives once it has passed its gate."""

    async def work():
        async with evaluator as entered:
            await qualify(entered, cases, 2, lambda *_: None)
            return [await entered.grade(cases[0], answer, []) for answer in answers]

    return asyncio.run(work())


def test_a_scorer_grades_and_its_own_failure_is_no_wrong_answer():
    grades = using(scorer(spec("function", "bots:strict_score")), [case()], "Paris", "It is Paris", "raise")
    assert [each.outcome for each in grades] == ["passed", "failed", "unscored"]
    assert grades[1].explanation == "11 characters"


@pytest.mark.parametrize(("name", "complaint"), [("lax", "accepted the wrong answer"), ("vague", "returned 0.7")])
def test_a_scorer_must_pass_the_gate(name, complaint):
    with pytest.raises(ExecutionError, match=complaint):
        using(scorer(spec("function", f"bots:{name}_score")), [case()])


def by_document(rule):
    return serving_model(lambda messages: json.dumps({"correct": rule(json.loads(messages[1]["content"]))}))


def test_a_judge_is_given_the_rubric():
    with by_document(lambda seen: seen["rubric"].split()[-1] in seen["answer_to_check"]) as url:
        cases = [case(expected=["Paris, please"], wrong=["Paris"], rubric="Says please")]
        grades = using(judge(spec("model", "m", base_url=url)), cases, "please go to Paris", "Go to Paris")
    assert [each.outcome for each in grades] == ["passed", "failed"]


def test_a_judge_that_ignores_the_context_cannot_judge_faithfulness():
    lax = by_document(lambda seen: "context" in seen or seen["answer_to_check"] == "Paris")
    with lax as url, pytest.raises(ExecutionError) as refusal:
        using(judge(spec("model", "m", base_url=url), faithfulness=True), [case()])
    assert set(refusal.value.details["misgraded"]) == {"unsupported"}


@pytest.mark.parametrize(
    ("update", "reason"),
    [
        ({"expected": ["Paris is the capital"]}, "use a judge"),
        ({"rubric": "Be brief"}, "a match cannot apply"),
        ({"unsplit": True}, '--list-separator ";"'),
        ({"expected": [], "rubric": "Be brief"}, "nothing shows that the evaluator accepts"),
    ],
)
def test_cases_that_the_evaluator_does_not_fit_make_a_trial(update, reason):
    facts = facts_of({"a": "000"})
    facts.cases = [facts.cases[0].model_copy(update=update)]
    result = finished(facts)
    assert result.status == "trial" and reason in result.verdicts[-1].text


def test_a_function_gets_the_earlier_turns_and_a_command_gets_them_as_text():
    [attempt] = examine(spec("function", "bots:remembering"), [case("Where?", history=HELLO)])
    assert (attempt.reply.answer, [each.name for each in attempt.reply.tool_calls]) == (
        "Paris Where?",
        ["Paris", "Where?"],
    )
    assert [each.role for each in attempt.conversation] == ["user", "assistant"]
    [attempt] = examine(spec("command", "cat"), [case("Where?", history=HELLO)])
    assert attempt.reply.answer == "user: Paris\nassistant: Paris\nuser: Where?"


def test_a_model_and_an_endpoint_are_not_asked_a_turn_that_the_case_answers():
    cases = [case("Where?", history=[*HELLO, Message(role="assistant", content="Noted")])]
    with serving_model(lambda messages: " ".join(each["content"] for each in messages)) as url:
        [attempt] = examine(spec("model", "m", base_url=url), cases)
    assert (attempt.reply.answer, attempt.reply.steps) == ("Paris Noted Where?", 1)
    with serving_json(lambda body, _: body["history"][1]["content"]) as url:
        assert examine(spec("http", url), cases)[0].reply.answer == "Noted"


def test_an_edited_line_of_the_answer_log_is_ignored(empty_home):
    attempts, log = facts_of({"a": "10"}).attempts, AnswerLog("abc")
    with log.writer() as write:
        for attempt in attempts:
            write(attempt)
    log.path.write_text(log.path.read_text().replace('"failed"', '"passed"') + "cut sho")
    assert log.read() == attempts[:1]


def test_the_paired_interval_is_bonett_and_prices():
    better, worse, cases = 8 + 1, 2 + 1, 40 + 2
    change = (better - worse) / cases
    reach = 1.959964 * (((better + worse) / cases - change**2) / cases) ** 0.5
    interval = paired_interval([1] * 8 + [-1] * 2 + [0] * 30)
    assert (interval.low, interval.high) == pytest.approx((change - reach, change + reach))


@pytest.mark.parametrize(
    ("request_", "local", "complaint"),
    [
        ({"scorer": "os:system"}, {}, "Unknown argument"),
        ({"faithfulness": True}, {}, "Only a judge"),
        ({}, {"options": CaseOptions(rubric="Be brief")}, "cannot grade by a rubric"),
        ({}, {"resume": lambda: result_of({"a": "111"})}, "these differ: cases"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(request_, local, complaint):
    with pytest.raises(ClientError, match=complaint):
        AgentPlan(request_, Unregistered(**{name: each() if callable(each) else each for name, each in local.items()}))


@pytest.fixture
def folder(tmp_path):
    shutil.copy(HERE / "bots.py", tmp_path)
    (tmp_path / "cases.csv").write_text("question,answer,wrong\nfine,Paris,Lyon\nstall,Paris,Lyon\nlast,Lyon,Paris\n")
    return tmp_path


@pytest.mark.prefect
@pytest.mark.slow
def test_a_killed_run_is_resumed_and_graded_again_without_asking_twice(home, folder):
    arguments, asked = ("agent", "run", "cases.csv", "--agent", "bots:logged", "--concurrency", 1), folder / "asked"
    (folder / "stall").touch()
    with start_cli(*arguments, cwd=folder) as process:
        eventually(lambda: asked.exists() and "stall" in asked.read_text())
        process.send_signal(signal.SIGKILL)
        process.communicate()
    (folder / "stall").unlink()
    resumed = cli_json(*arguments, "--resume", "latest", cwd=folder)
    assert (resumed["status"], resumed["summary"]["passed"], asked.read_text().count("fine")) == ("qualified", 6, 3)

    before = asked.read_text()
    rescored = cli_json("agent", "rescore", "latest", "--scorer", "bots:strict_score", cwd=folder)
    assert (rescored["summary"]["passed"], rescored["run"]["answers_from"]) == (0, resumed["run"]["id"])
    assert asked.read_text() == before
    assert all(verify(store.find(each["run"]["id"])).verified for each in (resumed, rescored))


@pytest.mark.slow
def test_several_agents_are_compared_on_registered_cases_with_their_own_scorer(home, folder):
    (folder / "cases.csv").write_text("frage,antwort\nParis,Paris\nLyon,Lyon\n")
    options = ("--field", "question=frage", "--field", "expected=antwort", "--scorer", "bots:strict_score")
    cli_json("agent", "add-cases", "mine", "cases.csv", *options, cwd=folder)
    agents = ("--agent", "bots:obedient", "--command", "cat", "--concurrency", 1)
    [difference] = cli_json("agent", "run", "mine", *agents, cwd=folder)["differences"]
    assert difference["accuracy"] == 1 and difference["interval"]["low"] < 0 < difference["interval"]["high"]


@pytest.mark.slow
def test_an_outage_is_made_up_for_and_a_judge_then_checks_faithfulness(home, folder):
    def respond(body, _):
        asked.append(question := body["question"])
        return (429, {"Retry-After": "999"}, {}) if question in down else {"answer": "Paris", "context": question}

    def rule(seen):
        answer = seen["answer_to_check"]
        if "context" in seen:
            return seen["context"] == ["fine"] or (answer.endswith("Norrby.") and len(seen["context"]) == 2)
        return answer in seen["right_answers"]

    asked, down = [], ["last"]
    with serving_json(respond) as url:
        first = run_agent_benchmark(AgentPlan(NAMES, Unregistered(folder / "cases.csv", spec("http", url))))
        asked.clear(), down.clear()
        second = run_agent_benchmark(
            AgentPlan(NAMES, Unregistered(folder / "cases.csv", spec("http", url), resume=first))
        )
    assert (first.status, second.status, asked) == ("trial", "qualified", ["last"] * 3)
    with by_document(rule) as url:
        local = Unregistered(judge=spec("model", "m", base_url=url))
        judged = run_agent_benchmark(plan_rescore(second, {"judge": "unregistered", "faithfulness": True}, local))
    assert (judged.status, judged.summary.faithfulness.supported, judged.summary.faithfulness.judged) == (
        "qualified",
        3,
        9,
    )
    assert all(verify(store.path_of(each)).verified for each in (first, second, judged))


@pytest.mark.slow
def test_the_report_filters_its_transcripts_and_what_the_agent_wrote_stays_text(page):
    facts, markup = facts_of({"steady": "111", "shaky": "101", "hopeless": "000"}), "</dd><img src=x><b>bold</b>"
    reply = Reply(answer=markup, tool_calls=[{"name": markup, "arguments": {"q": markup}, "result": markup}])
    facts.attempts[-1] = facts.attempts[-1].model_copy(update={"reply": reply})
    page.set_content(report(finished(facts), "html"))
    for label, shown in (
        ("unstable 1", ["shaky"]),
        ("all 3", ["steady", "shaky", "hopeless"]),
        ("failed 2", ["shaky", "hopeless"]),
    ):
        page.get_by_text(label, exact=True).click()
        expect(page.locator("details:visible summary b")).to_have_text(shown)
    page.locator("summary").last.click()
    expect(page.locator("details dd:visible", has_text=markup)).to_have_count(3)
    assert page.locator("img, script, dd b").count() == 0
