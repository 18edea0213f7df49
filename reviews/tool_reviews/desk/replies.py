"""The right of reply: the tab for editors, and the page that a maker's private link opens."""

from collections.abc import Callable
from functools import wraps

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from reviews.models import Answer, ReplyLink, Review
from reviews.publishing.content.outline import join
from reviews.publishing.desk.http import Request, action, fragment, on, step
from reviews.publishing.errors import Refused
from reviews.publishing.kinds import Context, Params
from reviews.publishing.pages import shell
from reviews.tool_reviews.content.records import REPLY_STATUSES
from reviews.tool_reviews.content.revision import answerable
from reviews.tool_reviews.pages.article import ReviewArticle
from reviews.tool_reviews.verbs import replies
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError

PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow",
}

revoke = step(replies.revoke_link, Review, edits=False, said="The link no longer works.")
include = step(replies.include, Review, "status", "reply")
set_aside = step(replies.set_aside, Review, edits=False)


def tab(copy: WorkingReview, params: Params) -> Context:
    rows, wordings = copy.content.get("replies", []), answerable(copy.frozen.data)  # type: ignore[arg-type]
    included = {row["id"] for row in rows}
    answers = Answer.objects.filter(link__review=copy.review).select_related("link")
    return _links(copy) | {
        "answers": [each for each in answers if replies.row_id(each) not in included],
        "included": [
            (row, join("replies", row["id"]), wordings.get((row["about"], row["key"])))
            for row in rows
        ],
        "statuses": REPLY_STATUSES.items(),
    }


@action()
def make_link(request: Request, pk: int) -> HttpResponse:
    asked = on(request, Review, pk, edits=False)
    link = replies.make_link(sent_to=request.POST.get("sent_to", ""), **asked)
    context = _links(copy := WorkingReview.get(pk)) | {"secret": link, "document": copy.review}
    return fragment(request, "tool_reviews/desk/parts/new_link.html", context)


def _links(copy: WorkingReview) -> Context:
    now = timezone.now()
    unexpired = copy.review.reply_links.filter(expires_at__gt=now).select_related("revision")
    return {"links": [(link, replies.is_open(link, copy, now)) for link in unexpired]}


def _through_a_link(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """The token is the only credential, so there is no session for a forged form to ride on."""

    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def door(request: HttpRequest, token: str, **route: str) -> HttpResponseBase:
        response: HttpResponseBase
        if link := replies.open_link(token=token, now=timezone.now()):
            response = view(request, link, reverse("public:reply", args=[token]), **route)
        else:
            page = shell.error_page("This link no longer works", "Ask its sender for another.")
            response = HttpResponse(page, status=404)
        for name, value in PRIVATE.items():
            response[name] = value
        return response

    return door


@_through_a_link
def makers_page(request: HttpRequest, link: ReplyLink, url: str) -> HttpResponse:
    typed = {name: request.POST.get(name, "") for name in ("about", "key", "by", "text")}
    status, problem = 200, ""
    if request.method == "POST":
        try:
            replies.answer(link=link, now=timezone.now(), **typed)
            return redirect(f"{url}#sent")
        except (InputError, Refused) as error:
            status, problem = 429 if isinstance(error, replies.TooMany) else 400, str(error)
    sent = list(link.answers.all())
    answering = {"link": link, "url": url, "sent": sent, "typed": typed, "problem": problem}
    answering |= {"name": typed["by"] or (sent and sent[-1].by) or "", "most": replies.MAX_ANSWER}
    review = ReviewArticle(link.revision.data)
    page = review.html(None, [], answering=answering, files=f"{url}files/")
    return HttpResponse(shell.page(*page), status=status)


@_through_a_link
def makers_picture(
    request: HttpRequest, link: ReplyLink, url: str, sha256: str
) -> HttpResponseBase:
    for name, picture in ReviewArticle(link.revision.data).pictures.items():
        if picture == sha256:
            return shell.download(sha256, name, is_picture=True)
    raise Http404
