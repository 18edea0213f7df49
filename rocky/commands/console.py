"""How every command prints and fails."""

import io
import os
import sys
from collections.abc import Callable
from typing import Any

from scoring.formats import InputError, jsontext


def run_command(program: str, command: Callable[[], int]) -> int:
    """Run a command. Unusable input becomes a message on standard error and exit code 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return command()
    except InputError as error:
        print(f"{program}: {error}", file=sys.stderr)
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        at = f"{error.filename}: " if error.filename else ""
        print(f"{program}: {at}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 2


def print_json(value: Any) -> None:
    print(jsontext.dumps(value, indent=2))
