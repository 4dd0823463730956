import pytest

from docclass.documents.location import Location
from docclass.documents.readers import Content, ReadOptions, read


@pytest.fixture(scope="session")
def document():
    """Reads bytes or text as if http://site.test/a/b.html had sent it."""

    def document(body, media_type=None, declared=None, robots=None, readers=(), **options):
        body = body.encode() if isinstance(body, str) else body
        content = Content(Location("http://site.test/a/b.html"), body, media_type, declared, robots)
        return read(content, ReadOptions(**options), readers)

    return document
