from ...contracts.sample import Sample
from ...contracts.workload import Refresh
from ...gates.audit import TimedTest
from ...platforms.worker.clock import Execution
from ...runtime.context import RunContext
from ...runtime.evidence import Audited, Scored
from ..stage import stage


@stage("score")
def score(run: RunContext, audited: Audited) -> Scored:
    """Only audited timings become the samples from which the result's figures are derived."""
    samples = [_sample(test, done) for test in audited.timings.tests for done in test.executions]
    return Scored(samples=len(samples), timed=samples)


def _sample(test: TimedTest, done: Execution) -> Sample:
    operation = done.operation
    return Sample.model_validate(
        {
            "phase": test.phase,
            "iteration": test.number,
            "stream": done.stream,
            "query": operation.id,
            "parameters": list(operation.parameters),
            "start": done.start,
            "seconds": done.seconds,
            "rows": operation.rows if isinstance(operation, Refresh) else sum(map(len, done.answers)),
        }
    )
