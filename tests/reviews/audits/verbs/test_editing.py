import pytest

from reviews.audits.verbs import editing, planning
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.publishing.content.outline import Change
from reviews.publishing.errors import Blocked, Clash
from scoring.formats.errors import InputError
from tests.support.audits import WORKS
from tests.support.projects import python_project

DOCS = {"score": 95, "why": "Thorough."}


def steps(lab, audit):
    return WorkingAudit(lab.worked(audit)).plan.steps


def retype(lab, audit, index, was, command, source="README.md"):
    values = {"command": command}
    return planning.change_step(
        index=index, was=was, values=values, source=source, **lab.step(audit)
    )


def test_changes_to_different_steps_both_land_and_to_one_step_clash(lab):
    audit = lab.planned()
    first, second = steps(lab, audit)
    planning.add_step(values={"phase": "install", "command": "true"}, **lab.step(audit))
    retype(lab, audit, 0, first, "make run -s")
    retype(lab, audit, 1, second, "make test -s")
    retype(lab, audit, 1, second, "make test -s")
    assert [step.command for step in steps(lab, audit)] == ["true", "make run -s", "make test -s"]
    with pytest.raises(Clash) as clash:
        retype(lab, audit, 2, second, "make check")
    [conflict] = clash.value.conflicts
    assert (conflict.current["command"], conflict.yours["command"]) == (
        "make test -s",
        "make check",
    )


def test_a_step_is_documented_only_by_a_file_that_gives_it(lab):
    audit = lab.planned(WORKS | {"HACKING": "To check it:\n\n./check --all\n"})
    was = steps(lab, audit)[1]
    guess = retype(lab, audit, 1, was, "./check --all")
    assert guess.guessed
    cited = retype(lab, audit, 1, guess, "./check --all", "HACKING")
    assert cited.can_fire and cited.quote.line == 3
    with pytest.raises(InputError, match="Makefile does not give this command"):
        retype(lab, audit, 1, cited, "./check --some", "Makefile")


def test_a_filled_placeholder_stays_documented(lab):
    audit = lab.planned(python_project(usage="greet <name>"))
    index, was = next(pair for pair in enumerate(steps(lab, audit)) if pair[1].unfilled)
    planning.fill_placeholder(index=index, was=was, word="<name>", value="Ada", **lab.step(audit))
    filled = steps(lab, audit)[index]
    assert filled.command == "greet Ada" and filled.can_fire


def test_steps_move_once_for_a_double_click_and_can_be_removed(lab):
    audit = lab.planned()
    planning.add_step(values={"phase": "test", "command": "true"}, **lab.step(audit))
    run, test, added = steps(lab, audit)
    for _ in range(2):
        planning.move_step_up(index=2, was=added, **lab.step(audit))
    assert steps(lab, audit) == (run, added, test)
    planning.remove_step(index=1, was=added, **lab.step(audit))
    assert steps(lab, audit) == (run, test)


def test_an_audit_cannot_be_submitted_unrun_or_with_a_plan_that_was_not_run(lab):
    audit = lab.planned()
    with pytest.raises(Blocked, match="Run the plan"):
        lab.team.submit(audit)
    lab.run(audit)
    planning.add_step(values={"phase": "test", "command": "true"}, **lab.step(audit))
    with pytest.raises(Blocked, match="plan has changed"):
        lab.team.submit(audit)


def test_input_is_capped_as_reviewed_and_only_a_change_voids_an_approval(lab):
    audit = lab.audited()
    change = Change("areas.docs", None, DOCS)
    editing.edit_audit(changes=[change], **lab.step(audit))
    area = WorkingAudit(lab.worked(audit)).outcome.result.areas["docs"]
    assert (area.score, area.evidence) == (84, "reviewed")
    lab.team.approve(audit)
    editing.edit_audit(changes=[change], **lab.step(audit))
    assert lab.worked(audit).state == "approved"
    with pytest.raises(Clash):
        editing.edit_audit(
            changes=[Change("areas.docs", None, DOCS | {"score": 5})], **lab.step(audit)
        )
    editing.edit_audit(changes=[Change("areas.docs", DOCS, None)], **lab.step(audit))
    assert (lab.worked(audit).state, lab.worked(audit).fields) == ("draft", {})


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("areas.docs", {"score": 50}, "areas.docs.why: is missing"),
        ("gates.build", {"outcome": "pass", "output": "Fine"}, "only a run can settle"),
        ("plan", {}, "is not one of"),
    ],
)
def test_bad_input_names_its_place(lab, path, value, cause):
    with pytest.raises(InputError, match=cause):
        editing.edit_audit(changes=[Change(path, None, value)], **lab.step(lab.planned()))


def test_findings_are_added_closed_and_removed(lab):
    audit = lab.audited()

    def mine():
        findings = WorkingAudit(lab.worked(audit)).outcome.result.findings
        return [finding.open for finding in findings if finding.title == "Slow"]

    for _ in range(2):
        editing.add_finding(finding={"severity": "P2", "title": "Slow"}, **lab.step(audit))
    assert mine() == [True]
    editing.close_finding(title="Slow", closed=True, **lab.step(audit))
    editing.close_finding(title="Gone from this run", closed=True, **lab.step(audit))
    assert mine() == [False]
    editing.remove_finding(title="Slow", **lab.step(audit))
    assert mine() == []
