"""What reaches a user, from a clone that has been worked in."""

import tarfile

from package.copies import Installed, build_tarball, make_clone, project_files

SHIPPED = {"CHANGELOG.md", "COPYING", "README.md", "docs", "meta", "playbooks", "plugins", "roles"}
STRAYS = """
.lab/key .vault_pass CLUSTER.txt RESULTS.txt ansible.cfg dist/poolnet-shared-port docker.yml
group_vars/all.yml hosts inventory/hosts.yml metal.ini my_pool.ini play.yml playbook.yml
pool-flows.csv pool-flows.md pool-health.html pool-health.json production rack1.ini rocky.ini
docs/pool-health.html playbooks/.site.yml.swp playbooks/group_vars/all.yml playbooks/hosts
playbooks/pool-flows.csv plugins/modules/__pycache__/health.cpython-311.pyc
roles/shared_port/tasks/main.yml~ venv/bin/python
"""


def needed():
    shipped = {name for name in project_files() if name.partition("/")[0] in SHIPPED}
    return shipped - {"playbooks/collections"} | {"FILES.json", "MANIFEST.json"}


def test_the_tarball_holds_what_users_need_and_no_stray_file(tmp_path):
    clone = make_clone(tmp_path / "clone")
    for name in STRAYS.split():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).touch()
    with tarfile.open(build_tarball(clone, tmp_path)) as tarball:
        assert {each.name for each in tarball if not each.isdir()} == needed()
        assert {each.name for each in tarball if each.isdir() and "/" not in each.name} <= SHIPPED


def test_a_git_url_installs_the_same_files(tmp_path):
    copy = Installed(f"git+file://{make_clone(tmp_path / 'clone')}", tmp_path).path
    files = (path for path in copy.rglob("*") if path.is_symlink() or path.is_file())
    assert {str(path.relative_to(copy)) for path in files} == needed()
