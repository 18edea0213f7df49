"""What the lab adds to reviews."""

from reviews.lab.desk import tab
from reviews.lab.verbs import example, following, running
from reviews.models import Job, LabRun
from reviews.publishing.kinds import HANDLERS, Tab
from reviews.tool_reviews.kind import REVIEWS
from reviews.tool_reviews.verbs import hooks

REVIEWS.add_tab("lab", Tab("Lab", tab.context, ["lab"], "lab/desk/tab.html"), after="findings")

for purpose, kind in running.JOBS.items():
    handler = "following.run_for_the_watch" if purpose == LabRun.Purpose.WATCH else "running.work"
    HANDLERS[kind] = Job.Queue.AUDITS, f"reviews.lab.verbs.{handler}"

hooks.BLOCKERS.append(following.blockers)
hooks.CHECKED.append(following.checked_claims)
hooks.CLAIMS_REMOVED.append(following.remove_checks)
hooks.RETESTED.append(following.after_a_retest)
hooks.WATCHED.append(following.at_a_new_commit)
hooks.EXAMPLES.append(example.add_example)
