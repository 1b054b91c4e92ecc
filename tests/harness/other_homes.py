"""Results that a colleague made, in a home with a key of its own."""

from contextlib import contextmanager

import pytest


@contextmanager
def at(home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHGATE_HOME", str(home))
        yield
