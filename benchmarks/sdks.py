"""Stream through the lab's proxy with the official OpenAI and Anthropic SDKs, under a rate limit.

    python -m benchmarks.sdks

A stand-in on loopback takes one request in two seconds. Each SDK asks it four questions with its
default retries. Needs bubblewrap, strace, Node and the package registries. Exits 1 if one is lost.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.support.lab import check, run_tool
from tests.support.loopback import Handler, listen

SECONDS_APART = 2
ASKED = "model='m', max_tokens=9, stream=True, messages=[dict(role='user', content=word)]"
ASKED_IN_JS = "{model: 'm', max_tokens: 9, stream: true, messages: [{role: 'user', content: word}]}"
IN_PYTHON = "import {0}\nfor word in 'abcd':\n  for e in {1}(" + ASKED + "): print({2}, end='')"
IN_NODE = (
    "import Client from '{0}'\nfor (const word of 'abcd')\n"
    "  for await (const e of await new Client().{1}({3})) process.stdout.write({2})"
)
OPENAIS_TEXT = "e.choices[0].delta.content"
PROGRAMS = {
    "openai.py": IN_PYTHON.format(
        "openai", "openai.OpenAI().chat.completions.create", OPENAIS_TEXT
    ),
    "anthropic.py": IN_PYTHON.format(
        "anthropic", "anthropic.Anthropic().messages.create", "e.delta.text"
    ),
    "openai.mjs": IN_NODE.format("openai", "chat.completions.create", OPENAIS_TEXT, ASKED_IN_JS),
    "anthropic.mjs": IN_NODE.format(
        "@anthropic-ai/sdk", "messages.create", "e.delta.text", ASKED_IN_JS
    ),
}
PROTOCOL = """version = 1
services = ["model"]
max_requests = 100
install.steps = [
  "pip install openai anthropic && pip freeze | grep -E '^(openai|anthropic)='",
  "cd $CHECKOUT && npm install --silent openai @anthropic-ai/sdk && npm ls --depth=0 | tail -n +2",
]
"""
SERVICES = """[model]
url = "http://127.0.0.1:PORT"
header = "Authorization"
key = "Bearer made-up-key"
[model.variables]
OPENAI_BASE_URL = "{url}/v1"
OPENAI_API_KEY = "unused"
ANTHROPIC_BASE_URL = "{url}"
ANTHROPIC_API_KEY = "unused"
"""


class Limited(Handler):
    last_served = 0.0
    refusals = 0

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if time.monotonic() - Limited.last_served < SECONDS_APART:
            Limited.refusals += 1
            self.reply(429, {"error": {"type": "rate_limit_error"}}, {"Retry-After": "2"})
            return
        Limited.last_served = time.monotonic()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for text in (asked["messages"][0]["content"], "."):
            self.wfile.write(self.event(text).encode())
            time.sleep(0.05)

    def event(self, text: str) -> str:
        data: dict[str, Any] = {"choices": [{"index": 0, "delta": {"content": text}}]}
        if self.path.endswith("/chat/completions"):
            return f"data: {json.dumps(data)}\n\n"
        data = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}
        return f"event: content_block_delta\ndata: {json.dumps(data)}\n\n"


def main() -> int:
    protocol = PROTOCOL
    with listen(Limited) as server, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "services.toml").write_text(SERVICES.replace("PORT", str(server.server_port)))
        os.environ["ROCKY_LAB_SERVICES"] = str(folder / "services.toml")
        (folder / "package.json").write_text("{}")
        for file, program in PROGRAMS.items():
            (folder / f"ask_{file}").write_text(program)
            command = f"{'python' if file.endswith('.py') else 'node'} $CHECKOUT/ask_{file}"
            protocol += check(command, "expect.equals = 'a.b.c.d.'")
        report = run_tool(folder, "", protocol)
    for step in report.steps:
        print(f"{step.fate:8} {step.command.split()[-1]:28} {step.output.splitlines()[-2:]}")
    print(f"The stand-in refused {Limited.refusals} requests. Observed: {report.observations}")
    return 0 if all(step.outcome == "hit" for step in report.steps) else 1


if __name__ == "__main__":
    sys.exit(main())
