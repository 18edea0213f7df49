"""Repository URLs: which may be fetched, what a pasted one means, and links back to a forge."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from reviews.evidence.snapshots.forge_pages import ARCHIVE, ref_of
from scoring.formats import InputError

MAX_URL = 2000

# Each forge's page for a file at a commit, and its anchors for one line and for several.
_PERMALINKS = {
    "github.com": ("blob/{commit}/{path}?plain=1", "#L{0}", "#L{0}-L{1}"),
    "gitlab.com": ("-/blob/{commit}/{path}?plain=1", "#L{0}", "#L{0}-{1}"),
    "codeberg.org": ("src/commit/{commit}/{path}?display=source", "#L{0}", "#L{0}-L{1}"),
    "bitbucket.org": ("src/{commit}/{path}", "#lines-{0}", "#lines-{0}:{1}"),
    "git.sr.ht": ("tree/{commit}/item/{path}?view-source", "#L{0}", "#L{0}-{1}"),
}
FORGES = tuple(_PERMALINKS)
# Bitbucket renders these files, and numbers their lines only in its blame view.
_RENDERED = re.compile(r"(?i)\.(md|markdown|mkdn?|mdown|text|rst|textile|asciidoc|adoc|org)$")
_BITBUCKET_BLAME = ("annotate/{commit}/{path}", "#{name}-{0}", "#{name}-{0}:{1}")

_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?")
_PATH = re.compile(r"(/[\w.~+%@-]+)+", re.ASCII)
_OWNER_AND_NAME = re.compile(r"(/[^/]+/[^/]+)/?(.*)")
_PAGE_KINDS = "tree|blob|src|raw|blame|refs|commits?|pulls?|pull-requests|releases"
_SELF_HOSTED_PAGE = re.compile(rf"(/[^/]+/[^/]+)/((?:{_PAGE_KINDS})/.+|archive/.+{ARCHIVE})")
# GitLab's older links have no marker, but no group or project may have one of these names.
_GITLAB_PAGE = re.compile(r"(/[^/]+/.+?)/((?:tree|blob|raw|blame|commits)/.+|commit/[0-9a-f]{7,})")


@dataclass(frozen=True)
class Address:
    """A repository, and the ref that its pasted URL named.

    A forge's URL does not show where a branch's name ends and a path begins, so `ref` may have a
    path after it. `fetch` settles that against the refs that exist. On a page that `shows_a_tree`,
    that path may be a folder's.
    """

    url: str
    ref: str | None = None
    shows_a_tree: bool = field(default=False, compare=False)


def check_url(url: str, hosts: Collection[str] | None = FORGES) -> Address:
    """Accept an https URL without credentials on one of `hosts`, or raise `InputError`.

    A host is a name or `name:port`. `None` allows any, and is for the command line only.
    """
    url = url.strip()
    if len(url) > MAX_URL or not url.isprintable() or re.search(r"[ \\]", url):
        raise InputError("the URL is too long, or holds a space, a backslash or a control code")
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InputError("the URL has no valid host") from None
    if parts.scheme != "https":
        raise InputError("the URL must start with https://, as in https://github.com/owner/name")
    if "@" in parts.netloc:
        raise InputError("the URL must not hold a user name or a password")
    host = _plain_host(parts.netloc)
    if not _HOST.fullmatch(host):
        raise InputError("the URL has no valid host")
    if hosts is not None and host not in map(_plain_host, hosts):
        raise InputError(f"{host} is not among the allowed hosts: {', '.join(hosts) or 'none'}")
    path, page = _split_page(host, parts.path.rstrip("/"))
    if not _PATH.fullmatch(path) or {".", ".."} & set(unquote(path).split("/")):
        raise InputError(f"the URL names no repository, as https://{host}/owner/name would")
    shows_a_tree = page.startswith(("tree/", "src/"))
    return Address(f"https://{host}{path}", ref_of(host, page, parts.query), shows_a_tree)


def identity(url: str) -> str:
    """Return a key that is the same for every spelling of one repository's URL."""
    return url.lower().partition("://")[2].rstrip("/").removesuffix(".git")


def permalink(
    url: str, commit: str, path: str, line: int | None = None, end_line: int | None = None
) -> str | None:
    """The page that shows a file's lines at a commit, or `None` off the known forges."""
    try:
        repository = check_url(url).url.removesuffix(".git")
    except InputError:
        return None
    host = urlsplit(repository).netloc
    needs_blame = host == "bitbucket.org" and line and _RENDERED.search(path)
    page, one, several = _BITBUCKET_BLAME if needs_blame else _PERMALINKS[host]
    link = f"{repository}/{page.format(commit=quote(commit, safe=''), path=quote(path))}"
    if line is None:
        return link
    anchor = several if end_line and end_line > line else one
    return link + anchor.format(line, end_line, name=quote(path.rpartition("/")[2]))


def _plain_host(host: str) -> str:
    host = host.strip().lower().removesuffix(":443")
    return bare if (bare := host.removeprefix("www.")) in FORGES else host


def _split_page(host: str, path: str) -> tuple[str, str]:
    """Part the repository's path from that of a page about it."""
    repository, marker, page = path.partition("/-/")
    # GitLab nests groups to any depth, and so marks where the repository's path ends.
    if marker:
        # It also puts a file's name after an archive's ref.
        return repository, re.sub(rf"^(archive/.+)/[^/]+?({ARCHIVE})$", r"\1\2", page)
    if host == "gitlab.com":
        found = _GITLAB_PAGE.fullmatch(path)
    else:
        found = (_OWNER_AND_NAME if host in FORGES else _SELF_HOSTED_PAGE).fullmatch(path)
    return (found[1], found[2]) if found else (path, "")
