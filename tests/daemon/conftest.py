import pytest
from daemon.rig.node import Node
from daemon.rig.sandbox import enter_sandbox
from daemon.rig.tools import ANY_PYTHON, PYTHONS, require_tools


@pytest.fixture(scope="session", autouse=True)
def _sandbox():
    require_tools()
    enter_sandbox()


@pytest.fixture(scope="module", params=PYTHONS)
def python(request):
    return PYTHONS[request.param]


@pytest.fixture
def node(python):
    """A host whose daemon is not yet started, on each Python in turn."""
    with Node(python) as node:
        yield node
        log = node.log
        leaked = node.cookie in log or node.key in log
        assert not leaked
        print(log)


@pytest.fixture
def plain_node():
    """The same on one Python, for what does not depend on the interpreter."""
    with Node(ANY_PYTHON) as node:
        yield node
        print(node.log)
