"""Converts the values of the module `ipaddress` to the text that the core reads."""

from ipaddress import IPv4Address, IPv4Interface, IPv4Network, IPv6Address, IPv6Interface, IPv6Network
from typing import TypeAlias

Address: TypeAlias = str | IPv4Address | IPv6Address
"""An IP address. An interface stands for its address."""

AddressRange: TypeAlias = Address | IPv4Network | IPv6Network
"""A range of IP addresses. An address is a range of one, and an interface stands for its network."""

IP_TYPES = (IPv4Address, IPv6Address, IPv4Network, IPv6Network)
_INTERFACES = (IPv4Interface, IPv6Interface)


def to_address(_name: str, value: object) -> object:
    """Converts an address. A network becomes text too, which the core then refuses."""
    if isinstance(value, _INTERFACES):
        return str(value.ip)
    return str(value) if isinstance(value, IP_TYPES) else value


def to_range(_name: str, value: object) -> object:
    """Converts a range to CIDR notation."""
    if isinstance(value, _INTERFACES):
        return str(value.network)
    if isinstance(value, IPv4Address | IPv6Address):
        return f"{value}/{value.max_prefixlen}"
    return str(value) if isinstance(value, IP_TYPES) else value


def to_name_constraint(name: str, value: object) -> object:
    """Converts a range to an entry of `permit` or `exclude`."""
    return f"IP:{to_range(name, value)}" if isinstance(value, IP_TYPES) else value
