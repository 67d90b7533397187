"""A store's failure, in words that name its cause."""

import errno
import sqlite3

from bench.tracking import address

_LIBRARIES = ("mlflow", "sqlalchemy", "sqlite3")
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk refused it, as when it is full or a quota is reached",
    sqlite3.SQLITE_READONLY: "the database is read-only",
    sqlite3.SQLITE_BUSY: "another program keeps the database locked",
}


def is_failure_of_store(error: Exception) -> bool:
    """Whether it comes from the disk, the network, or a library that stores runs."""
    return isinstance(error, OSError) or type(error).__module__.startswith(_LIBRARIES)


def cause_of(error: BaseException) -> str:
    """One line without a password. MLflow and SQLAlchemy wrap the database's error in advice for programmers."""
    link: BaseException | None = error
    while link:
        if isinstance(link, sqlite3.Error):
            primary_code = getattr(link, "sqlite_errorcode", 0) & 0xFF
            return f"{_SQLITE_CAUSES[primary_code]} ({link})" if primary_code in _SQLITE_CAUSES else str(link)
        if isinstance(link, OSError) and link.errno == errno.ENOSPC:
            return f"the disk is full ({link.strerror})"
        error = getattr(link, "orig", None) or error  # what the database's driver said to SQLAlchemy
        link = link.__cause__ or link.__context__
    return address.redacted(str(error) or type(error).__name__).partition("\n")[0][:300].rstrip(".")
