"""Each answer of a run, written down as it arrives, so that a killed run can be resumed without asking again."""

import hmac
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..storage.home import folder
from ..storage.signed_json import hmac_signer
from .records import Attempt


class AnswerLog:
    """Lines are signed. One that was edited or cut short is ignored, and its question is asked again."""

    def __init__(self, run_id: str) -> None:
        self.path = folder("agents") / "unfinished" / f"{run_id}.jsonl"

    @contextmanager
    def writer(self) -> Iterator[Callable[[Attempt], None]]:
        self.path.parent.mkdir(0o700, exist_ok=True)
        sign = hmac_signer()
        with self.path.open("a", encoding="utf-8", buffering=1) as file:

            def write(attempt: Attempt) -> None:
                text = attempt.model_dump_json()
                file.write(f"{sign(self.path.stem + text)} {text}\n")

            yield write

    def read(self) -> list[Attempt]:
        sign, attempts = hmac_signer(), []
        with suppress(FileNotFoundError), self.path.open(encoding="utf-8", errors="replace") as file:
            for signature, _, text in (line.rstrip("\n").partition(" ") for line in file):
                if hmac.compare_digest(signature.encode(), sign(self.path.stem + text).encode()):
                    attempts.append(Attempt.model_validate_json(text))
        return attempts

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
