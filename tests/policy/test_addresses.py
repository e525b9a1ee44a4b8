from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browserfetch.policy.addresses import classify

REFUSED = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12
192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24
203.0.113.0/24 224.0.0.0/3 168.63.129.16/32"""
NETWORKS = [ip_network(each) for each in REFUSED.split()]
seeded = settings(derandomize=True, deadline=None, max_examples=500)


@pytest.mark.parametrize("network", NETWORKS, ids=str)
def test_a_range_is_refused_to_its_edges_and_no_further(network):
    assert classify(network[0]) and classify(network[-1])
    for outside in (int(network[0]) - 1, int(network[-1]) + 1):
        if 0 <= outside < 2**32:
            assert classify(IPv4Address(outside)) is None


@pytest.mark.parametrize(
    "address",
    """:: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1
    2001:1ff::1 2001:db8::1 3fff::1 fc00::1 fe80::1 fec0::1 ff02::1 100::1 4000::1""".split(),  # noqa: SIM905
)
def test_ipv6_outside_global_unicast_is_refused(address):
    assert classify(ip_address(address))


@pytest.mark.parametrize("address", ["2000::1", "2001:200::1", "2606:4700::1", "3fff:1000::1"])
def test_global_ipv6_is_public(address):
    assert classify(ip_address(address)) is None


@pytest.mark.parametrize(
    "address",
    ["169.254.169.254", "100.100.100.200", "192.0.0.192", "168.63.129.16", "fd00:ec2::254"],
)
def test_metadata_addresses_have_a_kind_of_their_own(address):
    assert classify(ip_address(address)) == "cloud metadata"


@seeded
@given(st.ip_addresses(v=4))
def test_an_address_is_judged_alike_in_every_spelling(address):
    assert (classify(address) is not None) == any(address in each for each in NETWORKS)
    for prefix in ("::ffff:0:0", "64:ff9b::"):
        assert classify(IPv6Address(int(IPv6Address(prefix)) + int(address))) == classify(address)


@seeded
@given(st.ip_addresses())
def test_whatever_passes_is_global_to_the_standard_library_too(address):
    if classify(address) is None:
        inner = getattr(address, "ipv4_mapped", None) or address
        assert inner.is_global and not inner.is_multicast
