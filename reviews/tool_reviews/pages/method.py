"""The method page, drawn from the rules in force."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from reviews.publishing.pages import shell
from reviews.publishing.pages.responses import serve
from scoring.findings.weights import packaged_weights
from scoring.models import WeightSet
from scoring.scorecard import locks, rollup, subscores, wording


@require_safe
def method(request: HttpRequest) -> HttpResponse:
    in_force = WeightSet.in_force()
    table = in_force.table
    weights = {name: table.weights_for(name) for name in table.category_names}
    context = {
        "weight_set": in_force,
        "weights": [
            (name, each.model_dump().values())
            for name, each in [("Default", table.default), *weights.items()]
        ],
        "packets": table.packets.items(),
        "friction": in_force.friction,
        "questions": [(wording.VERDICTS[key], text) for key, text in wording.QUESTIONS.items()],
        "names": wording.SUBSCORES.values(),
        "grades": rollup.GRADES.items(),
        "guide": locks.GUIDE.items(),
        "rollup": rollup,
        "rules": subscores,
        "finding_points": packaged_weights().points,
    }
    head = render_to_string("tool_reviews/pages/method_head.html")
    return serve(
        request, shell.page(head, render_to_string("tool_reviews/pages/method.html", context))
    )
