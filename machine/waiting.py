"""Wait for something that another process does."""

import math
from collections.abc import Callable


def wait_until(
    condition: Callable[[], object],
    seconds: float = math.inf,
    pause: float = 0.05,
    meanwhile: Callable[[], None] = lambda: None,
) -> bool:
    """Whether it came to hold in time."""
    import tenacity  # it imports asyncio, which `help` and input errors do without

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_not_result(bool),
        wait=tenacity.wait_fixed(pause),
        stop=tenacity.stop_after_delay(seconds),
        before_sleep=lambda _: meanwhile(),
        retry_error_callback=lambda _: False,
    )
    return bool(retrying(condition))
