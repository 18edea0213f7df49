from contextlib import ExitStack

import pytest

from reviews.execution.sandbox.starting import open_sandbox
from tests.support.cases import write_files
from tests.support.projects import sandbox_settings


@pytest.fixture
def sandbox(tmp_path):
    """Opens a real sandbox with changed settings, on a checkout of one file."""
    checkout = write_files(tmp_path / "checkout", {"note.txt": "as committed"})
    with ExitStack() as stack:
        yield lambda is_watched=False, **changes: stack.enter_context(
            open_sandbox(checkout, sandbox_settings(**changes), is_watched=is_watched)
        )
