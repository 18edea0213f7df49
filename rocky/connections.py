"""Open database connections that outlive a restart of PostgreSQL."""

import select
from typing import Any

from django.db import connections


def drop_if_hung_up(**kwargs: Any) -> None:
    """Close a connection that the server has left, so that the request opens a new one.

    An idle connection has nothing to read until then. Asking the socket costs no round trip,
    where `CONN_HEALTH_CHECKS` doubles a reader's queries: see `make bench ARGS=plumbing`.
    """
    database = connections["default"]
    if database.vendor == "postgresql" and database.connection and not database.connection.closed:
        idle = select.poll()
        idle.register(database.connection, select.POLLIN)
        if idle.poll(0):
            database.close()
