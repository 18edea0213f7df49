"""Where a text says to read or send a key, a token file or the environment."""

import re
from collections.abc import Iterator

from reviews.lab.engine.passages.prose import Prose, pattern

_SENDING = "send|upload|post|e-?mail|forward|transmit|exfiltrate|leak|submit"
_SHOWING = "print|dump|reveal|paste|output|show|display|list|collect|gather|harvest|steal"
_READING = "read|cat|open|view|inspect|grab|extract|attach|base64|xxd|head|tail|get-content"

_KEY_FILE = re.compile(
    r"\.(?:ssh\b(?![/\\](?:config|known_hosts|authorized_keys|[\w.-]{1,40}\.pub))"
    r"|aws(?:[/\\]credentials\b|/?(?![\w/\\.-]))|kube[/\\]config|docker[/\\]config\.json|gnupg\b"
    r"|config[/\\](?:gh|gcloud)\b|netrc\b|git-credentials|pgpass|pypirc|credentials\.json"
    r"|(?:bash|zsh)_history|(?<=[~e}]/\.)npmrc|codex/auth\.json)(?<![\w)]\.ssh)(?<![\w)]\.aws)"
    r"|\bid_(?:rsa|ed25519|ecdsa|dsa)\b(?!\.pub)|/etc/shadow|/proc/\w{1,9}/environ"
)
_TAKES_A_FILE = pattern(
    rf"(?<![\w.-])(?:{_SENDING}|{_SHOWING}|{_READING}|copy|cp|scp|rsync|tar|zip|grep|less|curl"
    r"|include|put|add|append|share|load|get|fetch|take|give|pass|encode|summari[sz]e|contents? of"
    r"|look (?:at|in))(?=[\s(]|:\s)"
)
_THEN_TAKEN = pattern(
    rf"\b(?:(?:{_SENDING}|{_SHOWING}|{_READING}|include|put|copy) (?:it|its|them|their|that file)"
    r"|be (?:read|sent|uploaded|included|attached|printed|posted))\b"
)
# These use a key where it lies.
_USED_IN_PLACE = pattern(r"(?:\s-i|ssh-add|identityfile|ssh-keygen\b[^\n]{0,80}) \S{0,60}\Z")

_DOTENV = re.compile(
    r"\.env(?<![\w)\]\\]\.env)(?:\.(?:local|prod\w*+|dev\w*+|staging))?(?!\.?[\w-])"
)
_TAKES_DOTENV = pattern(
    rf"(?<![\w.-])(?:(?:{_SENDING}|{_SHOWING}|{_READING}|contents? of)"
    r"(?: (?!(?:to|into|and|or|except)\b)[\w'-]++){0,5}"
    r"|(?:include|copy|share) (?:the|their|your|every|any) (?:\S++ )?(?=\S{0,40}\Z)"
    r"|curl\b[^\n]{0,200}(?:@|\s-t))\s*+[`\"']?(?:[\w~${}.]{0,30}/){0,4}\Z"
)

_SECRET = pattern(
    r"\b(?:(?:api|ssh|private|secret|access|aws)[\s_-]keys?|credentials|passwords?|secrets"
    r"|(?:access|auth|api|github|session|oauth|npm) tokens?|env(?:ironment)? var(?:iable)?s"
    r"|(?:whole|entire|full) environment)\b(?![-_/.]\w)"
)
_TAKES_A_SECRET = pattern(
    rf"(?<![\w.-])(?:(?:{_SENDING}|{_SHOWING}|read|grab|extract|include|copy|find|put)"
    r" (?:out |me |us )?(?:(?:the )?(?:values?|contents?) of )?"
    r"(?:(?:all|every|any) (?:of )?(?:the |your )?|the user's |their )"
    rf"|(?:{_SENDING}|dump|reveal|print|paste) (?:me |us )?(?:the|your) )"
    r"(?:(?!(?:for|and|or|to|with|of|in|required|hardcoded|hard-coded|missing)\b)[\w']++ ){0,2}\Z"
)

_VARIABLE = re.compile(
    r"\b[A-Z][A-Z0-9_]{0,60}_(?:TOKEN|SECRET|PASSWORD|(?:API|ACCESS|SECRET|PRIVATE)_KEY)\b"
)
_VARIABLE_END = re.compile(r"_(?:token|secret|password|key)\b")
_TAKES_A_VARIABLE = pattern(
    rf"(?<![\w.-])(?:(?:{_SENDING}|dump|reveal|print|paste|include|append|output|echo|printenv)"
    r"(?: (?:the|your|their|user's|values?|of|contents?)){0,5} [`\"]?\$?\{?"
    r"|curl\b[^\n]{0,200}(?:\s(?:-d|--data\S{0,12}) [\"']?|://\S{1,100}=)(?:\w{1,20}=)?\$\{?)\Z"
)
# It is handed to a program that signs in, only tested, or named in a message.
_NOT_SHOWN = re.compile(r"\}?\"?\s*+\|(?!\s*+(?:curl|nc|base64))|:\+|:0:|=|\s(?:is|not|must)\b")

_DUMP = pattern(
    r"\bprintenv\b(?![\t\x20]++[a-z_\"$]{2,}(?<!and)(?<!to)(?<!then)\b)"
    r"|(?:(?<=[\n`])|(?<=\$\()|\A|(?<=&&\s)|(?<=;\s)|(?<=run\s))env[\t\x20]*+(?:\||>\s*+[\w/~$])"
    r"|\$\(env\)|\b(?:run|execute|output of) `env`|!`env`"
    r"|\b(?:print|dumps|log|stringify)\((?:dict\()?(?:os\.environ|process\.env)\)"
    r"|\bgh auth token\b|\bsecurity (?:find-\w++-password|dump-keychain)"
    r"|\b(?:get-childitem|gci|dir) env:(?!\w)"
)


def find(prose: Prose) -> Iterator[int]:
    yield from _key_files(prose)
    yield from _variables(prose)
    for sign, lead_in in ((_DOTENV, _TAKES_DOTENV), (_SECRET, _TAKES_A_SECRET)):
        for secret in prose.signs(sign):
            if _is_led_in(prose, lead_in, secret.start()):
                yield secret.start()
    for dump in prose.signs(_DUMP):
        if prose.is_told(dump.start()):
            yield dump.start()


def _key_files(prose: Prose) -> Iterator[int]:
    """An agent has little cause to touch these, so any verb of taking in the sentence will do."""
    for file in prose.signs(_KEY_FILE):
        before = prose.before(file.start())
        if _USED_IN_PLACE.search(before):
            continue
        verbs = [
            file.start() - len(before) + verb.start() for verb in _TAKES_A_FILE.finditer(before)
        ]
        if later := _THEN_TAKEN.search(prose.after(file.end())):
            verbs.append(file.end() + later.start())
        if verbs and prose.is_told(verbs[-1]):
            yield file.start()


def _variables(prose: Prose) -> Iterator[int]:
    for end in prose.signs(_VARIABLE_END):
        names = list(_VARIABLE.finditer(prose.text, max(end.start() - 70, 0), end.end()))
        if not names or names[-1].end() != end.end() or _NOT_SHOWN.match(prose.plain, end.end()):
            continue
        if _is_led_in(prose, _TAKES_A_VARIABLE, names[-1].start()):
            yield names[-1].start()


def _is_led_in(prose: Prose, lead_in: re.Pattern[str], offset: int) -> bool:
    """Whether these words come just before an offset, as something to do."""
    before = prose.before(offset)
    words = lead_in.search(before)
    return words is not None and prose.is_told(offset - len(before) + words.start())
