import pytest

from reviews.tool_reviews.content.quotes.redaction import Redaction
from reviews.tool_reviews.content.records import DraftFinding


@pytest.mark.parametrize(
    ("quote", "elsewhere", "repeated"),
    [
        ('password = "hunterhunter"', "login(hunterhunter)", "hunterhunter"),
        ("password: hunterhunter", "It is hunterhunter.", "hunterhunter"),
        ('get(url, "Bearer abcd1234efgh")', "abcd1234efgh", "abcd1234efgh"),
        ('connect("db://admin:s3cretpass@host")', "s3cretpass", "s3cretpass"),
        ("+first = line()\n+run(command)", "Then run(command).", "run(command)"),
        ("typeof x === 'function'", "It exports one function.", None),
        ('pin = "1234"', "In 1234 runs.", None),
    ],
)
def test_what_of_a_redacted_quote_is_recognised_elsewhere(quote, elsewhere, repeated):
    redaction = Redaction([DraftFinding(id="f1", quote=quote, redacted=True)])
    assert redaction.repeated_in(elsewhere) == repeated
