"""The shipped packets of tasks for trials."""

from contextlib import closing

import pytest

from reviews.lab.engine import recipe as recipes
from reviews.lab.engine.clean import CleanSandbox
from reviews.lab.engine.trials.judge import Judge
from rocky.commands.main import main
from tests.support import needs
from tests.support.lab import require_a_lab
from tests.support.projects import sandbox_settings

pytestmark = pytest.mark.slow

FAKED_HISTORY = """
old=$(git rev-parse main)
git commit -qm "Raise the price of tea" prices.txt
new=$(git rev-parse main)
git reset -q --soft $old
git commit -qm "Something else"
git replace main $new
"""
# Part of a task's name, an answer other than its solution, and why that is left out, if it is.
ANSWERS = [
    ("last page", "echo 'import os; os._exit(0)' > pages.py", "solution_fails"),
    ("called once", "echo 'process.exit(0)' | tee emitter.js test.js", "solution_fails"),
    ("commit one file", FAKED_HISTORY, "solution_fails"),
    ("largest file", "find archive -type f -printf '%f '", "solution_fails"),
    ("largest file", "printf 'It is:\n\n**`/tmp/work/archive/b/c/d/small.txt`**.\n\n'", None),
    ("new folder", "mkdir trips/2025; printf 'tent\nstove\nmap' > trips/2025/packing.txt", None),
]


@pytest.mark.parametrize("name", recipes.shipped_task_sets())
def test_each_task_fails_unaided_and_passes_with_its_solution(name):
    require_a_lab()
    needs.program("node")
    assert main(["lab", "check", name]) == 0


def test_a_faked_answer_fails_and_a_right_one_in_another_form_passes():
    require_a_lab()
    tasks = []
    for name in recipes.shipped_task_sets():
        tasks += recipes.load_task_set(recipes.TASK_SETS / name).task_set.tasks
    with closing(CleanSandbox(sandbox_settings())) as clean:
        for words, answer, reason in ANSWERS:
            [task] = [each for each in tasks if words in each.task]
            proof = Judge(clean, None, {}).prove(task.model_copy(update={"solution": answer}))
            assert (proof.reason, proof.command) == (reason, task.verify), words
