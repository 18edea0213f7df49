"""All audits, the board's members and the calibration set."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from reviews.audits.desk.forms import PrivateForm, StartForm
from reviews.audits.pages.board import Board
from reviews.audits.verbs import access, repositories, running, starting
from reviews.models import Audit, BoardEntry, Document, Role
from reviews.publishing.desk.http import Request, action, by, done, page, step
from reviews.publishing.errors import Forbidden

PAGE_SIZE = 50

start = step(starting.start_audit, None, form=StartForm)
join_board = step(
    repositories.join_board, None, "url", said="It is on the board.", role=Role.APPROVER
)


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


@page()
def calibration_set(request: Request) -> HttpResponse:
    members = Audit.objects.filter(calibrated=True).order_by("pk")
    context = {"members": [(audit, running.series(audit.runs.all())) for audit in members]}
    return render(request, "audits/desk/calibration.html", context)


@page()
def watched(request: Request) -> HttpResponse:
    return render(request, "audits/desk/board.html", {"board": Board.current()})


@action(Role.APPROVER)
def leave_board(request: Request, pk: int) -> HttpResponse:
    entry, reason = get_object_or_404(BoardEntry, pk=pk), request.POST.get("reason", "")
    repositories.leave_board(entry_id=entry.pk, reason=reason, **by(request))
    return done(request, "It has left the board, and readers see why.")
