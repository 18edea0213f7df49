"""A direction control in anyone's text reaches no words of ours."""

import random
import re

from reviews.publishing.pages.direction import without_controls

CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def test_controls_leave_what_is_shown_and_stay_in_what_a_form_sends():
    chance = random.Random(0)
    page = (
        '<title>{shown}</title><meta content="{shown}"><input name="a" value="{sent}">{shown}'
        '<textarea rows="2">\n{sent}</textarea><option value="{sent}">{shown}</option>'
    )
    for _ in range(200):
        text = "".join(chance.choices(CONTROLS + "aש’\u200f\u202f\u2070\n", k=12))
        plain = "".join(letter for letter in text if letter not in CONTROLS)
        found = without_controls(page.format(shown=text, sent=text).encode())
        assert found.decode() == page.format(shown=plain, sent=text)


def test_no_page_title_or_feed_shows_an_override_and_the_desk_still_saves_it(team, client, desk):
    name = "Evil\u202eloot"
    review = team.published(slug="a", title=name, why=name, category=name)
    team.published(slug="b")
    pages = ["/", "/reviews/a/", "/feed.xml", "/compare/?r=a&r=b", "/compare/choose/?r=a"]
    responses = [client.get(url) for url in pages] + [desk.get("/desk/?queue=all")]
    for response in responses:
        shown = re.sub(r"<(input|option)\b[^>]*>", "", response.text)
        assert "Evilloot" in shown and "\u202e" not in shown
        assert int(response["Content-Length"]) == len(response.content)
    assert f'value="{name}"' in desk.get(f"{review.get_absolute_url()}details/").text
    assert client.get("/api/v1/reviews/a/").json()["title"] == name
