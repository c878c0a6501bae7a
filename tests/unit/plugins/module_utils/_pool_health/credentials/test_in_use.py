"""Which certificates and tokens count, of real files. The scenarios check this against HTCondor."""

import base64
import json
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.config import Config, Setting
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.credentials import (
    certificates,
    in_use,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.pool.login import (
    Login,
    read_login,
)
from lab.certificates import issue

ROOT = issue("Root", 900)
SIGNATURE = "c2VjcmV0LXNpZ25hdHVyZQ"
METHODS = "SEC_DEFAULT_AUTHENTICATION_METHODS"


@pytest.fixture
def used(tmp_path, monkeypatch):
    """The days left in each file that counts. A setting in `defaults` is HTCondor's own."""

    def find(files, settings, defaults=(), logins=(), daemon="startd"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
            (tmp_path / name).chmod(0o644 if "public" in name else 0o600)
        config = Config.__new__(Config)
        config._settings = {
            name: Setting(
                value.replace("@/", f"{tmp_path}/"), "<Default>" if name in defaults else "f"
            )
            for name, value in settings.items()
        }
        monkeypatch.setattr(in_use, "Config", lambda *_arguments: config)
        monkeypatch.setattr(in_use, "named_collectors", lambda _config: [])
        found = in_use.credentials_of([daemon], logins)
        assert SIGNATURE not in repr(found)
        assert "eyJ" not in repr(found)
        return [
            (
                each.kind,
                each.file.removeprefix(f"{tmp_path}/"),
                round((each.end - time.time()) / 86400),
            )
            for each in found.expiries
        ]

    return find


SSL = {METHODS: "FS, ssl"} | {
    f"AUTH_SSL_{end}_{name}": value
    for end in ("SERVER", "CLIENT")
    for name, value in {"CERTFILE": "@/own", "KEYFILE": "@/own", "CAFILE": "@/ca"}.items()
}
HOST = issue("w.site", 90, ROOT)
OWN = {"own": HOST.key_pem + HOST.pem, "ca": ROOT.pem}
USUAL = [("certificate", "own", 90), ("ca", "ca", 900)]


@pytest.mark.parametrize(
    "others",
    [
        "",
        issue("Unrelated", -5).pem,
        issue("Root", -5, key=ROOT.key).pem,  # as it was before it was renewed
        issue("Root", 5000).pem,  # with another key
        "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n",
    ],
)
def test_only_the_chain_counts(used, others):
    assert used(OWN | {"ca": (others + ROOT.pem + others).replace("\n", "\r\n")}, SSL) == USUAL


def test_an_intermediate_in_the_hosts_own_file_counts(used):
    middle = issue("Middle", 3, ROOT)
    files = OWN | {"own": issue("w.site", 90, middle).pem + middle.pem}
    assert used(files, SSL) == [("ca", "own", 3), *USUAL]


def test_a_folder_of_authorities_is_read_as_openssl_reads_it(used):
    settings = {name: value for name, value in SSL.items() if "CAFILE" not in name}
    files = OWN | {"d/0a1b2c3d.0": ROOT.pem, "d/new.pem": issue("Root", 5000, key=ROOT.key).pem}
    assert used(files, settings | {"AUTH_SSL_CLIENT_CADIR": "@/d"})[1:] == [
        ("ca", "d/0a1b2c3d.0", 900)
    ]


def test_of_a_list_the_last_that_is_there_counts(used):
    lists = {name: "@/old, @/own, @/none" for name in SSL if name.endswith(("CERTFILE", "KEYFILE"))}
    assert used(OWN | {"old": issue("w.site", -1, ROOT).pem}, SSL | lists) == USUAL


def test_a_host_without_a_certificate_depends_on_its_authority(used):
    assert used({"ca": ROOT.pem}, SSL) == [("ca", "ca", 900)]


def test_a_certificate_of_a_method_that_is_off_does_not_count(used):
    assert used(OWN, SSL | {METHODS: "IDTOKENS, FS"}) == []


def test_a_certificate_that_is_only_at_a_default_path_does_not_count(used):
    settings = {name: value for name, value in SSL.items() if "SERVER" in name}
    settings[METHODS] = "FS, IDTOKENS, KERBEROS, SSL"
    assert used(OWN, settings, defaults=settings) == []


def test_a_file_that_holds_no_certificate_is_not_taken_for_a_good_one(used):
    with pytest.raises(NodeError, match="holds no certificate"):
        used(OWN | {"own": HOST.pem[:200]}, SSL)


@pytest.mark.parametrize("days", [-300, 1, 40 * 365])
def test_dates_in_both_of_their_forms(tmp_path, days):
    issued = issue("w.site", days, ROOT)
    (tmp_path / "own").write_text(issued.pem)
    [read] = certificates.read_certificates(tmp_path / "own")
    assert (read.name, read.end) == ("w.site", issued.end.timestamp())


def token(days=None, issuer="cm", key="POOL"):
    claims = {"iss": issuer, "sub": "condor@cm"}
    claims |= {} if days is None else {"exp": int(time.time() + days * 86400)}
    parts = (json.dumps(each).encode() for each in ({"kid": key}, claims))
    return (
        ".".join([*(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts), SIGNATURE])
        + "\n"
    )


TOKENS = {
    METHODS: "TOKEN, FS",
    "SEC_TOKEN_SYSTEM_DIRECTORY": "@/t",
    "TRUST_DOMAIN": "cm, cm2",
    "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP": r"^((\..*)|(.*~))$",
}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a": token(5)}, ("a", 5)),
        ({"a": token()}, None),
        ({"a": f"# old\n#{token(-1)}junk\n..\nW10.W10.x\n{token(5)}"}, ("a", 5)),
        ({"a": token(), "b": token(-1)}, None),
        ({"a": token(-1), "b": token()}, ("a", -1)),  # HTCondor does not look further.
        ({"a": token(-1) + token()}, ("a", -1)),
        ({"a": token(-1, issuer="far"), "b": token()}, None),
        ({"a": token(-1, key="RETIRED"), "b": token()}, None),
        ({"a~": token(-1), "a-public": token(-1), "b": token()}, None),
        (
            {"a": token(), "startd_auto_generated_token": token(2)},
            ("startd_auto_generated_token", 2),
        ),
        ({"a": token(5, issuer="another name")}, ("a", 5)),
    ],
)
def test_the_token_that_a_daemon_presents(used, files, expected):
    found = used({f"t/{name}": text for name, text in files.items()}, TOKENS)
    assert found == ([("token", f"t/{expected[0]}", expected[1])] if expected else [])


def test_a_fresh_login_shows_which_token_is_presented(used, tmp_path):
    login = Login("accepted", method="IDTOKENS", issuer="x", token_file=f"{tmp_path}/t/b")
    files = {"t/a": token(issuer="x", key="GONE"), "t/b": token(5, issuer="x"), "t/c": token(1)}
    assert used(files, TOKENS, logins=[login]) == [("token", "t/b", 5)]


def test_a_token_does_not_count_where_logins_use_another_method(used):
    settings = TOKENS | {METHODS: "IDTOKENS, KERBEROS"}
    assert used({"t/a": token(-1)}, settings, logins=[Login("accepted", method="KERBEROS")]) == []


@pytest.mark.parametrize(("daemon", "count"), [("schedd", 1), ("startd", 0)])
def test_a_schedd_also_needs_the_token_with_which_it_flocks(used, daemon, count):
    files = {"t/a": token(), "t/b": token(5, issuer="far")}
    assert len(used(files, TOKENS | {"FLOCK_TO": "far:9618"}, daemon=daemon)) == count


def test_a_login_that_waits_for_the_kdc_is_not_a_silent_collector():
    waiting = "poolnet:  init_daemon: Trying to get tgt credential for service host/cm@SITE\n"
    assert read_login(waiting, was_ended=True).outcome == "unproven"
    assert read_login(f"{waiting}poolnet:  Success...\n", was_ended=True).outcome == "stalled"


def test_no_debug_line_is_kept_but_those_that_say_why():
    output = (
        f"poolnet:  KEYPRINTF: {SIGNATURE}\npoolnet:  AUTH_ERROR: Clock skew\nAUTHENTICATE:1003\n"
    )
    login = read_login(output, was_ended=False)
    assert login.clues == ("AUTH_ERROR: Clock skew",)
    assert SIGNATURE not in repr(login)
