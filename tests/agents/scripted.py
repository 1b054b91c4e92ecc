"""Agents and models that follow a script, behind the real protocols."""

import asyncio
import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import psutil

from benchgate.agents.attempts import Questioner
from benchgate.agents.evaluators.matches import Match
from benchgate.agents.matching.forms import compared
from benchgate.agents.records import Attempt, Case, Grade, Reply
from benchgate.agents.request import AgentRequest
from benchgate.agents.targets.spec import AgentSpec, Scrubber
from benchgate.deployments.local import run_flow
from benchgate.results.agent.derive import GATES, finished
from benchgate.results.agent_record import AgentResult, Suite
from benchgate.results.stored import Stage
from benchgate.runtime.jobs.evidence_log import EvidenceLog
from benchgate.runtime.plans.agent import AgentPlan

HERE = Path(__file__).parent
match = compared


def case(question="Capital of France?", expected=("Paris",), wrong=("Lyon",), **more):
    return Case(id=question, question=question, expected=list(expected), wrong=list(wrong), **more)


def spec(kind, target, folder=HERE, **more):
    return AgentSpec(kind=kind, target=target, folder=folder, **more)


def examine(agent, cases, evaluator=None, **method):
    """The attempts of a real examination, without Prefect."""
    request, attempts = AgentRequest(**{"repeats": 1, "concurrency": 1, **method}), []
    questioner = Questioner(request, agent, evaluator or Match(), Scrubber(agent), attempts.append, lambda *_: None)
    asyncio.run(questioner.ask_all(cases))
    return attempts


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def serving_json(respond):
    """A server on loopback. `respond` maps a request's body and headers to a status, a text or a document.

    A status may come in a tuple, with its headers and its document.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers)
            status, headers, reply = reply if isinstance(reply, tuple) else (None, {}, reply)
            body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
            self.send_response(status or (reply if isinstance(reply, int) else 200))
            for header in headers.items():
                self.send_header(*header)
            self.send_header("Content-Type", "text/plain" if isinstance(reply, str) else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def completion(said):
    """Of a text, or of a tool's name and arguments."""
    message = {"role": "assistant", "content": said}
    if isinstance(said, tuple):
        function = {"name": said[0], "arguments": json.dumps(said[1])}
        call = {"id": f"call{uuid4().hex}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return {
        **{"id": "1", "object": "chat.completion", "created": 1, "model": "gpt-4o"},
        "choices": [{"index": 0, "finish_reason": "stop", "message": message}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
    }


def serving_model(script):
    """An OpenAI-compatible server. `script` maps the messages to a status, a text, or a tool's name and arguments."""
    return serving_json(lambda body, _: said if isinstance(said := script(body["messages"]), int) else completion(said))


def judging(rule):
    """A judge's script. `rule` maps the answer and the right answers to a truth, or to a status."""

    def script(messages):
        document = json.loads(messages[1]["content"])
        ruling = rule(document["answer_to_check"], document["right_answers"])
        return json.dumps({"correct": ruling}) if isinstance(ruling, bool) else ruling

    return script


def carefully(answer, right):
    return any(each in answer for each in right) and " not " not in answer


def facts_of(outcomes, **method):
    """The facts of a run whose cases went as their patterns say: 1 passed, 0 failed, ~ undecided and ? unscored."""
    facts = AgentPlan(method).facts(EvidenceLog())
    facts.cases = [case(name) for name in outcomes]
    facts.suite = Suite(name="patterns", total=len(outcomes))
    evidence = {"probes": Counter(probe.kind for probe in Match().probes(facts.cases))}
    facts.phases = dict.fromkeys(GATES, Stage(status="passed", duration_ms=1, evidence=evidence))
    for each, pattern in zip(facts.cases, outcomes.values(), strict=True):
        for repeat, mark in enumerate(pattern, 1):
            reply = Reply(answer="Paris" if mark == "1" else {"~": "Lutetia"}.get(mark, "Lyon"))
            grade = Grade(outcome="unscored", failure="judge error") if mark == "?" else match(each, reply.answer)
            facts.attempts.append(Attempt(case=each.id, repeat=repeat, seconds=0.5, reply=reply, grade=grade))
    return facts


def result_of(outcomes, **method):
    return finished(facts_of(outcomes, **method))


def run_agent_benchmark(plan):
    return run_flow(plan, None, AgentResult)
