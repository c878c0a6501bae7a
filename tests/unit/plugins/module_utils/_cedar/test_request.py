import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar import frames
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.request import (
    MAX_PAYLOAD,
    Decoder,
    MalformedError,
    Opening,
    Request,
    classify,
    is_endpoint_name,
    match_usual,
    opens_session,
)
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
CAPTURED = bytes.fromhex(
    "01 0000002f 000000000000004b 7363686564645f32373332345f6532343300 544f4f4c00"
    "0000000000000014 0000000000000000"
)

strings = st.binary(max_size=60).map(lambda data: data.replace(b"\0", b"\n"))
names = st.text("abzAZ019._-", min_size=1, max_size=40).filter(lambda n: n not in {".", ".."})
requests = st.builds(Request, names.map(str.encode), strings, st.integers(-(2**31), 2**31 - 1))
read_sizes = st.lists(st.integers(1, 100), min_size=1, max_size=8)


def encode(request, extras=(), cuts=(), flag=1):
    payload = b"".join(
        [
            frames.payload(75),
            request.endpoint + b"\0" + request.client + b"\0",
            frames.payload(request.deadline, len(extras)),
            *(extra + b"\0" for extra in extras),
        ]
    )
    *parts, last = (payload[start:end] for start, end in zip([0, *cuts], [*cuts, None]))
    more = b"".join(frames.HEADER.pack(0, len(part)) + part for part in parts)
    return more + frames.HEADER.pack(flag, len(last)) + last


@st.composite
def encoded_requests(draw):
    request = draw(requests)
    cuts = sorted(draw(st.sets(st.integers(1, 26), max_size=6)))
    extras = draw(st.lists(strings, max_size=3))
    return request, encode(request, extras, cuts, draw(st.integers(1, 10)))


def decode(stream, sizes=(MAX_PAYLOAD,)):
    """The request, or None if the stream ends first, and how many bytes were read."""
    decoder, offset, turn = Decoder(), 0, 0
    while offset < len(stream):
        assert decoder.needed > 0
        data = stream[offset : offset + min(decoder.needed, sizes[turn % len(sizes)])]
        offset, turn = offset + len(data), turn + 1
        if request := decoder.feed(data):
            return request, offset
    return None, offset


def test_a_request_captured_from_condor_q():
    assert frames.connect_request("schedd_27324_e243", "TOOL", 20) == CAPTURED
    assert decode(CAPTURED) == ((b"schedd_27324_e243", b"TOOL", 20), len(CAPTURED))
    assert match_usual(CAPTURED) == (len(CAPTURED), b"schedd_27324_e243", b"TOOL", 20)


@seeded
@given(encoded_requests(), read_sizes, st.binary(max_size=40))
def test_any_split_and_any_trailing_bytes_read_not_a_byte_too_many(case, sizes, trailing):
    request, data = case
    assert decode(data + trailing, sizes) == (request, len(data))


@seeded
@given(encoded_requests())
def test_no_part_of_a_request_is_taken_for_something_else(case):
    data = case[1]
    assert classify(data) is Opening.CONNECT
    for size in range(len(data)):
        assert classify(data[:size]) in {Opening.INCOMPLETE, Opening.CONNECT}
        assert match_usual(data[:size]) is None


@seeded
@given(requests, st.integers(0, 200), st.binary(max_size=1), st.binary(max_size=20))
def test_the_fast_path_agrees_with_the_decoder_on_damaged_requests(request, at, byte, trailing):
    data = encode(request)
    assert request.endpoint.startswith(b".") or match_usual(data + trailing)
    at %= len(data)
    damaged = data[:at] + byte + data[at + 1 :] + trailing
    if usual := match_usual(damaged):
        assert decode(damaged) == (usual[1:], usual[0])


@pytest.mark.parametrize(
    ("data", "opening"),
    [
        (frames.message(60010, 4), Opening.OTHER),
        (frames.message(60045), Opening.QUERY_INSTANCE),
        (b"\1\0\0\0\3\0\0\0" + bytes(5), Opening.OTHER),
        (bytes(13), Opening.OTHER),
        (b"OPTIONS * HTTP/1.1", Opening.WEB),
        (b"\x16\3\4" + bytes(10), Opening.WEB),
        (b"\x16\3\5" + bytes(10), Opening.OTHER),
        (b"GET / HTTP/1", Opening.INCOMPLETE),
    ],
)
def test_other_openings(data, opening):
    assert classify(data) is opening
    assert opens_session(data) == (data == frames.message(60010, 4))


def test_the_largest_request_is_legal_and_nothing_larger_is_stored():
    largest = Request(b"e" * 1023, b"c" * 1023, 0)
    assert decode(encode(largest, [b"x" * 511] * 100))[0] == largest
    with pytest.raises(MalformedError, match="too long"):
        decode(frames.HEADER.pack(0, MAX_PAYLOAD) + bytes(MAX_PAYLOAD) + frames.HEADER.pack(0, 1))


@pytest.mark.parametrize("name", [b"", b".", b"..", b"a/b", b"a\n", b"a b", b"\xe9", b"e" * 1024])
def test_illegal_endpoint_names(name):
    data = encode(Request(name, b"", 0))
    assert not is_endpoint_name(name)
    assert match_usual(data) is None
    with pytest.raises(MalformedError):
        decode(data)
