"""How every command takes its arguments, prints and fails."""

import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from scoring.formats import InputError, jsontext

F = TypeVar("F", bound=Callable[..., object])


def argument(*names: str, **options: Any) -> Callable[[F], F]:
    """Give a command one of `argparse`'s arguments."""

    def add(command: F) -> F:
        vars(command).setdefault("arguments", []).insert(0, (names, options))
        return command

    return add


def run_command(program: str, command: Callable[[], int]) -> int:
    """Run a command. Unusable input becomes a message on standard error and exit code 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # SIGTERM unwinds the command as Ctrl+C does, so that it takes back what it half wrote.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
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
    finally:
        signal.signal(signal.SIGTERM, before)
    return 2


def print_json(value: Any) -> None:
    print(jsontext.dumps(value, indent=2))


def printable(line: str) -> str:
    """Remove control characters, so that a repository's text cannot drive the terminal."""
    return "".join(filter(str.isprintable, line))


def say(line: str) -> None:
    print(printable(line), file=sys.stderr)
