"""Errors which mean that a server is out of reach, so that the same call may work later."""

from django.db import InterfaceError, OperationalError

DATABASE = (OperationalError, InterfaceError)

STORAGE: tuple[type[Exception], ...]
try:
    from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]
except ImportError:
    STORAGE = ()
else:
    STORAGE = (BotoCoreError, ClientError)
