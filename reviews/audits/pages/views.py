"""Readers' pages for developer-experience audits."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from reviews.audits.engine import checklists
from reviews.audits.pages import wording
from reviews.audits.pages.board import Board
from reviews.execution.reasons import AUDIT_REASONS
from reviews.models import AuditListing
from reviews.publishing.pages import shell
from reviews.publishing.pages.responses import serve
from scoring.dx.standard import standard

PAGE_SIZE = 25


@require_safe
def audit_list(request: HttpRequest) -> HttpResponse:
    cards = AuditListing.objects.filter(retracted=False).values_list("card", flat=True)
    page = Paginator(cards.order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    return _page(request, "All audits", "list.html", {"page": page})


@require_safe
def board(request: HttpRequest) -> HttpResponse:
    return _page(request, "The board", "board.html", {"board": Board.current()})


@require_safe
def method(request: HttpRequest) -> HttpResponse:
    rules = standard()
    context = {
        "rules": rules,
        "verdicts": [
            (verdict, wording.TONES[verdict], meaning)
            for verdict, meaning in wording.VERDICTS.items()
        ],
        "labels": [
            (wording.EVIDENCE[key], wording.EVIDENCE_MEANS[key], ceiling)
            for key, ceiling in rules.ceilings.items()
        ],
        "areas": [(rule, checklists.CHECKLISTS[key]) for key, rule in rules.areas.items()],
        "least_points": checklists.LEAST_POINTS,
        "reasons": AUDIT_REASONS.values(),
    }
    return _page(request, "How audits work", "method.html", context)


def _page(request: HttpRequest, title: str, template: str, context: dict[str, Any]) -> HttpResponse:
    head = render_to_string("audits/pages/head.html", {"title": title})
    return serve(request, shell.page(head, render_to_string(f"audits/pages/{template}", context)))
