import pytest
from receivers import MailServer, Webhook


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture
def hook():
    with Webhook() as server:
        yield server
