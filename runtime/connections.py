"""Named connections to users' servers, kept as Prefect secrets. Requests and results carry only the name."""

from typing import Any
from urllib.parse import urlsplit

from ..contracts.errors import ClientError, invalid
from ..contracts.storage import Bucket
from ..storage.bucket_url import parse_bucket
from ..storage.names import plugins
from ..storage.names.registry import Registry

PREFIX = "benchgate-connection-"
LONGEST_URL = 4000
OPTIONS_BY_SCHEME = {"s3": "--data", "tcp": "--dask", "tls": "--dask"}
ANY_SCHEME = "*"  # in `Engine.schemes`: its driver reads the URL


class Secrets(Registry):
    """Each URL is a block on the Prefect server."""

    def names(self) -> list[str]:
        from prefect import get_client

        with get_client(sync_client=True) as client:
            found = []
            while page := client.read_block_documents(offset=len(found), limit=200, include_secrets=False):
                found += [document.name or "" for document in page]
        return sorted(name.removeprefix(PREFIX) for name in found if name.startswith(PREFIX))

    def write(self, name: str, text: str) -> None:
        _secret()(value=text).save(PREFIX + name, overwrite=True)

    def _read(self, name: str) -> str:
        return str(_secret().load(PREFIX + name).get())

    def _delete(self, name: str) -> None:
        _secret().delete(PREFIX + name)


def _secret() -> Any:
    from prefect.blocks.system import Secret

    return Secret


CONNECTIONS = Secrets(kind="connection", command="connection add {}", pattern=r"[a-z0-9-]+", field="connection")


def platforms_by_scheme() -> dict[str, str]:
    schemes, _ = plugins.working("platform", lambda name: tuple(plugins.load("platform", name).schemes))
    return {scheme: name for name in schemes for scheme in schemes[name]}


def use_of(url: str) -> str:
    """What a URL is for: `--data`, `--dask` or a platform."""
    uses, scheme = platforms_by_scheme() | OPTIONS_BY_SCHEME, _scheme(url)
    return uses.get(scheme) or uses.get(ANY_SCHEME, "not installed")


def platform_of(url: str) -> str:
    """`use_of`, for a URL that is sound. No message repeats the URL."""
    uses, scheme = platforms_by_scheme() | OPTIONS_BY_SCHEME, _scheme(url)
    known = ", ".join(each for each in uses if each != ANY_SCHEME)
    advice = f"Give SCHEME://USER:PASSWORD@HOST:PORT, with one of these schemes: {known}."
    try:
        parts = urlsplit(url)
        if scheme == "s3":
            sound = bool(parse_bucket(url))
        elif scheme in uses:
            sound = parts.hostname and parts.port != 0 and "@" not in parts.path + parts.fragment
        else:
            sound = ANY_SCHEME in uses and parts.scheme and (parts.netloc or parts.query or parts.scheme == "file")
    except ValueError:
        sound = False
    if not sound or len(url) > LONGEST_URL or not url.isprintable():
        message = "That is not the URL of a server that benchgate can use."
        raise invalid("connection", message, f"{advice} Percent-encode any / ? # or @ in the password.")
    return use_of(url)


def usage(name: str, use: str) -> str:
    """The options of a run that uses the connection."""
    if use in OPTIONS_BY_SCHEME.values():
        return f"{use} {name}"
    if use == platforms_by_scheme().get(ANY_SCHEME):
        return f"--platform NAME, after: benchgate platform add NAME --from {use} --connection {name} --driver ..."
    return f"--platform {use} --connection {name}"


def url_for(name: str, platform: str) -> str:
    """Refuses a connection that is for another platform."""
    url, schemes = CONNECTIONS.read(name), plugins.load("platform", platform).schemes
    if _scheme(url) not in schemes and (ANY_SCHEME not in schemes or _scheme(url) in OPTIONS_BY_SCHEME):
        raise _wrong_kind(name, url, platform)
    return url


def bucket_of(name: str) -> Bucket:
    """benchgate's own folder in the object store."""
    return parse_bucket(_url_for_option(name, "--data"))


def scheduler_of(name: str) -> str:
    """The address of a Dask scheduler."""
    return _url_for_option(name, "--dask")


def _url_for_option(name: str, option: str) -> str:
    if OPTIONS_BY_SCHEME.get(_scheme(url := CONNECTIONS.read(name))) != option:
        raise _wrong_kind(name, url, option)
    return url


def _wrong_kind(name: str, url: str, wanted: str) -> ClientError:
    message = f"The connection {name} is for {use_of(url)}, not {wanted}."
    return invalid("connection", message, f"Use it with {usage(name, use_of(url))}, or name another connection.")


def _scheme(url: str) -> str:
    return url.partition(":")[0].lower()
