"""The jobs that belong to no kind of document."""

from reviews.publishing.kinds import Feature, JobType, register
from reviews.publishing.verbs import notify, rendering


class Publishing(Feature):
    jobs = {"mail": JobType(notify.send_mail), "render_pages": JobType(rendering.render_pages)}


register(Publishing())
