"""A scripted stand-in for a model service, and a trial for it to take part in.

Its model knows how to file a note only once it has read the skill.
"""

import json
import re
import time
from contextlib import contextmanager

from tests.support.loopback import Handler, listen

KEY = "Bearer made-up-key-for-the-stand-in"
RULE = "A note is filed by renaming it to end in .done"
SKILL = f"---\nname: filing\ndescription: Files notes.\n---\n\n{RULE}\n"
NOTES = ("tax", "rent", "car", "bank", "dentist", "school")


def trial(keys="", notes=NOTES):
    text = "version = 1\ninstall.steps = []\n[trial]\nskills = ['skills/*']\nservice = 'model'\n"
    text += f"model = 'scripted'\nrepeats = 1\n{keys}\n"
    for note in notes:
        text += f"[[trial.tasks]]\ntask = 'Files {note}'\nsetup = 'touch {note}'\n"
        text += f"prompt = 'File the note {note}.'\nverify = 'test -f {note}.done'\n"
    return text


def follow_the_skill(request):
    """The next command, or None when it has no more."""
    system, task, *rest = request["messages"]
    said = json.dumps(rest)
    path = re.search(r"\((\S+/SKILL\.md)\)", system["content"])
    note = task["content"].removesuffix(".").split()[-1]
    if path and not rest:
        return f"cat {path[1]}"
    if "mv " in said:
        return None
    return f"mv {note} {note}.{'done' if RULE in said + system['content'] else 'filed'}"


def fault_in(request):
    """What the real API would refuse a request for."""
    if request.get("model") != "scripted":
        return "There is no such model."
    for tool in request.get("tools", []):
        function = tool["function"]
        if not re.fullmatch(r"[\w-]{1,64}", function["name"]) or "parameters" not in function:
            return "A function is not valid."
    unanswered = set()
    for message in request["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return "A tool's message answers no call."
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            return "A call has no answer."
        elif not isinstance(message["content"], str):
            return "A message has no content."
        unanswered |= {call["id"] for call in message.get("tool_calls", [])}
    return "A call has no answer." if unanswered else None


class _Model(Handler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(body)
        if self.headers["Authorization"] != KEY or self.path != "/v1/chat/completions":
            self.reply(401, {"error": {"message": "Wrong key or path."}})
        elif fault := fault_in(request):
            self.reply(400, {"error": {"message": fault}})
        elif status := server.failure(request):
            self.reply(status, {"error": {"message": "Not now."}}, {"Retry-After": "0"})
        else:
            time.sleep(server.delay)
            answer = {
                "choices": [{"message": self.message(request)}],
                "usage": {"total_tokens": 10},
            }
            self.reply(200, answer)
            server.answered.append(body)

    def message(self, request):
        step = self.server.script(request)
        if step is None:
            return {"role": "assistant", "content": "<b>Done</b>"}
        if "tools" not in request:
            return {"role": "assistant", "content": f"```bash\n{step}\n```"}
        name, arguments = ("bash", {"command": step}) if isinstance(step, str) else step
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call{len(request['messages'])}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}


@contextmanager
def serve(folder):
    """Yield the server. Its `settings` is a file for `ROCKY_LAB_SERVICES`."""
    with listen(_Model) as server:
        server.script, server.failure, server.delay = follow_the_skill, lambda request: None, 0
        server.answered = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.settings = folder / "services.toml"
        server.settings.write_text(
            f"[model]\nurl = '{server.url}'\nheader = 'Authorization'\nkey = '{KEY}'"
        )
        yield server
