"""What reaches a user, from a clone that has been worked in."""

import tarfile

import pytest
from package.copies import Installed, build_tarball, make_clone, project_files, succeed

SHIPPED = {"CHANGELOG.md", "COPYING", "README.md", "docs", "meta", "playbooks", "plugins", "roles"}
# What the manual has a user write, and what our playbooks write.
EXPECTED = """
.lab/lab/key .vault_pass ansible.cfg collections/requirements.yml group_vars/all.yml hosts hosts.yml
host_vars/w1.yml inventory/hosts.yml playbooks/group_vars/all.yml playbooks/pool-health.html
pool-fixes.yml pool-fixes.new.txt pool-flows.csv pool-flows.md pool-health.html pool-health.json
pool-inventory.yml pool-inventory.new.txt pool-members.json pool.yml slice ticket/logs/SchedLog
"""
STRAYS = """
.lab/key .vault_pass CLUSTER.txt RESULTS.txt ansible.cfg dist/poolnet-shared-port docker.yml
group_vars/all.yml hosts inventory/hosts.yml metal.ini my_pool.ini play.yml playbook.yml
pool-flows.csv pool-flows.md pool-health.html pool-health.json production rack1.ini rocky.ini
docs/pool-health.html playbooks/.site.yml.swp playbooks/group_vars/all.yml playbooks/hosts
playbooks/pool-flows.csv plugins/modules/__pycache__/health.cpython-311.pyc
roles/shared_port/tasks/main.yml~ venv/bin/python
CONDOR_PASSWORD COPYING.old README README.md.orig doc docs/health.md.bak docs/images/rack.png
docs/notes.md members.ini meta/secrets.yml playbooks/site playbooks/site2.yml playbooks/vault.yml
playbooks/vars/main.yml plugins/filter/mine.py plugins/modules/health.py.orig plugins/vault.yml
plugins/module_utils/_node/hosts.ini roles/mine/tasks/main.yml roles/pool_firewall2/tasks/main.yml
roles/requirements.yml roles/shared_port/files/CONDOR_PASSWORD roles/shared_port/vars/vault.yml
"""


def needed():
    shipped = {name for name in project_files() if name.partition("/")[0] in SHIPPED}
    return shipped - {"playbooks/collections"} | {"FILES.json", "MANIFEST.json"}


def clone_with(names, folder):
    clone = make_clone(folder / "clone")
    for name in names.split():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).touch()
    return clone


def test_the_tarball_holds_what_users_need_and_no_stray_file(tmp_path):
    with tarfile.open(build_tarball(clone_with(EXPECTED + STRAYS, tmp_path))) as tarball:
        assert {each.name for each in tarball if not each.isdir()} == needed()
        assert {each.name for each in tarball if each.isdir() and "/" not in each.name} <= SHIPPED


@pytest.mark.parametrize("scheme", ["git+file://", ""], ids=["git", "folder"])
def test_an_install_from_a_clone_that_followed_the_manual_holds_the_same_files(scheme, tmp_path):
    used_clone = clone_with(EXPECTED, tmp_path)
    identity = ("-c", "user.name=User", "-c", "user.email=user@example.org")
    for command in (["add", "-f", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Our site"]):
        succeed("git", *command, folder=used_clone)
    (tmp_path / "distlib.py").write_text("raise ImportError")  # ansible-core does not bring it.
    copy = Installed(f"{scheme}{used_clone}", tmp_path, PYTHONPATH=str(tmp_path)).path
    files = (path for path in copy.rglob("*") if path.is_symlink() or path.is_file())
    assert {str(path.relative_to(copy)) for path in files} == needed()
