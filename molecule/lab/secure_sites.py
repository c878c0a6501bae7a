"""Pools without a token: their daemons prove who they are by SSL, or by Kerberos."""

from __future__ import annotations

import secrets

from . import image
from .certificates import Issued, issue
from .podman import shell, write
from .pool import GATE, NODES, POOL, Layout, Node, wait_for_boot

CERTIFICATE, KEY = "/etc/condor/ssl/host.crt", "/etc/condor/ssl/host.key"
AUTHORITIES, MAP_FILE = "/etc/condor/ssl/ca.crt", "/etc/condor/ssl/map"
MAP = 'SSL "^/O=Site/CN=[a-z0-9]+[.]pool[.]test$" condor@pool.test\n'
KEYTAB, KDC = "/etc/krb5.keytab", GATE.name
_SECURITY = """\
use security:strong
UID_DOMAIN = $(FULL_HOSTNAME)
SEC_DEFAULT_AUTHENTICATION_METHODS = FS, {method}
SEC_DAEMON_AUTHENTICATION_METHODS = {method}
SEC_NEGOTIATOR_AUTHENTICATION_METHODS = {method}
# A user has no credential, and may only look at other hosts.
SEC_CLIENT_AUTHENTICATION = OPTIONAL
SEC_CLIENT_ENCRYPTION = OPTIONAL
SEC_CLIENT_INTEGRITY = OPTIONAL
SEC_READ_AUTHENTICATION = OPTIONAL
SEC_READ_ENCRYPTION = OPTIONAL
SEC_READ_INTEGRITY = OPTIONAL
ALLOW_READ = *
ALLOW_WRITE = *@$(UID_DOMAIN), condor@pool.test
ALLOW_DAEMON = condor@pool.test
ALLOW_NEGOTIATOR = condor@pool.test
ALLOW_ADMINISTRATOR = condor@$(UID_DOMAIN), condor@pool.test
"""
_SSL = "".join(
    f"AUTH_SSL_{end}_{name} = {path}\n"
    for end in ("SERVER", "CLIENT")
    for name, path in (("CAFILE", AUTHORITIES), ("CERTFILE", CERTIFICATE), ("KEYFILE", KEY))
)
_SSL += f"AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE = True\nCERTIFICATE_MAPFILE = {MAP_FILE}\n"
_KRB5_CONF = f"""\
[libdefaults]
default_realm = POOL.TEST
dns_lookup_kdc = false
dns_lookup_realm = false
rdns = false
[domain_realm]
.pool.test = POOL.TEST
[realms]
POOL.TEST = {{
kdc = {GATE.hostname}
}}
"""


def ssl_site(authority: Issued) -> Layout:
    def equip(node: Node) -> None:
        write(node.name, AUTHORITIES, authority.pem)
        write(node.name, MAP_FILE, MAP)
        give_certificate(node.name, authority, days=365)

    return Layout(security=_SECURITY.format(method="SSL") + _SSL, before_condor=equip)


def give_certificate(node: str, authority: Issued, days: float) -> Issued:
    issued = issue(NODES[node].hostname, days, authority)
    # Both in one step, since a daemon may read them at any moment.
    write(node, f"{KEY}.new", issued.key_pem, "600")
    write(node, f"{CERTIFICATE}.new", issued.pem)
    shell(node, f"mv {KEY}.new {KEY}; mv {CERTIFICATE}.new {CERTIFICATE}")
    return issued


def kerberos_site() -> Layout:
    def equip(node: Node) -> None:
        if node == POOL[0]:  # It joins before the others.
            _start_kdc()
        write(node.name, "/etc/krb5.conf", _KRB5_CONF)
        write(node.name, "/etc/condor/realms", "POOL.TEST = pool.test\n")
        give_keytab(node.name)

    security = _SECURITY.format(method="KERBEROS") + "KERBEROS_MAP_FILE = /etc/condor/realms\n"
    return Layout(security=security, node_image=image.for_kerberos(), before_condor=equip)


def give_keytab(node: str) -> None:
    """With new keys, as `ktadd` always makes them."""
    export = f"rm -f /root/{node}; kadmin.local ktadd -k /root/{node} {principal(node)} > /dev/null"
    keys = shell(KDC, f"{export}; base64 /root/{node}")
    shell(node, f"base64 -d | install -m 600 /dev/stdin {KEYTAB}", stdin=keys)


def principal(node: str) -> str:
    return f"host/{NODES[node].hostname}"


def _start_kdc() -> None:
    wait_for_boot(KDC)
    write(KDC, "/etc/krb5.conf", _KRB5_CONF)
    shell(KDC, f"kdb5_util create -s -P {secrets.token_hex(16)}")
    for node in POOL:
        shell(KDC, f"kadmin.local addprinc -randkey {principal(node.name)}")
    shell(KDC, "systemctl start krb5-kdc")
