import pytest
from browser_driver import User
from phantom_scan import write_scan
from served import Served

import volview as vv


@pytest.fixture(scope="session")
def scan(tmp_path_factory):
    """A scan whose file and folder are named after its patient."""
    return write_scan(tmp_path_factory.mktemp("Roe_Jane") / "Roe_Jane.19800101.nii.gz")


@pytest.fixture
def serve():
    servers = []

    def start(scene):
        servers.append(Served(scene))
        return servers[-1]

    yield start
    for each in servers:
        each.close()


@pytest.fixture
def served(serve, scan):
    return serve(vv.scene_of(scan))


@pytest.fixture
def visit(browser):
    """Opens a served page, and fails the test if a script reports an error."""
    user = User(browser)

    def start(served, *screen, **kind):
        user.set_screen(*screen or (900, 560), **kind)
        browser.get(str(served.address))
        user.await_rest()
        return user

    yield start
    browser.get("about:blank")
    assert [error for error in user.errors() if "WebSocket connection" not in error] == []


@pytest.fixture
def user(visit, served):
    return visit(served)
