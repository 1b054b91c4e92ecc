"""What the plans of a comparison and a regression check share. In both, engines take turns."""

from ...results.benchmark.warnings import other_load_warnings
from ..evidence import Rounds, Screened
from ..jobs.evidence_log import EvidenceLog
from ..jobs.plan import JobPlan
from .benchmark import Plan

ONE_PROCESS = (
    "The {} kept one process throughout, as it is a server or loads too slowly to restart. A process can be a few "
    "percent slower than the next by chance, so repeat the rounds before trusting a small difference."
)


class SeveralEngines(JobPlan):
    runs: tuple[Plan, ...]

    @property
    def name(self) -> str:
        return f"{self.flow}-{self.runs[0].work}-{'-'.join(dict.fromkeys(self.platforms))}"

    @property
    def platforms(self) -> list[str]:
        return [plan.request.platform for plan in self.runs]

    @property
    def trial_reasons(self) -> list[str]:
        return self.runs[0].trial_reasons


def rounds_warnings(log: EvidenceLog) -> list[str]:
    if not (first := log.last(Screened)):
        return []
    kept = [ONE_PROCESS.format(side) for side in first.loads if side not in first.restarted]
    return [*kept, *other_load_warnings(max(each.other_load for each in log.all(Rounds)))]
