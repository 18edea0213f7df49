"""The right of reply, as editors see it on the Maker tab."""

from django.http import HttpResponse
from django.utils import timezone

from reviews.models import Answer, Review
from reviews.publishing.content.grounds import is_same
from reviews.publishing.content.outline import join
from reviews.publishing.desk.http import Request, action, fragment, step, visible_or_404
from reviews.publishing.kinds import Context, Params
from reviews.tool_reviews.content.records import REPLY_STATUSES
from reviews.tool_reviews.content.revision import answerable
from reviews.tool_reviews.verbs import replies
from reviews.tool_reviews.verbs.working_copy import WorkingReview

revoke = step(replies.revoke_link, Review, edits=False, said="The link no longer works.")
include = step(replies.include, Review, "status", "reply")
set_aside = step(replies.set_aside, Review, edits=False)


def tab(copy: WorkingReview, params: Params) -> Context:
    rows = copy.content.get("replies", [])
    wordings = answerable(copy.public_data)
    included = {row["id"] for row in rows}
    answers = Answer.objects.filter(link__review=copy.review).select_related("link")
    return _links(copy) | {
        "answers": [each for each in answers if replies.row_id(each) not in included],
        "included": [_included(copy, row, wordings) for row in rows],
        "statuses": REPLY_STATUSES.items(),
    }


@action()
def make_link(request: Request, pk: int) -> HttpResponse:
    review = visible_or_404(request, Review, pk)
    link = replies.make_link(
        sent_to=request.POST.get("sent_to", ""),
        review_id=review.pk,
        actor=request.user,
        now=timezone.now(),
    )
    context = _links(copy := WorkingReview.get(pk)) | {"secret": link, "document": copy.review}
    return fragment(request, "tool_reviews/desk/parts/new_link.html", context)


def _included(
    copy: WorkingReview, row: dict[str, str], wordings: dict[tuple[str, str], str]
) -> Context:
    path = join("replies", row["id"])
    now = wordings.get((row["about"], row["key"]), "")
    then = row.get("wording") or copy.review.rests_on.get(path) or now
    return {"row": row, "path": path, "then": then, "now": now, "is_same": is_same(then, now)}


def _links(copy: WorkingReview) -> Context:
    now = timezone.now()
    unexpired = copy.review.reply_links.filter(expires_at__gt=now).select_related("revision")
    return {"links": [(link, replies.why_closed(link, copy, now)) for link in unexpired]}
