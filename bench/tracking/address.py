"""A tracking URI, and keeping its password out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

_USER_PART = re.compile(r"(?<=://)(?P<user>[^:/@]*)(?::(?P<password>.*))?@")
_IN_QUERY = re.compile(r"(?i)([?&;](?:password|passwd|pwd)=)([^&;]+)")


def external_uri() -> str | None:
    """The store that the user has named in place of the workspace's database, if any."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def is_databricks(uri: str) -> bool:
    return uri.partition(":")[0] == "databricks"


def is_database(uri: str) -> bool:
    return uri.startswith(("sqlite", "postgresql", "mysql", "mssql")) and "://" in uri


def without_password(uri: str) -> str:
    """The URI without its user and password, and with a password in its query starred out."""
    if uri.startswith(("sqlite:", "file:")):
        return uri
    return _USER_PART.sub("", _IN_QUERY.sub(r"\1***", uri), 1).rstrip("/")


def redacted(text: str) -> str:
    """The text without the password of MLFLOW_TRACKING_URI, however it is spelled."""
    uri = external_uri() or ""
    passwords = [password for _, password in _IN_QUERY.findall(uri)]
    user_part = _USER_PART.search(_IN_QUERY.sub("", uri))
    if user_part and user_part["password"]:
        text = text.replace(user_part[0], "")
        passwords.append(user_part["password"])
    for password in passwords:
        text = text.replace(password, "***").replace(unquote(password), "***")
    return text


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    """Set environment variables within the block."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def login(uri: str) -> dict[str, str]:
    """A server's user and password as MLflow's own variables, which it never prints, as it does a URI."""
    user_part = _USER_PART.search(uri)
    if not (user_part and is_server(uri)):
        return {}
    parts = {"MLFLOW_TRACKING_USERNAME": user_part["user"], "MLFLOW_TRACKING_PASSWORD": user_part["password"]}
    return {name: unquote(part) for name, part in parts.items() if part}
