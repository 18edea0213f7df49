"""All audits, the board's members and the calibration set."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from reviews.audits.desk.forms import PrivateForm, StartForm
from reviews.audits.pages.board import Board
from reviews.audits.verbs import access, board, calibration, starting
from reviews.models import Audit, BoardEntry, Document, Role
from reviews.publishing.desk.http import Request, action, done, page, valid
from reviews.publishing.errors import Forbidden

PAGE_SIZE = 50


@page(None)
def audits(request: Request) -> HttpResponse:
    if not access.may_audit_privately(request.user):
        raise Forbidden("This needs the editor role. An admin can give it to you.")
    visible = Audit.objects.filter(pk__in=Document.visible_to(request.user))
    found = visible.select_related("owner", "live", "run").defer("run__outcome", "run__plan")
    context = {
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "form": StartForm(auto_id=False, initial={"url": request.GET.get("url", "")}),
        "private_form": PrivateForm(auto_id=False),
    }
    return render(request, "audits/desk/list.html", context)


@action()
def start(request: Request) -> HttpResponse:
    asked = valid(StartForm(request.POST)).cleaned_data
    audit = starting.start_audit(**asked, actor=request.user, now=timezone.now())
    return done(request, to=audit.get_absolute_url())


@page()
def calibration_set(request: Request) -> HttpResponse:
    members = Audit.objects.filter(calibrated=True).order_by("pk")
    context = {"members": [(audit, calibration.series(audit.runs.all())) for audit in members]}
    return render(request, "audits/desk/calibration.html", context)


@page()
def watched(request: Request) -> HttpResponse:
    return render(request, "audits/desk/board.html", {"board": Board.current()})


@action(Role.APPROVER)
def join_board(request: Request) -> HttpResponse:
    board.join_board(url=request.POST.get("url", ""), actor=request.user, now=timezone.now())
    return done(request, "It is on the board.")


@action(Role.APPROVER)
def leave_board(request: Request, pk: int) -> HttpResponse:
    entry, reason = get_object_or_404(BoardEntry, pk=pk), request.POST.get("reason", "")
    board.leave_board(entry_id=entry.pk, reason=reason, actor=request.user, now=timezone.now())
    return done(request, "It has left the board, and readers see why.")
