import pytest

from benchmarks import faults

pytestmark = pytest.mark.slow


def test_every_guarantee_holds_while_each_part_is_killed(tmp_path):
    report = faults.run(tmp_path, kills=len(faults.VICTIMS))
    assert report.broken == []
    for seen in ("answers of 503", "publications", "of them scheduled", "jobs"):
        assert report.figures[seen], seen
