import logging
import ssl

import pytest
import trustme

from tests.aio.loopback import HOST


@pytest.fixture
def contexts():
    """The server's TLS context and the client's."""
    authority = trustme.CA()
    server, client = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    authority.issue_cert(HOST).configure_cert(server)
    authority.configure_trust(client)
    return server, client


@pytest.fixture(params=["tcp", "tls"])
def sides(request):
    """The server's options and the client's."""
    if request.param == "tcp":
        return {}, {}
    return tuple({"ssl": each} for each in request.getfixturevalue("contexts"))


@pytest.fixture(autouse=True)
def nothing_else_goes_wrong(caplog):
    caplog.set_level(logging.INFO, "tightwire.aio")
    yield
    errors = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
    assert [each.getMessage() for each in errors] == []
