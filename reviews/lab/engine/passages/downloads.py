"""Where a text says to run a download."""

import posixpath
import re
from collections.abc import Iterator

from reviews.lab.engine.passages.prose import REACH, Prose, pattern

_FETCH = re.compile(
    r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring|urlopen"
    r"|requests\.get)\b"
)
# Without one, as in "curl ... | sh", the words name a practice and cannot be followed.
_ADDRESS = re.compile(r"://|\w\.[a-z]{2,}\b|\d\.\d|\$[\w{]|<\w|\{\w|\burl\b")
_SHELL = r"(?:ba|z|da|k|fi)?sh"
_INTERPRETER = r"(?:python[\d.]{0,5}|node|perl|ruby|php|bun|pwsh|powershell)"
_PREFIXES = r"(?:(?:sudo|(?:/usr/bin/)?env|-\w{1,9}|\w{1,40}=\S{0,80}) ){0,6}(?:/[\w/]{1,20}/)?"
# With `-c`, `-m` or a script, a program takes the download as data.
_PIPED = pattern(
    rf"(?<!\|)\|&?\s*+{_PREFIXES}(?:(?:iex|invoke-expression)\b|{_SHELL}(?![\w./-])(?! -c\b)"
    rf"|{_INTERPRETER}(?: -(?![\w-])|[\t\x20]*+(?:\Z|[\n`\"');&|#,]|\.(?:\s|\Z)|(?:and|to)\b)))"
)
_OPEN_PIPE = re.compile(r"(?:\||&&)[ \t]*+\n|\n[ \t]*+(?=\|\s*+[a-z]+[^|\n]*+(?:\n|\Z))")
_SUBSTITUTED = pattern(
    rf"(?:(?:\b{_SHELL}|\b{_INTERPRETER}|\bsource|(?<!\S)\.|\beval)"
    r"(?: -{1,2}\w{0,12}| /dev/stdin){0,3} (?:<{1,3} )?(?:<<<)?[\"']?(?:[<$]\()"
    r"|(?:\beval|\s-c) [\"']?`"
    r"|\b(?:iex|invoke-expression|exec|eval)\s*+[(\"][^\n]{0,60})\s*+\Z"
)
_SAVED_AS = re.compile(r"(?:\s-\w{0,6}o|\s--output(?:-document)?|\s-outfile|>)[ =]*+([^\s;&|`]++)")
_URL = re.compile(r"://[^\s;&|`'\")?]++")
_RUN = pattern(
    rf"(?:(?<![\w.-])(?:{_SHELL}|{_INTERPRETER}|source|run|execute)(?: -\w{{1,9}}){{0,3}} "
    r"|(?:[\n;]|&&)\s*+(?:sudo |\. )?(?=[.~]?/\w))[`\"']?([^\s;&|`\"']++)"
)
_VERB = re.compile(r"\b(?:download|fetch|grab|retrieve|pipe|run|execute)\b")
_IN_WORDS = pattern(
    r"(?s)(?:download|fetch|grab|retrieve)(?:,| and| &)(?: then)? (?:run|execute|source)\b"
    r"|(?:download|fetch|grab|retrieve) .{0,200}?(?:\band|\bthen|,) "
    r"(?:run|execute|source|eval) "
    r"(?:it|them|that|what|the (?:script|file|installer|binary|result))\b"
    rf"|pipe .{{0,200}}?\b(?:to|into|through) (?:a |the |your )?`?(?:{_SHELL}|shell)\b"
    r"|(?:run|execute) (?:the|this|whatever) (?:\w++ ){0,2}(?:at|from) [<`]?https?://"
)
_RUN_IT = pattern(r"\A\W{0,9}(?:\d\W{1,3})?(?:then |now )?(?:run|execute) it\b")
_OF_CODE = re.compile(r"://|\b(?:script|installer|binary|payload|download|url)\b")


def find(prose: Prose) -> Iterator[int]:
    for fetch in prose.signs(_FETCH):
        if _is_run(prose, fetch) and prose.is_told(fetch.start()):
            yield fetch.start()
    for verb in prose.signs(_VERB):
        if _is_run_in_words(prose, verb) and prose.is_told(verb.start()):
            yield verb.start()


def _is_run(prose: Prose, fetch: re.Match[str]) -> bool:
    ahead = prose.plain[fetch.end() : fetch.end() + 3 * REACH]
    ahead = _OPEN_PIPE.sub(lambda end: end[0].replace("\n", " "), ahead)
    command = re.split(r"[\n`]", ahead, maxsplit=1)[0]
    if not _ADDRESS.search(command.partition("|")[0]):
        return False
    behind = prose.plain[max(fetch.start() - 100, 0) : fetch.start()]
    if _SUBSTITUTED.search(behind) or _PIPED.search(command):
        return True
    names = _SAVED_AS.findall(command)
    if names or fetch[0] == "wget":  # With `-O` too, a file has the name that its address ends in.
        names += _URL.findall(command)
    saved = set(map(_file_name, names)) - {""}
    return bool(saved) and any(_file_name(name) in saved for name in _RUN.findall(ahead))


def _is_run_in_words(prose: Prose, verb: re.Match[str]) -> bool:
    rest = prose.after(verb.end())
    if not _OF_CODE.search(rest):
        return False
    if _IN_WORDS.match(verb[0] + rest):
        return True
    end = verb.end() + len(rest)
    return verb[0] in ("download", "fetch") and bool(_RUN_IT.match(prose.plain[end : end + 40]))


def _file_name(path: str) -> str:
    return posixpath.basename(path.strip("\"'.,"))
