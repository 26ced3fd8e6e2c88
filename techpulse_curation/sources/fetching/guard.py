"""Keeps a crawled address from leading into the network that the fetcher itself is in. Nothing here opens a socket."""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self

from techpulse_curation.sources.fetching.failures import PRIVATE_ADDRESS, FetchFailure

IPAddress = IPv4Address | IPv6Address

_GLOBAL_UNICAST, _NAT64 = IPv6Network("2000::/3"), IPv6Network("64:ff9b::/96")
# Some or all releases of Python call these global. The last is where Azure's machines find their host's services.
_RESERVED = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20", "168.63.129.16/32")))
_NUMBERS = re.compile(r"(?:(?:0x[0-9a-f]+|[0-9]+)(?:\.|\Z)){1,4}", re.IGNORECASE)
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]+\.)*[a-z][a-z0-9_-]*")


@dataclass(frozen=True)
class AddressGuard:
    """Lets through every public address, and of the others those that the user has allowed."""

    allows_all: bool = False
    networks: tuple[IPv4Network | IPv6Network, ...] = ()
    hosts: frozenset[str] = frozenset()

    @classmethod
    def allowing(cls, allowed: bool | Sequence[str]) -> Self:
        if isinstance(allowed, bool):
            return cls(allowed)
        entries = list(map(network_or_host, allowed))
        hosts = frozenset(filter(_HOST_NAME.fullmatch, entries))
        return cls(False, tuple(ip_network(each) for each in entries if each not in hosts), hosts)

    def admitted(self, host: str, addresses: Sequence[IPAddress]) -> list[IPAddress]:
        """Those of a host's addresses that may be connected to. Raises if there is none."""
        if self.allows_all or host.rstrip(".") in self.hosts:
            return list(addresses)
        if admitted := [each for each in addresses if is_public(each) or self._allows(each)]:
            return admitted
        # What a name resolves to stays out of the ledger, which would otherwise map the user's network.
        raise FetchFailure(PRIVATE_ADDRESS, f"{host} is not on the public internet")

    def _allows(self, address: IPAddress) -> bool:
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in self.networks)


def is_public(address: IPAddress) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _RESERVED)


def literal_address(host: str) -> IPAddress | None:
    """The address that a host spells out, if it does. `2130706433`, `0x7f.1` and `0177.0.0.1` all spell 127.0.0.1."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError):
        return IPv4Address(socket.inet_aton(host.removesuffix("."))) if _NUMBERS.fullmatch(host) else None
    return None


def network_or_host(typed: str) -> str:
    """One spelling for an entry of the user's list."""
    entry = typed.strip().lower().removesuffix(".")
    with suppress(ValueError):
        return str(ip_network(entry.strip("[]"), strict=False))
    if not _HOST_NAME.fullmatch(entry):
        raise ValueError(f"{typed!r} is no address, network or host, such as 10.0.0.0/8 or pictures.internal")
    return entry
