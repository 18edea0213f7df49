import json

from reviews.tool_reviews.imports.registry import read_dropped


def read(content):
    """Read text, or any JSON value, as the file `upload`."""
    text = content if isinstance(content, str) else json.dumps(content)
    return read_dropped(text.encode(), name="upload")
