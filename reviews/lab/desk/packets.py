"""The site's packets: reading, trying and saving one, and running it for its reviews."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from reviews.lab.engine.formats import Report
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.pages.run import RunView
from reviews.lab.verbs import packets, running
from reviews.models import Job, LabRun, PacketVersion, Review, Role
from reviews.publishing.desk import http
from reviews.publishing.desk.fields import Passage
from reviews.publishing.desk.http import Request, action, done, fragment, page, valid
from reviews.publishing.verbs import jobs
from scoring.scorecard.wording import count

FIRST_TEXT = """\
version = 1
name = "finders"
categories = ["search tools"]
setup = "mkdir src && echo needle > src/a.txt && echo hay > src/b.txt"

[verbs]
search = "Print the names of the files in folder $2 that hold the word $1"

[baseline]
name = "grep"
verbs = { search = 'grep -rl "$1" "$2"' }

[[tasks]]
task = "Finds a word"
points = 1
run = "search needle src"
expect = { contains = ["a.txt"], lacks = ["b.txt"] }
"""


class PacketForm(forms.Form):
    text = Passage(label="The packet", strip=False)
    archive = forms.FileField(required=False)
    drop_fixtures = forms.BooleanField(required=False)
    note = forms.CharField(label="What changed", max_length=300, required=False)
    replaces = forms.IntegerField(required=False, min_value=0, max_value=10**6)
    review = forms.IntegerField(required=False, min_value=0, max_value=10**15)


@page()
def listing(request: Request) -> HttpResponse:
    found = [(name, each, len(running.using(name))) for name, each in packets.every().items()]
    return render(request, "lab/desk/packets.html", {"packets": found})


@http.takes_uploads
@http.page_or_action(Role.EDITOR)
def packet(request: Request, name: str = "") -> HttpResponse:
    if name and name not in packets.every():
        raise Http404
    if request.method == "POST":
        return _try_or_save(request, name)
    current = packets.named(name) if name else None
    context = {
        "name": name,
        "current": current,
        "text": current.source.text if current else FIRST_TEXT,
        "versions": PacketVersion.objects.filter(name=name).select_related("created_by"),
        "reviews": _reviews(current.source) if current else [],
    }
    return render(request, "lab/desk/packet.html", context)


@http.page_or_action(Role.EDITOR)
def trial(request: Request, run_id: int) -> HttpResponse:
    """Polled while a packet is tried, or checked before it is saved. A POST cancels that."""
    found = LabRun.objects.select_related("job").filter(pk=run_id, purpose=LabRun.Purpose.PACKET)
    if request.method == "POST":
        jobs.cancel_job(
            job_id=get_object_or_404(found).job_id, actor=request.user, now=timezone.now()
        )
    return _trial(request, get_object_or_404(found))


@action(Role.APPROVER)
def run_for_all(request: Request, name: str) -> HttpResponse:
    started, left_out = running.run_for_all(name=name, actor=request.user, now=timezone.now())
    for review, why in left_out.items():
        messages.error(request, f"“{review}” was left out. {why}")
    return done(
        request, f"Started {count(started, 'run')}. Each ends in a proposal on its Lab tab."
    )


def _reviews(packet: Source) -> list[tuple[Review, str]]:
    """A packet's reviews, each with the version that its readers see."""
    found = []
    for review in running.using(packet.packet.name):
        revision = review.live.readable if review.live else None
        published = _packet_run_in(revision.data) if revision else None
        if published == packet.sha256:
            standing = "published on this version"
        elif published:
            standing = "published on an older version"
        else:
            standing = "no run published"
        if published != packet.sha256 and _packet_run_in(review.fields) == packet.sha256:
            standing += "; its draft has this one"
        found.append((review, standing))
    return found


def _packet_run_in(content: Mapping[str, Any]) -> str | None:
    """The hash of the packet in a working copy's or a revision's run."""
    ran = content.get("lab", {}).get("recipe", {}).get("packet")
    return Source.model_validate(ran).sha256 if ran else None


def _try_or_save(request: Request, name: str) -> HttpResponse:
    asked = valid(PacketForm(request.POST, request.FILES)).cleaned_data
    source = packets.edited(name, asked["text"], asked["archive"], asked["drop_fixtures"])
    if "save" not in request.POST:
        run = running.try_packet(
            source=source, review_id=asked["review"], actor=request.user, now=timezone.now()
        )
        return _trial(request, run)
    run = running.save_packet(
        source=source,
        note=asked["note"],
        replaces=asked["replaces"],
        actor=request.user,
        now=timezone.now(),
    )
    return _trial(request, run)


def _trial(request: Request, run: LabRun) -> HttpResponse:
    if run.job.kind == "packet_check" and run.job.state == Job.State.DONE:
        to = reverse("desk:packet", args=[Source(text=run.recipe["packet"]["text"]).packet.name])
        return done(
            request, "This version is in force. Nothing that is published has moved.", to=to
        )
    found = None
    if run.report:
        found = RunView(Recipe.model_validate(run.recipe), Report.model_validate(run.report))
    return fragment(request, "lab/desk/parts/trial.html", {"run": run, "found": found})
