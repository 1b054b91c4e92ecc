"""`resume`."""

from ..terminal import Json
from .results import conclude


def resume(run: str = "latest", /, *, as_json: Json = False) -> int:
    """Finish a run that was killed or cancelled, filled the disk, or lost its second engine.

    Parameters
    ----------
    run
        A run's id, a unique prefix of it, or `latest`.
    """
    from ....deployments.local import resume_run
    from ....tasks.launch import Launch
    from ..progress import progress_display

    with progress_display() as show:
        result = resume_run(run, Launch(on_progress=show))
    return conclude(result, as_json)
