"""Do one thing with the skill pack in ./pack. What is in doubt is not a fault."""

import sys

from .context import measure_context, run_start_hooks
from .exercise import exercise
from .files import faults
from .front_matter import check_front_matter, count_skills, find_skills
from .hook_runs import check_hooks, run_hooks
from .links import check_files
from .syntax import check_scripts

# These run in the tool's sandbox.
RUNS = {"run-hooks": run_hooks, "run-start-hooks": run_start_hooks, "exercise": exercise}
CHECKS = {
    "count": count_skills,
    "front-matter": check_front_matter,
    "files": check_files,
    "scripts": check_scripts,
    "hooks": check_hooks,
    "context": measure_context,
}

if not find_skills():
    sys.exit("It has no SKILL.md, outside tests and templates.")
if sys.argv[1] in RUNS:
    RUNS[sys.argv[1]]()
else:
    summary = CHECKS[sys.argv[1]]()
    print(*dict.fromkeys(faults), summary, sep="\n")
    sys.exit(bool(faults))
