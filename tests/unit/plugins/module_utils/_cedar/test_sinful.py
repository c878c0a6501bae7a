import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import (
    Address,
    Sinful,
    find_sinful,
    list_addresses,
)
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, database=None, deadline=None)
hosts = st.ip_addresses().map(str).filter(lambda host: not (":" in host and "." in host))
addresses = st.builds(Address, hosts, st.integers(0, 65535))
FROM_STOCK = (
    "<10.77.0.100:9618?PrivAddr=%3c10.77.0.12:9618%3e&PrivNet=site2"
    "&addrs=10.77.0.100-9618+[fd77--12]-9618&alias=w2.test&noUDP&sock=startd_1>"
)


def test_an_address_in_stocks_form():
    sinful = find_sinful(f"STARTD {FROM_STOCK} on behalf of somebody")
    assert sinful.endpoint == "startd_1"
    assert sinful.addresses == [("10.77.0.100", 9618), ("fd77::12", 9618)]
    assert sinful.private_addresses == [("10.77.0.12", 9618)]
    assert str(sinful) == FROM_STOCK


@pytest.mark.parametrize("text", ["", "TOOL", "<>", "<host>", "<host:65536>", "<host:1", "<::1:1>"])
def test_text_without_an_address(text):
    assert find_sinful(text) is None


@seeded
@given(addresses, st.dictionaries(st.text(min_size=1), st.text(), max_size=4))
def test_what_is_written_is_read_back(primary, parameters):
    sinful = Sinful(primary, parameters)
    assert find_sinful(str(sinful)) == sinful


@seeded
@given(st.lists(addresses, min_size=1, max_size=3))
def test_listed_addresses_are_read_back(listed):
    text = str(Sinful(listed[0], {"addrs": list_addresses(listed)}))
    assert find_sinful(text).addresses == listed
