"""The kinds of document. Each is one class, which its feature's `kind` module registers."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from django import forms
from django.db.models import Q

from reviews.models import Document, Job, Publication, Revision, Role
from reviews.publishing.content.frozen import Frozen
from reviews.publishing.pages.article import Article

if TYPE_CHECKING:
    from reviews.publishing.verbs.editing import WorkingCopy

Context = dict[str, Any]
Params = Mapping[str, Any]


@dataclass(frozen=True)
class Tab:
    """One tab of a workspace. Its template is `FEATURE/desk/tabs/KEY.html`."""

    label: str
    context: Callable[[Any, Params], Context] = lambda copy, params: {}
    """What it shows beyond the working copy, given that and the query string."""
    holds: Sequence[str] = ()
    """The top-level keys of its fields, so that a blocker can link to one."""
    template: str = ""
    """Another template, for a tab that one feature adds to another's workspace."""
    paged: bool = False
    """Whether its rows are on several pages. A link to a field then gives its path as `at`."""


class Kind:
    """All that `publishing` knows of one kind of document. See `docs/extending.md`."""

    working_copy: type["WorkingCopy[Any, Any]"]
    article: type[Article]
    tabs: Mapping[str, Tab]
    fields: Mapping[str, forms.Field]
    """The fields that save as they are typed, by path. `*` stands for the second key."""

    publish_tab: str | None = None
    """The tab on which people sign. With none, they sign beside every tab."""
    list_route: str = "desk:queue"
    """Where the desk lists documents of this kind."""
    role: Role | None = Role.EDITOR
    """Who may open the workspace. With none, whoever can see the document."""
    jobs: Mapping[str, tuple[Job.Queue, str]] = {}
    """Each job's queue, and the dotted path of a function that takes a `jobs.Attempt`."""
    queues: Mapping[str, tuple[str, Q]] = {}
    """More lists for the desk's first page. Kinds that use the same key share a list."""
    queue_joins: Mapping[str, Sequence[str]] = {}
    index_pages: Sequence[str] = ()
    """The names of readers' routes that belong in the sitemap, and take no arguments."""

    def add_tab(self, key: str, tab: Tab, *, after: str) -> None:
        tabs = list(self.tabs.items())
        tabs.insert(list(self.tabs).index(after) + 1, (key, tab))
        self.tabs = dict(tabs)

    def freeze(self, document: Document) -> Frozen:
        return self.working_copy.get(document.pk).frozen

    def render(self, document: Document, history: Sequence[Publication]) -> Callable[[], None]:
        """Render what readers get. The result stores it, once the last publication is saved."""
        return self.article.listed(history)

    def settle(self, document: Document) -> None:
        self.working_copy.get(document.pk).settle()

    def require_it_holds(self, revision: Revision) -> None:
        """Raise `Refused` if what was approved may no longer be published."""

    def subjects(self, document: Document) -> set[str]:
        """The tools that a document is about, each as its review's slug or its repository."""
        return set()

    def about(self, subjects: Collection[str]) -> Iterable[int]:
        """The ids of this kind's documents that are about one of these. Drafts may be left out."""
        return ()

    def redacted(self) -> Iterable[tuple[int, str]]:
        """Each text that a working copy of this kind redacts, after the id of its document."""
        return ()

    def first_tab(self, copy: Any) -> str:
        return next(iter(self.tabs))

    def context(self, copy: Any, saved: str | None) -> Context:
        """For every tab, and for the answer to a save, whose field is at `saved`."""
        return {}

    def save_url(self, document: Document, tab: str) -> str:
        return f"{document.get_absolute_url()}{tab}/save/"

    def rules_version(self) -> int:
        """Changes with the rules that a working copy is scored by."""
        return 0

    def files_of(self, document: Document) -> set[str]:
        """The hashes of the stored files that a document names."""
        return set()

    def uses_file(self, sha256: str) -> bool:
        """Whether any working copy of this kind names the file."""
        return False

    def start_nightly_jobs(self, *, now: datetime) -> None:
        """Called once a day, inside a transaction."""

    def tidy_up(self, *, now: datetime) -> None:
        """Delete what is no longer wanted. Called often, and when one of its jobs is cancelled."""


KINDS: dict[str, Kind] = {}
HANDLERS = {
    "mail": (Job.Queue.DEFAULT, "reviews.publishing.verbs.notify.send_mail"),
    "render_pages": (Job.Queue.DEFAULT, "reviews.publishing.verbs.rendering.render_pages"),
}
NEIGHBOURS: list[Callable[[Sequence[int]], Iterable[int]]] = []
"""Each gives the ids of the published documents whose pages speak of those with these ids."""


def register(kind: Kind) -> Kind:
    KINDS[kind.working_copy.model.KIND] = kind
    HANDLERS.update(kind.jobs)
    return kind


def kind_of(document: Document) -> Kind:
    return KINDS[document.kind]
