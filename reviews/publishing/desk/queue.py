"""The desk's first page: what is waiting, and for whom."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from reviews.models import Document, Role, User
from reviews.publishing.desk.http import Request, page
from reviews.publishing.kinds import KINDS
from scoring.formats import jsontext

PAGE_SIZE = 50
COUNTED_UP_TO = 999

State = Document.State


def queues(user: User) -> dict[str, tuple[str, Q]]:
    unfinished = Q(state__in=[State.DRAFT, State.IN_REVIEW, State.APPROVED])
    mended = Q(owner=user, revision__submitted_by__role__in=[Role.APPROVER, Role.ADMIN])
    theirs = Q(state=State.IN_REVIEW) & ~Q(revision__submitted_by=user)
    return {
        "mine": ("Mine", Q(owner=user) & unfinished),
        "approve": ("For my approval", theirs if user.is_approver else theirs & mended),
        "sent-back": ("Sent back", Q(state=State.DRAFT, sent_back=True)),
        "approved": ("Approved", Q(state=State.APPROVED, publish_at=None)),
        "scheduled": ("Scheduled", Q(state=State.APPROVED, publish_at__isnull=False)),
        "published": ("Published", Q(live__approval__isnull=False)),
        **_queues_of_kinds(),
        "all": ("Everything", Q()),
    }


def _queues_of_kinds() -> dict[str, tuple[str, Q]]:
    queues = {}
    ids: dict[str, QuerySet[Any]] = {}
    for kind in KINDS.values():
        for key, (name, rule) in kind.queues.items():
            own = Document.objects.filter(rule).order_by().values("pk")
            # Each side of a union uses its own index, where an OR would read every document.
            ids[key] = ids[key].union(own) if key in ids else own
            queues[key] = name, Q(pk__in=ids[key])
    return queues


@page()
def queue(request: Request) -> HttpResponse:
    available = queues(request.user)
    jsontext.check_storable(request.GET.dict())
    documents = Document.objects.filter(private=False)
    counts = {
        key: documents.filter(rule).order_by()[: COUNTED_UP_TO + 1].count()
        for key, (_, rule) in available.items()
    }
    chosen = request.GET.get("queue", "")
    if chosen not in available:
        chosen = next((key for key in ("mine", "approve") if counts[key]), "all")

    found = documents.filter(available[chosen][1])
    if text := request.GET.get("q", "").strip():
        found = found.filter(Q(title__icontains=text) | Q(slug__icontains=text))
    if category := request.GET.get("category", "").strip():
        found = found.filter(review__category=category.lower())
    if state := request.GET.get("state"):
        found = found.filter(state=state)
    if (owner := request.GET.get("owner", "")).isdecimal() and len(owner) < 10:
        found = found.filter(owner_id=int(owner))
    related = [join for kind in KINDS.values() for join in kind.queue_joins.get(chosen, ())]
    found = found.select_related("owner", "live__approval__revision", *related)

    context = {
        "queues": [(key, name, counts[key]) for key, (name, _) in available.items()],
        "most": COUNTED_UP_TO,
        "chosen": chosen,
        "filtered": text or category or state or owner,
        "page": _page(found, request.GET.get("page", "")),
        "states": State.choices,
        "people": [(str(each.pk), each.name) for each in User.objects.exclude(role="")],
    }
    return render(request, "publishing/desk/queue.html", context)


def _page(found: QuerySet[Document], asked: str) -> Page[Document]:
    """Paginate, counting only far enough to know whether another page follows."""
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
    pages = Paginator(found, PAGE_SIZE)
    pages.count = found.order_by()[: number * PAGE_SIZE + 1].count()
    return pages.get_page(number)
