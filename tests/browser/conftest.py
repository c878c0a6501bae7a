import pytest
from browser.chromium import open_browser


@pytest.fixture(scope="session")
def browser():
    with open_browser() as session:
        yield session
