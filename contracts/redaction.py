"""Keep the secrets in a connection's URL out of messages and logs."""

import re
from urllib.parse import unquote

SECRET_PARTS = (r"://[^/:@]*:(.+)@", r"(?i)[?&;][\w.-]*(?:password|token|secret|key)=([^&;\s]+)")


def secrets_in(url: str | None) -> list[str]:
    found = [secret for pattern in SECRET_PARTS for secret in re.findall(pattern, url or "")]
    return sorted({*found, *map(unquote, found)}, key=len, reverse=True)


def redacted(text: str, url: str | None) -> str:
    for secret in secrets_in(url):
        # A short password may also be part of an ordinary word, which is left alone.
        pattern = re.escape(secret) if len(secret) > 7 else rf"(?<![a-zA-Z0-9]){re.escape(secret)}(?![a-zA-Z0-9])"
        text = re.sub(pattern, "***", text)
    return text
