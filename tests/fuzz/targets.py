"""For each parser: what must hold whatever the input, and inputs to start from."""

import contextlib

from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar import frames, request, sinful
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor import config
from ansible_collections.poolnet.htcondor.plugins.module_utils._daemon.supervisor import (
    master_environment,
)

ADDRESS = b"<192.0.2.1:9618?PrivAddr=%3c10.0.0.1:1%3e&addrs=192.0.2.1-9618+[fd77--1]-9618&sock=a>"
REQUEST = frames.connect_request("schedd_1", "TOOL", 20)
SPLIT_REQUEST = b"\0\0\0\0\3\0\0\0" + frames.frame(REQUEST[8:])


def decode(data, step):
    decoder, offset = request.Decoder(), 0
    while offset < len(data):
        assert 0 < decoder.needed <= request.MAX_PAYLOAD
        chunk = data[offset : offset + min(step, decoder.needed)]
        offset += len(chunk)
        try:
            if found := decoder.feed(chunk):
                return (offset, *found)
        except request.MalformedError:
            return None
    return None


def connect_request(data):
    whole = decode(data, len(data))
    assert decode(data, 1) == whole
    assert request.match_usual(data) in {None, whole}
    if whole:
        assert request.is_endpoint_name(whole[1])
        assert b"/" not in whole[1]
        assert decode(data[: whole[0]], 7) == whole


def opening(data):
    """More bytes never change a decision."""
    decisions = {request.classify(data[:size]) for size in range(min(len(data), 80) + 1)}
    assert not request.opens_session(data) or request.Opening.OTHER in decisions
    assert len(decisions - {request.Opening.INCOMPLETE}) <= 1
    assert len(data) < 80 or request.classify(data) is not request.Opening.INCOMPLETE


def address(data):
    if found := sinful.find_sinful(data.decode("latin-1")):
        assert all(0 <= each.port <= sinful.MAX_PORT for each in found.addresses)
        again = sinful.find_sinful(str(sinful.Sinful(sinful.Address("h", 1), found.parameters)))
        assert {**again.parameters, "": ""} == {**found.parameters, "": ""}


def inheritance(data):
    text = data.decode("latin-1")
    with contextlib.suppress(ValueError):
        assert len(master_environment.parse_inherit(text).listeners) <= text.count("1")
    if session := master_environment.parse_session(text):
        assert text.count(session.secret)
        assert repr(session) == "Session(<hidden>)"


def settings(data):
    for name, setting in config.parse_verbose(data.decode("latin-1")).items():
        assert name == name.upper()
        assert "\n" not in setting.value


TARGETS = {
    connect_request: [REQUEST, SPLIT_REQUEST],
    opening: [REQUEST, SPLIT_REQUEST, frames.QUERY_INSTANCE, b"GET / HTTP/1.1\r\n"],
    address: [ADDRESS],
    inheritance: [b"85 " + ADDRESS + b" 0 1 12*6*0* 0", b'SessionKey:a:1#[Integrity="YES";]00ff'],
    settings: [b"A.B = c\n # at: /etc/x, line 3\n\nD @=end\n e\n@end\n"],
}
