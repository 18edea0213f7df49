"""Only verbs write: rendering and serving a page, of any kind of document, only read."""

import pytest
from django.db import connection
from django.utils import timezone

from reviews.models import Document
from reviews.publishing.kinds import KINDS, kind_of
from reviews.publishing.pages.rendered import render
from reviews.publishing.verbs import listing
from reviews.tool_reviews.verbs.examples import add_examples
from tests.support.routes import address, routes


def only_reading(execute, sql, params, many, context):
    assert sql.lstrip().startswith(("SELECT", "WITH RECURSIVE")), sql
    return execute(sql, params, many, context)


def test_no_kind_writes_while_it_is_rendered_or_served(lab, client):
    add_examples(actor=None, now=timezone.now())
    lab.published()
    published = Document.objects.filter(live__isnull=False)
    one_of_each = {document.kind: document for document in published}
    assert one_of_each.keys() == KINDS.keys()

    with connection.execute_wrapper(only_reading):
        for document in one_of_each.values():
            rendered = render(kind_of(document).article, listing.history(document))
            rendered.listing.publication = rendered.live
            rendered.article.index_rows(rendered.listing)
            rendered.article.bulletins()
            for name, parameters, _ in routes("public"):
                client.get(address(name, parameters, {"slug": document.slug}))
            assert client.get(document.public_url).status_code == 200
        with pytest.raises(AssertionError, match="DELETE"):
            rendered.listing.delete()
