"""The method for agents. As in a database benchmark, each gate returns the evidence that the next stage requires."""

from prefect import flow

from ..agents.answer_log import AnswerLog
from ..agents.request import AgentRequest
from ..contracts.errors import ExecutionError
from ..runtime.context import Context
from ..runtime.jobs.publish import fail_flow
from ..runtime.plans.agent import AgentPlan
from ..tasks.agent import Reported, ask, qualify_evaluator, verify_cases, verify_data
from ..tasks.report import report
from .settings import begin, flow_settings, job_of


@flow(name="agent-benchmark", **flow_settings())
def agent_benchmark(request: AgentRequest = AgentRequest()) -> Reported:  # noqa: B008
    """Measure how often an agent answers its cases correctly, and store the result."""
    plan, launch = begin(AgentPlan, request)
    with job_of(plan, launch) as job:
        context = Context(job)
        cases = verify_cases(context)
        database = verify_data(context, cases) if plan.evaluation.party.match == "sql" else None
        evaluator = qualify_evaluator(context, cases, database)
        answers = ask(context, evaluator, database)
        result = report(context, answers).result
    AnswerLog(job.id).discard()
    summary, verdict = result.summary, result.verdicts[-1].text
    if result.is_negative:
        cause, action = "The agent fails too many cases.", f"See which: benchgate show {job.id}"
        fail_flow(ExecutionError("ACCURACY_BELOW_MINIMUM", f"The accuracy is {verdict}", cause, action))
    return Reported(run_id=job.id, accuracy=summary.accuracy, threshold_met=summary.threshold_met, verdict=verdict)
