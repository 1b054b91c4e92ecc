"""Platforms that the user has named with `platform add`. Each holds what a request may not carry, such as SQL."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ...contracts.errors import ClientError
from ...contracts.redaction import (
    HIDDEN,
    SHORTEST_SECRET,
    Hide,
    is_secret_name,
    redacted,
    secret_literals,
    shared_statement,
    shared_value,
    stars,
)
from ..files import sha256
from ..signed_json import hmac_signer
from .registry import FileRegistry, fold, installed

# With one of these, the same Python can load another build of the engine.
LOADS_CODE = re.compile(r"PYTHON(PATH|HOME)|PATH|CLASSPATH|(SPARK|JAVA)_HOME|(DY)?LD_\w+")
FORMAT = 2


@dataclass(frozen=True)
class Registration:
    base: str  # the installed platform
    version: str | None = None
    connection: str | None = None
    settings: dict[str, str] = field(default_factory=dict)  # from the platform's allow-list
    native_settings: dict[str, str] = field(default_factory=dict)  # any others, by the engine's own names
    startup_sql: list[str] = field(default_factory=list)
    python: str | None = None
    jars: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    secret_environment: dict[str, str] = field(default_factory=dict, repr=False)
    driver: str | None = None  # an ADBC driver: its name, or the absolute path of its library or manifest
    dialect: str | None = None  # sqlglot's name for the SQL of the database behind that driver
    format: int = FORMAT  # of its file

    @property
    def is_local_build(self) -> bool:
        has_own_driver = Path(self.driver or "").is_absolute()
        return bool(self.python or self.jars or has_own_driver or any(map(LOADS_CODE.fullmatch, self.environment)))

    @property
    def secrets(self) -> tuple[str, ...]:
        """Every text that a result does not show."""
        found = list(self.secret_environment.values())
        self._shared(lambda text: found.append(text) or HIDDEN)
        return tuple(secret for secret in dict.fromkeys(found) if len(secret) >= SHORTEST_SECRET)

    @property
    def digest(self) -> str:
        """Of all but the declared secrets' values. It is keyed if any other value is hidden."""
        own = replace(self, secret_environment=dict.fromkeys(self.secret_environment, HIDDEN))
        given = {name: value for name, value in asdict(own).items() if value and name != "format"}
        text = json.dumps(given, sort_keys=True)
        keyed = self._looks_secret() if self.format == 1 else own != self._shared(stars)
        return (hmac_signer()(text) if keyed else hashlib.sha256(text.encode()).hexdigest())[:12]

    def for_setup(self) -> dict[str, Any]:
        """The fields of an engine's `Setup` that only a registration can fill."""
        return {
            "native_settings": self.native_settings,
            "startup_sql": tuple(self.startup_sql),
            "jars": tuple(map(Path, self.jars)),
            "environment": self.environment | self.secret_environment,
            "secrets": self.secrets,
            "driver": self.driver,
        }

    def recorded(self) -> dict[str, Any]:
        """For results and listings, with each jar's digest as it is now."""
        shown = asdict(self._shared(keyed_digest))
        del shown["format"]
        shown["environment"] |= shown.pop("secret_environment")
        jars = {jar: sha256(Path(jar)) if Path(jar).is_file() else "missing" for jar in self.jars}
        return shown | {"jars": jars, "digest": self.digest}

    def _declared_secrets(self) -> list[str]:
        return [each for each in self.secret_environment.values() if len(each) >= SHORTEST_SECRET]

    def _shared(self, hide: Hide) -> Self:
        declared = self._declared_secrets()

        def values(given: dict[str, str]) -> dict[str, str]:
            return {n: hide(value) if value in declared else shared_value(n, value, hide) for n, value in given.items()}

        return replace(
            self,
            native_settings=values(self.native_settings),
            startup_sql=[redacted(shared_statement(sql, hide), None, declared) for sql in self.startup_sql],
            environment=values(self.environment),
            secret_environment=dict.fromkeys(self.secret_environment, HIDDEN),
        )

    def _looks_secret(self) -> bool:
        """When format 1 keyed its digest. A history's series goes by that digest, so it must not change."""
        texts = [*self.native_settings.values(), *self.environment.values(), *self.startup_sql]
        declared = self._declared_secrets()
        named = any(map(is_secret_name, (*self.native_settings, *self.environment)))
        return named or any(map(secret_literals, self.startup_sql)) or any(redacted(t, t, declared) != t for t in texts)


def keyed_digest(value: str) -> str:
    """Equal for equal values within one installation. Without its key, no guess of the value can be tested."""
    return f"{HIDDEN}:{hmac_signer()(f'a hidden value: {value}')[:12]}"


def _is_ours(content: bytes) -> bool:
    """A registration that is damaged is no JSON at all."""
    try:
        stored = json.loads(content)
    except ValueError:
        return True
    return isinstance(stored, dict) and "base" in stored


PLATFORMS = FileRegistry(
    kind="platform",
    command="platform add {} --from PLATFORM",
    files="platforms/{}.json",
    pattern=r"[a-z][a-z0-9_-]{0,39}",
    rule="Use up to 40 letters, digits and dashes, starting with a letter.",
    built_in=lambda: installed("platform"),
    spelling=fold,
    taken_code="VALIDATION_NAME_TAKEN",
    is_ours=_is_ours,
    mode=0o600,
)


def read(name: str) -> Registration:
    try:
        registration = Registration(**{"format": 1} | json.loads(PLATFORMS.file(name).read_bytes()))
        registration.for_setup()
        return registration
    except (OSError, ValueError, TypeError, AttributeError):
        raise ClientError(
            "VALIDATION_INVALID_PLATFORM",
            f"{PLATFORMS.file(name)} is not a platform that this benchgate can read.",
            "It was edited, belongs to another user, or was written by a later benchgate.",
            f"Register it again: benchgate platform add {name} --replace --from PLATFORM",
        ) from None


def write(name: str, registration: Registration) -> None:
    PLATFORMS.write(name, json.dumps({key: value for key, value in asdict(registration).items() if value}, indent=1))
