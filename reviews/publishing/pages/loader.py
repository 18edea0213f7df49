"""Loading templates."""

import re

from django.conf import settings
from django.template import Origin
from django.template.loaders import filesystem


class Loader(filesystem.Loader):
    """Templates without their line breaks and indentation, which would be a third of each page."""

    def get_contents(self, origin: Origin) -> str:
        source = super().get_contents(origin)
        laid_out = origin.name.endswith(".html") and not settings.DEBUG
        return re.sub(r"\n\s*", " ", source) if laid_out else source
