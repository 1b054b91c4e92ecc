"""Read a connection's URL, log in, and say why that failed."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, unquote_to_bytes, urlsplit

from ...contracts.errors import ClientError, PlatformError, invalid

if TYPE_CHECKING:
    import pymysql

CONNECT_SECONDS = 5
PARAMETERS = ("socket", "ssl-mode", "ssl-ca", "connect-timeout")
SSL_MODES = ("disabled", "preferred", "required", "verify_ca", "verify_identity")
DENIED = (1044, 1045, 1130, 1142, 1227, 1251, 1290, 1698, 1792, 1820, 1862, 2059, 3118, 3159, 4151)  # error numbers
DATABASE_EXISTS = 1007
GRANT = r"GRANT ALL ON `benchgate\_%`.* TO name"
NUMBERED = tuple(f"benchgate_{number}" for number in range(1, 9))  # one for each engine that is open at once
# Each server reads only its own comment. The better-known utf8mb4_bin would take 'a' and 'a ' for equal.
BYTEWISE = "/*!80017 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */"
USUAL_NAMES = "set names utf8mb4"
SET_NAMES = f"{USUAL_NAMES} collate {BYTEWISE}"
IN_UTC = {"time_zone": "+00:00"}
STANDARD_SQL = {
    "sql_mode": "ANSI_QUOTES,PIPES_AS_CONCAT,NO_UNSIGNED_SUBTRACTION,STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",
    **IN_UTC,
    "div_precision_increment": "16",  # by default a quotient or an average has only 4 places more than its dividend
    "max_sort_length": "65536",  # by default only the first 1,024 bytes of a text are sorted
    "group_concat_max_len": str(2**30),
}


def login_from(url: str) -> dict[str, Any]:
    """The driver's arguments. The URL's database is not used, since the tables go in one of our own."""
    try:
        parts = urlsplit(url)
        given = {name.lower().replace("_", "-"): value for name, value in parse_qsl(parts.query)}
        port, seconds = parts.port, int(given.get("connect-timeout", CONNECT_SECONDS))
    except ValueError:  # whose text may quote a part of the password
        raise _not_understood() from None
    mode = given.get("ssl-mode", "verify_ca" if "ssl-ca" in given else "preferred").lower()
    misread = "@" in parts.path or parts.fragment or not (parts.hostname or "socket" in given)
    if misread or given.keys() - PARAMETERS or mode not in SSL_MODES or not 0 < seconds < 10**6:
        raise _not_understood()
    return {
        "host": parts.hostname,
        "port": port,
        "unix_socket": given.get("socket"),
        "user": unquote(parts.username or ""),
        "password": unquote_to_bytes(parts.password or ""),
        "connect_timeout": seconds,
        **_tls(mode, given.get("ssl-ca")),
    }


def _tls(mode: str, authorities: str | None) -> dict[str, Any]:
    import ssl

    if mode in ("disabled", "preferred"):
        return {"ssl_disabled": mode == "disabled"}
    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError as error:
        action = "Give the path of a PEM file on this machine, and store the URL again."
        raise invalid("connection", f"The file that ssl-ca names cannot be read: {error}.", action) from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which the certificates that MySQL makes for itself do not pass
    context.check_hostname = mode == "verify_identity"
    context.verify_mode = ssl.CERT_NONE if mode == "required" else ssl.CERT_REQUIRED
    return {"ssl": context}


def _not_understood() -> ClientError:
    return invalid(
        "connection",
        "The connection's URL is not one that benchgate understands for MySQL.",
        "Store it as mysql://user:password@host:port, with special characters percent-encoded. After a question mark "
        f"it may have: {', '.join(PARAMETERS)}. The modes are: {', '.join(SSL_MODES)}.",
    )


def connect(login: dict[str, Any], **arguments: Any) -> "pymysql.Connection[Any]":
    import pymysql

    try:
        return pymysql.connect(**login, **arguments, autocommit=True, program_name="benchgate")
    except pymysql.MySQLError as error:
        said = str(error.args[-1]).rstrip(".")
        if error.args[0] in DENIED:
            raise PlatformError(
                "PLATFORM_LOGIN_REFUSED",
                f"MySQL refused the login: {said}.",
                "The user or password is wrong, or the account may not log in from this machine or without TLS.",
                "Correct the URL, and store it again with `benchgate connection add`.",
            ) from None
        raise PlatformError(
            "PLATFORM_UNREACHABLE",
            f"MySQL cannot be reached: {said}.",
            "The server is down or full, the host or port is wrong, or a firewall or a certificate is in the way.",
            "Check the server with `mysqladmin ping`, or store the right URL with `benchgate connection add`.",
        ) from None


def create_database(connection: "pymysql.Connection[Any]", name: str, partial_revokes: bool, *, bytewise: bool) -> str:
    """Returns the name that it took. It never takes a database that exists, since that is dropped afterwards.

    Under `partial_revokes` a grant cannot hold a wildcard, so no grant on single databases covers a random name.
    """
    import pymysql

    taken, refusal = [], ""
    for candidate in (name, *(NUMBERED if partial_revokes else ())):
        try:
            connection.query(f"create database {candidate} character set utf8mb4" + f" collate {BYTEWISE}" * bytewise)
        except pymysql.MySQLError as error:
            if error.args[0] == DATABASE_EXISTS:
                taken.append(candidate)
            elif error.args[0] in DENIED:
                refusal = refusal or error.args[-1]
            else:
                raise
        else:
            return candidate
    grants = _grants(connection, partial_revokes)
    if taken:
        raise PlatformError(
            "PLATFORM_LOGIN_REFUSED",
            f"Every database that MySQL lets this login create exists already: {', '.join(taken)}.",
            "Other runs are using them, a run that was killed left them, or they are not benchgate's.",
            f"Wait for the other runs, drop a database that a killed run left, or run: {grants}",
        )
    raise PlatformError(
        "PLATFORM_LOGIN_REFUSED",
        f"MySQL does not let this login create a database: {refusal}.",
        "benchgate works in a database of its own. The account may not create one, or the server is read-only."
        + " With partial_revokes on, as here, a wildcard in a grant matches nothing." * partial_revokes,
        f"On a writable server, have an administrator run: {grants}",
    )


def _grants(connection: "pymysql.Connection[Any]", partial_revokes: bool) -> str:
    with connection.cursor() as cursor:
        cursor.execute("select current_user()")
        user, _, host = cursor.fetchall()[0][0].rpartition("@")
    account = "@".join(f"`{part.replace('`', '``')}`" for part in (user, host))
    if partial_revokes:
        return " ".join(f"GRANT ALL ON {database}.* TO {account};" for database in NUMBERED)
    return GRANT.replace("name", account)


def literal(value: str) -> str:
    """A setting's value. A number must not be quoted."""
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return value
    return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"


def set_session(settings: dict[str, str]) -> str:
    return "set session " + ", ".join(f"{name} = {literal(value)}" for name, value in settings.items())
