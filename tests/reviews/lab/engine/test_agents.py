"""The agents that a trial can name. None is installed here."""

import json
import subprocess

import pytest

from reviews.lab.engine.recipe import Source
from reviews.lab.engine.trials.conversation import SHOWN_CHARACTERS, conversation
from reviews.lab.engine.trials.recordings import Recording, Turn
from reviews.lab.engine.trials.sides import with_its_agent
from reviews.lab.engine.trials.spec import TrialSpec, known_agents
from scoring.formats import InputError
from tests.support import model as scripted


@pytest.mark.parametrize("name", known_agents())
def test_an_agents_name_gives_its_settings_and_needs_a_model(name):
    text = scripted.trial(f"agent = '{name}'")
    spec = with_its_agent(Source(text=text).protocol.trial)
    assert spec.prepare and "$PROMPT" in spec.agent
    TrialSpec.model_validate(vars(spec) | known_agents()[name])
    for command in (*spec.prepare, spec.agent):
        subprocess.run(["bash", "-n", "-c", command], check=True)

    with pytest.raises(InputError, match=f"needs a service and a model for {name}"):
        _ = Source(text=text.replace("model = 'scripted'", "")).protocol


def test_an_agents_own_long_notes_do_not_hide_the_task():
    notes = {"type": "text", "text": "a" * 2 * SHOWN_CHARACTERS}
    messages = [
        {"role": "user", "content": [notes, {"type": "text", "text": "File it."}]},
        {"role": "user", "content": [{"type": "tool_result", "content": "Moved"}]},
    ]
    request = json.dumps({"messages": messages})
    turn = Turn(path="/", added=request, status=200, content_type="", answer="")
    said = conversation(Recording(prompt="File it.", turns=[turn], output="", verdict=""))
    assert said[1:] == [("The model was told", "File it."), ("That gave", "Moved")]
