import json

from reviews.tool_reviews.imports.registry import read_file


def read(content):
    """Read text, or any JSON value, as the file `upload`."""
    text = content if isinstance(content, str) else json.dumps(content)
    return read_file(text.encode(), name="upload")
