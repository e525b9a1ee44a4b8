"""What kind of address this is. A table, because `is_global` passes several private forms."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

METADATA = "cloud metadata"
FAKE_IP = "fake-IP"

_RANGES = [
    (ip_network(network), kind)
    for network, kind in [
        ("169.254.169.254/32", METADATA),  # AWS, Azure, Google and most others
        ("169.254.170.2/32", METADATA),  # AWS ECS tasks
        ("169.254.170.23/32", METADATA),  # AWS EKS pod identity
        ("169.254.0.23/32", METADATA),  # Tencent
        ("100.100.100.200/32", METADATA),  # Alibaba
        ("168.63.129.16/32", METADATA),  # Azure WireServer
        ("192.0.0.192/32", METADATA),  # Oracle
        ("fd00:ec2::254/128", METADATA),  # AWS
        ("fd00:ec2::23/128", METADATA),  # AWS EKS pod identity
        ("fd20:ce::254/128", METADATA),  # Google
        ("0.0.0.0/8", "unspecified"),  # RFC 1122
        ("10.0.0.0/8", "private"),  # RFC 1918
        ("100.64.0.0/10", "carrier-grade NAT"),  # RFC 6598
        ("127.0.0.0/8", "loopback"),  # RFC 1122
        ("169.254.0.0/16", "link-local"),  # RFC 3927
        ("172.16.0.0/12", "private"),  # RFC 1918
        ("192.0.0.0/24", "reserved"),  # RFC 6890
        ("192.0.2.0/24", "documentation"),  # RFC 5737
        ("192.88.99.0/24", "reserved"),  # RFC 7526
        ("192.168.0.0/16", "private"),  # RFC 1918
        ("198.18.0.0/15", FAKE_IP),  # RFC 2544; VPN clients answer every name from it
        ("198.51.100.0/24", "documentation"),  # RFC 5737
        ("203.0.113.0/24", "documentation"),  # RFC 5737
        ("224.0.0.0/4", "multicast"),  # RFC 5771
        ("240.0.0.0/4", "reserved"),  # RFC 1112
        ("::/128", "unspecified"),  # RFC 4291
        ("::1/128", "loopback"),  # RFC 4291
        ("2001::/23", "reserved"),  # RFC 2928, Teredo included
        ("2001:db8::/32", "documentation"),  # RFC 3849
        ("2002::/16", "reserved"),  # RFC 3056, 6to4
        ("3fff::/20", "documentation"),  # RFC 9637
        ("fc00::/7", "private"),  # RFC 4193
        ("fe80::/10", "link-local"),  # RFC 4291
        ("ff00::/8", "multicast"),  # RFC 4291
    ]
]
_GLOBAL_UNICAST = ip_network("2000::/3")  # RFC 4291
_WRAPPING_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))  # RFC 4291, RFC 6052


def unwrap(address: Address) -> Address:
    """The address that packets end up at: the IPv4 one inside a mapped or NAT64 address."""
    if any(address in network for network in _WRAPPING_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address


@lru_cache(1024)
def classify(address: Address) -> str | None:
    """The reason why an address is not public, or None if it is."""
    address = unwrap(address)
    for network, kind in _RANGES:
        if address in network:
            return kind
    return "reserved" if address.version == 6 and address not in _GLOBAL_UNICAST else None


@lru_cache(1024)
def as_address(host: str) -> Address | None:
    """The address that a canonical host spells, or None for a name."""
    try:
        return ip_address(host.strip("[]"))
    except ValueError:
        return None
