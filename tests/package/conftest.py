import pytest
from package.copies import Installed, build_tarball, make_clone


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    return Installed(build_tarball(make_clone(folder / "clone")), folder)
