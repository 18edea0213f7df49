import pytest

from reviews.audits.engine.plan import Plan, read_plan
from reviews.execution.planning.plan import Quote, Step
from scoring.formats import jsontext
from scoring.formats.errors import InputError

QUOTE = Quote(path="README.md", line=3, text="greet <name>")
STEP = Step(phase="first_value", command="greet <name>", quote=QUOTE, placeholders=("<name>",))


def test_a_filled_placeholder_stays_documented():
    filled = STEP.filled("<name>", "Ada")
    assert (STEP.can_fire, filled.can_fire, filled.command) == (False, True, "greet Ada")
    with pytest.raises(InputError, match="not one of its unfilled"):
        filled.filled("<name>", "Bob")


def test_a_command_that_leaves_its_quote_is_a_guess():
    assert STEP.edited(command="greet Ada").guessed


def test_a_step_moved_to_another_folder_can_pass_but_not_fire():
    moved = STEP.filled("<name>", "Ada").edited(folder="src")
    assert (moved.guessed, moved.can_fire) == (False, False)


def test_the_hash_survives_json_and_follows_the_content():
    plan = Plan(steps=(STEP,))
    assert read_plan(jsontext.dumps(plan.model_dump()), name="plan").hash == plan.hash
    assert Plan(steps=(STEP.edited(serves=True),)).hash != plan.hash


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"phase": "test", "command": " "}], r"steps\[0\].command"),
        ([{"phase": "test", "command": "x", "folder": "../up"}], "inside the checkout"),
        ([{"phase": "test", "command": "x"}, {"phase": "install", "command": "x"}], "order"),
    ],
)
def test_a_bad_plan_is_refused(steps, message):
    with pytest.raises(InputError, match=message):
        read_plan(jsontext.dumps({"steps": steps}), name="plan.json")
