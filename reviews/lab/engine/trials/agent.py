"""The built-in agent: a short loop on the chat-completions API. It runs in the sandbox.

It prints its last answer. The task is `$PROMPT`, and the rest of its orders are `~/.agent.json`.
"""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

COMMAND_SECONDS = 60
KEPT_BYTES = 10_000
RETRIES = 2
MOST_WAIT_SECONDS = 30
BASH = {
    "name": "bash",
    "description": "Run a command in bash, in the task's folder, and get what it prints.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string"}},
        "required": ["command"],
    },
}

Json = dict[str, Any]


def main() -> None:
    orders = json.loads(Path("~/.agent.json").expanduser().read_bytes())
    servers_tools = {}
    if orders["has_mcp"]:
        listed = json.loads(subprocess.check_output(["mcp-tools", "--json"]))
        # The API allows fewer characters in a name than MCP does.
        servers_tools = {re.sub(r"[^\w-]", "_", t["name"], flags=re.A)[:64]: t for t in listed}
    request: Json = {"model": orders["model"], "messages": []}
    system = orders["system"]
    if orders["tool_calls"]:
        functions = [BASH]
        for name, tool in servers_tools.items():
            described = {"description": tool.get("description", "")}
            functions.append({"name": name, "parameters": tool["inputSchema"], **described})
        request["tools"] = [{"type": "function", "function": each} for each in functions]
    else:
        for tool in servers_tools.values():
            schema = json.dumps(tool["inputSchema"])
            system += f"\n\nmcp-call {tool['name']} 'JSON': {tool.get('description', '')} {schema}"
    if orders["max_tokens"]:
        request["max_tokens"] = orders["max_tokens"]
    messages = request["messages"]
    messages += [
        {"role": "system", "content": system},
        {"role": "user", "content": os.environ["PROMPT"]},
    ]
    last_command = None
    while True:  # The proxy ends this at the limit on turns.
        reply = ask(orders["url"], request)
        text = reply.get("content") or ""
        calls = reply.get("tool_calls") or []
        messages.append(
            {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        )
        for call in calls:
            result = use(call["function"], servers_tools)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        if calls:
            continue
        command = None if orders["tool_calls"] else command_in(text, is_first=len(messages) == 3)
        # A small model that is done may say its last command again.
        if not command or command == last_command:
            print(text)
            return
        last_command = command
        messages.append({"role": "user", "content": f"Output:\n{run(['bash', '-c', command])}"})


def ask(url: str, request: Json) -> Json:
    proxy = os.environ["http_proxy"].removeprefix("http://")
    for tries in range(RETRIES + 1):
        connection = http.client.HTTPConnection(proxy)
        body = json.dumps(request)
        connection.request("POST", url, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
        if response.status == 200:
            reply: Json = json.loads(answer)["choices"][0]["message"]
            return reply
        if tries == RETRIES or not (response.status == 429 or response.status >= 500):
            break
        asked = response.getheader("Retry-After", "")
        time.sleep(min(int(asked) if asked.isdecimal() else 2**tries, MOST_WAIT_SECONDS))
    sys.exit(f"The service answered {response.status}: {answer[:500].decode(errors='replace')}")


def use(function: Json, servers_tools: dict[str, Json]) -> str:
    name = function.get("name")
    if name in servers_tools:
        return run(["mcp-call", servers_tools[name]["name"], function.get("arguments") or "{}"])
    with suppress(ValueError, KeyError, TypeError):
        if name == "bash":
            return run(["bash", "-c", json.loads(function["arguments"])["command"]])
    return "Error: there is no such function, or its arguments are not as it asks."


def command_in(text: str, *, is_first: bool) -> str | None:
    """The fenced command in a reply. A small model's first reply may be a bare command."""
    if fenced := re.search(r"```[\w-]*\n(.*?)(?:```|\Z)", text, re.DOTALL):
        return fenced[1].strip()
    if not is_first or not text.strip():
        return None
    quoted = re.search(r"`([^`\n]+)`", text)
    return quoted[1] if quoted else text.strip().splitlines()[0].removeprefix("$ ")


def run(words: list[str]) -> str:
    # A child that is left running would hold a pipe open, so this is a file.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        try:
            ending = f"[exit code {code}]" if (code := process.wait(COMMAND_SECONDS)) else ""
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            ending = f"[stopped after {COMMAND_SECONDS} seconds]"
        output.seek(0)
        printed = output.read(KEPT_BYTES).decode(errors="replace")
        return printed + ("[…]" if output.read(1) else "") + ending or "[it printed nothing]"


if __name__ == "__main__":
    main()
