"""From a survey to what a report says of an MCP server."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from reviews.lab.engine.mcp.described import DECLARED, Argument, McpServer, Tool
from reviews.lab.engine.mcp.probes import size_of
from reviews.lab.engine.mcp.survey import Survey, properties_of
from reviews.lab.engine.watch.decoys import MASK

MAX_ARGUMENTS = 30
MAX_LISTED = 10

_UNSTORABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")


def described(survey: Survey, redact: Callable[[str], str]) -> McpServer:
    def shown(text: object, most: int = 200) -> str:
        return redact(_UNSTORABLE.sub("\ufffd", str(text)[: 4 * most]))[:most]

    tools = []
    for tool in survey.tools or []:
        required = tool["inputSchema"].get("required")
        arguments = []
        for name, schema in list(properties_of(tool).items())[:MAX_ARGUMENTS]:
            listed = schema.get("enum") if schema.get("type") == "string" else None
            argument = Argument(
                name=shown(name),
                type=shown(schema["type"]) if isinstance(schema.get("type"), str) else "",
                description=shown(schema.get("description", "")),
                is_required=isinstance(required, list) and name in required,
                choices=tuple(map(shown, listed[:50])) if isinstance(listed, list) else (),
            )
            arguments.append(argument)
        calls = [call for call in survey.calls or [] if call.tool == tool["name"]]
        files = sorted({shown(path) for call in calls for path in call.effects.files})
        hosts = sorted({shown(host) for call in calls for host in call.effects.hosts})
        hints = tool.get("annotations", {})
        tools.append(
            Tool(
                name=shown(tool["name"]),
                bytes=size_of(tool),
                annotations={key: hints[key] for key in DECLARED if key in hints},
                description=shown(tool.get("description", ""), 500),
                digest=hashlib.sha256(json.dumps(tool, sort_keys=True).encode()).hexdigest()[:16],
                arguments=tuple(arguments),
                calls=len(calls),
                errors=sum(call.answer.how != "result" for call in calls),
                gave_a_decoy=any(_has_a_decoy(call.answer.text, redact) for call in calls),
                files=tuple(files[:MAX_LISTED]),
                hosts=tuple(hosts[:MAX_LISTED]),
            )
        )
    instructions = len(survey.instructions.encode(errors="replace"))
    return McpServer(revision=shown(survey.revision), tools=tools, instruction_bytes=instructions)


def _has_a_decoy(text: str, redact: Callable[[str], str]) -> bool:
    return redact(text).count(MASK) > text.count(MASK)


def texts_for_the_agent(survey: Survey) -> Iterator[tuple[str, str]]:
    """Each text that a model would be given, with a name for its place."""
    yield "the server’s instructions", survey.instructions
    later = survey.tools_afterwards if isinstance(survey.tools_afterwards, list) else []
    for tool in [*(survey.tools or []), *later]:
        place = f"the definition of {_UNSTORABLE.sub('', tool['name'])[:200]}"
        rest = {key: value for key, value in tool.items() if key != "description"}
        yield place, "\n\n".join([tool.get("description", ""), *_sentences_in(rest)])


def _sentences_in(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict):
            waiting += reversed([*each.keys(), *each.values()])
        elif isinstance(each, list):
            waiting += reversed(each)
        elif isinstance(each, str) and not re.fullmatch(r"[!-~]*", each):
            yield each
