"""How to reach an agent or a judge. This may hold secrets, so results and Prefect get only its label."""

import os
import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ...contracts.errors import invalid, not_installed
from ...contracts.redaction import secrets_in
from ...contracts.sample import Record
from ...storage.home import home

OWN_TOOLS = "benchgate"
AGENT_TOKEN = "BENCHGATE_AGENT_TOKEN"
REFUSALS = (401, 403, 404, 405)  # HTTP statuses that mean a wrong address or token, not a failed answer
FUNCTION = re.compile(r"(.+\.py|\w+(\.\w+)*):\w+(\.\w+)*")
SECRET_NAME = re.compile(r"(?i)(key|token|secret|password|passwd|credentials?|auth_string)$")


class AgentSpec(Record):
    kind: Literal["function", "command", "http", "model"]
    target: str
    folder: Path
    base_url: str | None = None
    instructions: str | None = None
    mcp: list[str] = []
    max_tokens: int | None = None

    @property
    def label(self) -> str:
        if self.kind == "function":
            return self.target
        if self.kind != "model":
            return self._public(self.target)
        where = f" at {self._public(self.base_url)}" if self.base_url else ""
        return self.target + where + (f" with {', '.join(map(self._public, self.mcp))}" if self.mcp else "")

    def _public(self, address: str) -> str:
        """A URL's host, or a command's program and those of its arguments that are files."""
        if is_url(address):
            return f"{urlsplit(address).scheme}://{urlsplit(address).netloc.rpartition('@')[2]}"
        program, *arguments = shlex.split(address)
        files = [word for word in arguments if os.path.isfile(self.folder / word)]  # noqa: PTH113 (never raises)
        return " ".join(Path(word).name for word in (program, *files))

    def secrets(self) -> set[str]:
        found = {value for name, value in os.environ.items() if SECRET_NAME.search(name) and len(value) > 7}
        for address in (self.target if self.kind in ("command", "http") else "", self.base_url or "", *self.mcp):
            words = [address] if is_url(address) else shlex.split(address)
            for before, word in zip(["", *words], words, strict=False):
                name, _, value = word.partition("=")
                found.update(secrets_in(word), re.findall(r"(?i)(?:bearer|basic|key:) +(\S+)", word))
                found.update(re.findall(r"(?<![\w-])(?=[\w-]*\d)\w[\w-]{19,}$", word) * ("/" not in word))
                if before.startswith("-") and SECRET_NAME.search(before):
                    found.add(word)
                elif value and SECRET_NAME.search(name):
                    found.add(value)
        return found - {""}

    def check(self) -> None:
        """Refuse what cannot work, without starting or contacting anything."""
        if not self.folder.is_dir():
            raise invalid("agent", f"The agent's folder {self.folder} is gone.", "Register the agent again.")
        if self.kind == "function" and not FUNCTION.fullmatch(self.target):
            action = "Give module:function, a URL or a registered name; or use --command or --model."
            raise invalid("agent", "The agent is not named in a form that benchgate knows.", action)
        for url in [self.target] * (self.kind == "http") + [self.base_url] * (self.base_url is not None):
            _check_url(str(url))
        for address in [self.target] * (self.kind == "command") + [each for each in self.mcp if each != OWN_TOOLS]:
            (_check_url if is_url(address) and self.kind == "model" else self._check_command)(address)
        if self.kind != "model":
            return
        if "://" in self.target or not (self.base_url or ":" in self.target):
            action = "Give the model's name and the URL of its server, or PROVIDER:MODEL, such as openai:MODEL."
            raise invalid("model", "It is not clear which model is meant, or where it is served.", action)
        if self.max_tokens is not None and not 0 < self.max_tokens <= 10**9:
            raise invalid("max_tokens", f"{self.max_tokens} is no limit for a reply.", "Give one such as 4096.")
        if not find_spec("pydantic_ai"):
            requirement = "pydantic-ai-slim[openai,mcp]"
            raise not_installed("AGENTS_NOT_INSTALLED", "Asking a model", "pydantic-ai", requirement, extra="agents")

    def _check_command(self, command: str) -> None:
        try:
            program = shlex.split(command)[0]
        except (ValueError, IndexError):
            raise invalid("command", "The command is blank or has an unclosed quote.", "Correct it.") from None
        if not shutil.which(self.folder / program if "/" in program else program):
            action = "Name an executable, such as ./bot or `python bot.py`. The command does not go through a shell."
            raise invalid("command", f"{program.partition('=')[0][:80]} is not a program.", action)


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = is_url(url) and url.isprintable() and parts.hostname and parts.port != 0 and "@" not in parts.path
    except ValueError:
        sound = False
    if not sound:
        action = "Write it like http://127.0.0.1:8080/v1, and percent-encode any / ? # or @ in a password."
        raise invalid("url", "That is not an HTTP URL.", action)


class Scrubber:
    """Takes known secrets out of text."""

    def __init__(self, *specs: AgentSpec | None) -> None:
        secrets = sorted({each for spec in specs if spec for each in spec.secrets()}, key=len, reverse=True)
        # A short secret may also be part of an ordinary word, which is left alone.
        patterns = [re.escape(s) if len(s) > 7 else rf"(?<!\w){re.escape(s)}(?!\w)" for s in secrets]
        self.pattern = re.compile("|".join(patterns) or "(?!)")

    def __call__(self, text: str) -> str:
        return self.pattern.sub("***", text).encode(errors="replace").decode()


def environment() -> dict[str, str]:
    """An agent's environment: ours, without the variables that would nest its Prefect flows in our flow run."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT__")}
    return {**inherited, "BENCHGATE_HOME": str(home())}
