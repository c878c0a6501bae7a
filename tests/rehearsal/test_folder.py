"""What the rehearsal makes of a site's folder, before it starts anything."""

from pathlib import Path

import pytest
from lab.podman import LabError
from rehearsal.folder import KINDS, MOST_MEGABYTES, read_site
from rehearsal.hosts import hosts_for


def site_with(folder, files, kinds=KINDS):
    for name, text in ({f"{kind}/10-site.conf": "A = 1\n" for kind in kinds} | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_loose_files_go_into_config_d_and_a_copy_keeps_its_layout(tmp_path):
    copy = {"worker/condor_config": "", "worker/config.d/20-x": ""}
    site = read_site(site_with(tmp_path, copy, ("submit", "Central-Manager")))
    assert list(site.configs["central_manager"]) == [Path("config.d/10-site.conf")]
    assert set(site.configs["worker"]) == {Path("condor_config"), Path("config.d/20-x")}
    assert site.whole_copies == {"worker"}


def test_keys_and_what_has_no_place_are_left_out_and_named(tmp_path):
    more = {
        "worker/tokens.d/pool": "a token",
        "worker/host.pem": "-----BEGIN PRIVATE KEY-----",
        "host_vars/w1.yml": "",
    }
    (site_with(tmp_path, more) / "worker/gone.conf").symlink_to("nowhere")
    site = read_site(tmp_path)
    assert list(site.configs["worker"]) == [Path("config.d/10-site.conf")]
    named = {each.partition(":")[0] for each in site.left_out}
    assert named == {"host_vars", "worker/tokens.d", "worker/host.pem", "worker/gone.conf"}


@pytest.mark.parametrize(
    ("files", "kinds", "told"),
    [
        ({}, KINDS[:2], "no HTCondor configuration in worker"),
        ({}, (*KINDS, "Worker"), "both stand for worker"),
        ({"submit/big": " " * (MOST_MEGABYTES * 10**6)}, KINDS, "submit has more than"),
    ],
    ids=["a kind is missing", "a kind is there twice", "too large"],
)
def test_a_folder_that_will_not_do_is_refused(tmp_path, files, kinds, told):
    with pytest.raises(LabError, match=told):
        read_site(site_with(tmp_path, files, kinds))


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("CM.example.org:9700?sock=collector", ["cm.example.org"]),
        ("a.example.org, b a.example.org:9620", ["a.example.org", "b.example.org"]),
        ("192.0.2.1 <[2001:db8::1]:9618>", ["lab-manager1.site.test", "lab-manager2.site.test"]),
    ],
)
def test_the_central_managers_keep_their_names(given, names):
    assert [host.hostname for host in hosts_for(given) if host.stands_for] == names


@pytest.mark.parametrize("given", ["", "a b c d", "--network=host"])
def test_a_worker_that_names_no_usable_manager_is_refused(given):
    with pytest.raises(LabError, match="worker: COLLECTOR_HOST is"):
        hosts_for(given)
