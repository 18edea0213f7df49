"""What kind of claim a sentence makes, if any, and how much that is worth testing."""

import re

from scoring.findings.factors import FACTOR
from scoring.findings.normalise import normalise
from scoring.findings.prose import OPTION, Sentence

# The least is in bytes, because a Han character says as much as three letters.
MIN_BYTES = 15
MAX_LENGTH = 320

WORTH = {
    "comparison": 15,
    "ratio": 13,
    "pitch": 12,
    "number": 11,
    "privacy": 10,
    "absolute": 9,
    "rivalry": 9,
    "option": 7,
    "feature": 7,
    "default": 6,
    "assertion": 4,
}

_FLAGS = re.VERBOSE | re.IGNORECASE
_OTHER_SECTION = re.compile(
    r"""\b(?:
        licen[cs] | copyright | contribut | sponsor | donat | funding | backers | acknowledg
      | credits | thanks | authors?\b | maintainers | conduct | change\ ?log | changes\b | history
      | release\ (?:notes|information) | citation | citing | contents | community | contact
      | getting\ help | see\ also | related | alternatives | links | roadmap | development\b
      | testimonials | (?:running|run)\ (?:the\ )?tests | reporting | enterprise | v?\d+\.\d+
      | awards?\b | stargazers | support\ (?:us|the\ project) | coming\ soon | planned | to-?do\b
      | future | what.s\ new | news\b | from\ source | disclaimer | (?:example|sample)\ prompts
      | prompt\ examples
    )""",
    _FLAGS,
)
_FEATURE_SECTION = re.compile(
    r"\b(?:features?|highlights|why|benefits|advantages|guarantees|goals)\b|特性|功能|特徴", _FLAGS
)
_NOT_A_CLAIM = re.compile(
    r"""
      [:?：？,]$ | ,\ (?:and|or)$ | ^[$>#|:!(\[] | \|.*\| | https?:// | © | ⭐ | [:;]-\)
    | \b(?:licen[cs]e[ds]?|copyright|warrant(?:y|ies)|please|thank(?!s\ to\ (?:its|the)\b)s?
         |sponsor\w*|donat\w+|grateful|kudos|pull\ requests?|bug\ reports?|discussions|contribut\w+
         |(?:a|github|\d\S*)\ stars?|star\ (?:us|it|this|the)|(?:join|follow|support)\ (?:us|our)
         |(?:coming|available)\ soon|stay\ tuned|(?:is|are)\ planned|(?:we\ plan|planning)\ to
         |in\ (?:the|a)\ future|roadmap|work\ in\ progress|(?:more|much)\ to\ come
         |maintain(?:ers?|ed)|welcome|feel\ free|tutorial|mailing\ list
         |(?:the|our|full)\ documentation|this\ (?:guide|page|document)|guide\ (?:for|to)
         |the\ following|(?:above|below)\W*$|let's|I(?![./])|we(?:'d|\ (?:recommend|hope|would))
         |you(?:'ll|\ will)?\ (?:should|must|need|may|might|want|have\ to|could))\b
    | ^\W*(?:see|here|for\ (?:example|instance|more|details|background)|an\ example|in\ other
            |this\ (?:will|example|section|is\ because))\b(?!-)
    """,
    _FLAGS,
)
_ASIDE = re.compile(
    r"\W*(?:if(?!\ you\b)|note|again|however|therefore|and|but|with\ this)\b(?!-)", _FLAGS
)
_INSTRUCTION = re.compile(
    r"""\W*(?:(?:then|now|first|next|finally|just|simply|also),?\ )?(?:
        (?P<may_describe>run|create|edit|download|find|get|save|define)
      | to|install|use|add|set|open|click|clone|check|read|visit|try|make\ sure|copy|follow|go
      | replace|pass|call|import|start|join|refer|consider|remember|ensure|do\ not|don't|pip|npm
      | learn|take|put|enable|configure|specify|keep|avoid|verify|review|select|choose
      | plan\ for|tweak|if\ you
      | (?:always|never)\ [a-z]+(?<![^s]s)(?<!ed)
    )\b(?!-)""",
    _FLAGS,
)
_DEFINITION = re.compile(
    r"\W*(?!(?:th(?:is|at|ere)|it)\b)\w\S*(?:\ \(.*\))?\ is\ (?:an?|the)\b", _FLAGS
)
_FIGURE = r"(?<![\w.='-])\d[\d,.]{0,15}(?:-\d+)?"
_BETTER = r"""(?:faster|quicker|smaller|lighter|cheaper|(?:less|lower)\ (?:memory|RAM|CPU|latency)
    |fewer\ \w+|more\ (?:efficient|compact|performant))"""
_WORDING = {
    "comparison": rf"""
        (?:{FACTOR}|{_FIGURE}\ ?(?:%|percent)|\borders?\ of\ magnitude)
        \ (?:{_BETTER}|as\ (?:fast|quick|small)|speed-?\ ?ups?|the\ speed)\b
    """,
    "rivalry": rf"""
        \b(?:{_BETTER}\ (?:\S+\ ){{0,6}}than|as\ (?:fast|small)\ as(?!\ possible)|outperforms
          |the\ (?:fastest|smallest|lightest))\b
    """,
    "ratio": rf"""
        (?!100\ ?%){_FIGURE}\ ?(?:[%×倍]|(?:x|times|percent)\b)
      | \b(?:twice\ as|orders?\ of\ magnitude)\b
    """,
    "number": rf"""
        {_FIGURE}[km]?\+?\ ?(?:
            (?:[nµm]s|[kmgt]i?b|(?:milli)?seconds?|minutes?)\b
          | (?<=\+\ )(?!(?:and|or|is|for|with)\b)[a-z]+s\b | \w+(?:/s|\ per\ second)\b
        )
      | \b(?:up\ to|at\ most|(?:more|less|fewer)\ than|over|under|maximum\ of)\ ~?\d
    """,
    "privacy": r"""
        \b(?:telemetry|(?<!-)offline|air-gapped|encrypt(?:s|ed|ion)|phones?\ home|on-device
          |(?:runs?|processed|stored|stays?|happens?)\ (?:\w+\ )?(?:locally|on\ your)
          |no\ (?:data|tracking|analytics|network|internet|cloud)
          |(?:detect|prevent|redact|exclude|remove|mask|scan)\w*\ .*(?:secrets|sensitive))\b
      | (?:\b(?:not|never|nothing|no)|n't)\ (?:\w+\ ){0,2}
        (?:collect|transmit|upload|track(?!ed)|leaves?\ (?:your|the)
          |(?:sen[dt]|stor|shar|see\b|log|includ|retain).*\b(?:your|data|servers?|third)\b)
      | 离线|隐私
    """,
    "absolute": r"""
        (?<!not\ )(?<![-=])\b(?:
            never|always|guarantee[sd]?|deterministic|lossless|drop-in|zero(?!\ or)|100(?=\ ?%)
          | no\ (?:\w+\ )?(?:dependenc\w+|config\w*|account|overhead|set-?up)
          | does(?:\ not|n't)\ (?:need|require|depend)|(?:works|runs)\ (?:on|in|with)\ (?:any|every)
        )\b
      | 无需|完全|不要
    """,
    "option": rf"^(?:(?:the|with|using)\ )?{OPTION} | {OPTION}\S*\ (?:option|flag)\ \w+s\b",
    "default": r"\b(?:by\ default|automatically|out\ of\ the\ box)\b | 自动",
    "assertion": r"""
        \b(?:support(?:s|ed)|provides|offers|includes|implements|handles|detects|generates|enables
          |(?:lets|allows)\ you|works\ (?:with|on|in|across)|runs\ (?:on|in|anywhere)|ships\ with
          |comes\ with|requires|compatible|compliant|ensures|prevents|protects|scales|honou?rs
          |respects|fully|completely|entirely|no\ need|cross-platform|fast(?:er|est)?
          |high.performance|lightweight|efficient(?:ly)?|secure(?:ly)?|safe(?:ly)?
          |production.(?:ready|grade)|tested|pure.python)\b
      | 支持|対応|高速
    """,
}
_KINDS = {kind: re.compile(wording, _FLAGS) for kind, wording in _WORDING.items()}
# A figure in an example is no promise. "Something like 10x" is one, with a hedge.
_ILLUSTRATION = re.compile(
    r"\b(?:e\.g\.|for example)[^)]*|(?:such as|(?<!something )like) \d[^)]*|:[^:]*\betc\b"
)
_WEAK = re.compile(
    r"""^\W*(?:this|that|these|those|they)\b | --(?:help|version)\b
    | \b(?:easy|easily|powerful|intuitive|seamless(?:ly)?|beautiful|convenient|ultimate)\b""",
    _FLAGS,
)


def could_be_claim(sentence: Sentence) -> bool:
    plain = normalise(sentence.plain)
    return (
        len(plain.encode()) >= MIN_BYTES
        and len(plain) <= MAX_LENGTH
        and (plain.count(" ") >= 2 or not plain.isascii())
        and sentence.link_share < 0.6
        and not any(map(_OTHER_SECTION.search, sentence.headings))
        and not _NOT_A_CLAIM.search(plain)
    )


def defines(sentence: Sentence) -> bool:
    """Whether a sentence reads "Something is a…"."""
    return bool(_DEFINITION.match(sentence.plain))


def kinds_of(sentence: Sentence, *, is_pitch: bool) -> list[str]:
    """The keys of `WORTH` that apply, the best first. There are none if it claims nothing."""
    plain = normalise(sentence.plain)
    stated = _ILLUSTRATION.sub("", plain)
    found = {kind for kind, rule in _KINDS.items() if rule.search(stated)}
    if is_pitch:
        found.add("pitch")
    if sentence.opens_item and any(map(_FEATURE_SECTION.search, sentence.headings)):
        found.add("feature")
    if _ASIDE.match(plain):
        found &= {"comparison", "ratio", "number", "privacy", "absolute"}
    elif (order := _INSTRUCTION.match(plain)) and not re.match(OPTION, plain):
        # "Run any model on a laptop" says what the tool does, and "Run `setup`" does not.
        describes = order["may_describe"] and not sentence.link_share
        if not (describes and found & {"pitch", "feature"} and "`" not in sentence.span.text):
            return []
    return [kind for kind in WORTH if kind in found]


def worth(plain: str, kinds: list[str]) -> float:
    """Rate a claim by its best kind, a little higher for each other kind, and lower if vague."""
    is_weak = "pitch" not in kinds and _WEAK.search(plain)
    return (WORTH[kinds[0]] + (len(kinds) - 1) / 2) * (0.7 if is_weak else 1)
