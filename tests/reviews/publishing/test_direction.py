"""A direction control in anyone's text reaches no words of ours."""

import random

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
