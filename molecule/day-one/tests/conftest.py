"""A new administrator's folder, with the collection installed from its tarball, and SSH set up."""

import pytest
from lab import pool
from lab.health import clear_logs
from lab.playbooks import run_tool
from lab.podman import inside
from package.copies import build_tarball, make_clone


@pytest.fixture
def precondition():
    clear_logs()


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    return build_tarball(make_clone(tmp_path_factory.mktemp("clone")))


@pytest.fixture
def typed(tarball, tmp_path):
    """Runs a command as it stands in the manual."""
    (tmp_path / "ssh_config").write_text(
        f"User operator1\nIdentityFile {pool.STATE / 'key'}\nStrictHostKeyChecking no\n"
        f"UserKnownHostsFile /dev/null\nLogLevel ERROR\nControlMaster auto\nControlPersist 60\n"
        f"ProxyCommand {' '.join(inside('gate'))} nc -4 %h %p\n"
    )
    (tmp_path / tarball.name).symlink_to(tarball)
    settings = {
        "ANSIBLE_HOME": str(tmp_path / "home"),
        "ANSIBLE_SSH_CONTROL_PATH_DIR": f"/run/{pool.PREFIX}",
        "ANSIBLE_SSH_ARGS": f"-F {tmp_path / 'ssh_config'}",
        "PYTHONPATH": "",
    }

    def run(command):
        for theirs, ours in (("example.org", "pool.test"), ("worker01", "worker1")):
            command = command.replace(theirs, ours)
        done = run_tool("sh", "-ec", command, folder=tmp_path, **settings)
        print(f"$ {command}\n{done.output}")
        return done

    return run
