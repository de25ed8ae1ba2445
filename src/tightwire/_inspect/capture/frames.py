"""The UDP datagrams and TCP segments inside frames, under any tags and tunnels."""

import math
from collections.abc import Callable, Container, Iterator
from struct import calcsize, unpack_from
from typing import Any, Literal, NamedTuple

from dpkt import ethernet, ip, ip6, tcp, udp

from tightwire._inspect.capture.files import Frame
from tightwire._inspect.capture.fragments import Fragments, Packet, Place

Endpoint = tuple[bytes, int]
COPIES = "copies from another interface"

# Layers go by their EtherType. IPv4's also stands for IPv6, since their headers say which they are.
_IP, _ETHERNET = ethernet.ETH_TYPE_IP, ethernet.ETH_TYPE_TEB
_VLAN_TAGS, _MPLS = (0x8100, 0x88A8, 0x9100, 0x9200), (0x8847, 0x8848)
_MACSEC, _PPP_IP = 0x88E5, (0x21, 0x57)
_COOKED, _COOKED_2, _LOOPBACK_DEVICE = 113, 276, 772
# What comes before the IP header. Raw IP has several numbers; 0 and 108 are BSD's loopback.
_BYTES_BEFORE_IP = {0: 4, 108: 4, 12: 0, 14: 0, 101: 0, 228: 0, 229: 0}
_VXLAN_PORTS, _GENEVE_PORT = (4789, 8472), 6081
_ETHER_TYPES = {0x0806: "ARP", 0x8863: "PPPoE discovery", 0x88CC: "LLDP"}
_IP_PROTOCOLS = {1: "ICMP", 2: "IGMP", 58: "ICMP", 132: "SCTP"}


class Segment(NamedTuple):
    """A datagram or a segment. Its `payload` may fall short of the `size` that was sent."""

    packet: Packet
    transport: Literal["udp", "tcp"]
    source: Endpoint
    destination: Endpoint
    payload: bytes
    size: int
    # TCP's: the number of the payload's first byte, and the SYN, FIN and PSH flags.
    sequence: int = 0
    opens: bool = False
    closes: bool = False
    pushed: bool = False


class Unreadable(NamedTuple):
    """There is no telling whose the frame is."""

    frame: int
    size: int
    why: str


# A string names what a frame holds, when that cannot be a game's data.
Found = Segment | Unreadable | str


class _OpaqueError(Exception):
    pass


# With no table of protocols, dpkt parses one layer and leaves the rest as bytes.
_IPv4, _IPv6 = (type(each.__name__, (each,), {"_protosw": {}}) for each in (ip.IP, ip6.IP6))


class Unwrapper:
    def __init__(self, game_ports: Container[int | None]) -> None:
        self._game_ports = game_ports
        self._fragments = Fragments()

    def take(self, frame: Frame, number: int) -> Iterator[Found]:
        yield from self.give_up(frame.time or 0)
        if found := _guarded(number, len(frame.data), self._in_frame, frame, number):
            yield found

    def give_up(self, now: float = math.inf) -> Iterator[Found]:
        """Yields the packets whose missing fragments are not going to come."""
        for packet in self._fragments.give_up(now):
            if not packet.data:
                yield Unreadable(packet.place.frame, packet.size, "its first fragment is missing")
            elif found := _guarded(packet.place.frame, packet.size, self._in_packet, packet):
                yield found

    def _in_frame(self, frame: Frame, number: int) -> Found | None:
        data, place = frame.data, Place(number, frame.time, (frame.interface,), False)
        if frame.link_type == 1:
            return self._in_layer(_ETHERNET, data, place)
        if frame.link_type in _BYTES_BEFORE_IP:
            return self._in_layer(_IP, data[_BYTES_BEFORE_IP[frame.link_type] :], place)
        if frame.link_type == _COOKED:  # It has the direction and the kind of device, but no index.
            direction, device, kind = unpack_from(">HH10xH", data)
            interface = frame.interface, direction, device
            place = Place(number, frame.time, interface, device != _LOOPBACK_DEVICE)
            return self._in_layer(kind, data[16:], place)
        if frame.link_type == _COOKED_2:
            kind, index, direction = unpack_from(">H2xI2xB9x", data)
            return self._in_layer(kind, data[20:], _within(place, (index, direction)))
        raise _OpaqueError(f"link type {frame.link_type} is not supported")

    def _in_layer(self, kind: int, data: bytes, place: Place) -> Found | None:
        if kind in (_IP, ethernet.ETH_TYPE_IP6):
            packet = _packet(data, place)
            if not (packet.offset or packet.more):
                return self._in_packet(packet)
            if self._fragments.is_copy(packet):
                return COPIES
            whole = self._fragments.add(packet)
            return self._in_packet(whole) if whole else None
        if kind == _ETHERNET:
            return self._in_layer(unpack_from(">12xH", data)[0], data[14:], place)
        if kind in _VLAN_TAGS:
            tag, kind = unpack_from(">HH", data)
            return self._in_layer(kind, data[4:], _within(place, tag & 0xFFF))
        if kind in _MPLS:
            return self._in_layer(_IP if data[2] & 1 else kind, data[4:], place)
        if kind == ethernet.ETH_TYPE_PPPoE:
            layout = ">6xB" if data[6] & 1 else ">6xH"  # PPP may leave out a leading zero.
            if (kind := unpack_from(layout, data)[0]) in _PPP_IP:
                return self._in_layer(_IP, data[calcsize(layout) :], _within(place, "PPPoE"))
            return f"PPP protocol {kind:#06x}"
        if kind == _MACSEC:
            raise _OpaqueError("MACsec hides its contents")
        return "LLC" if kind <= 1500 else _ETHER_TYPES.get(kind, f"EtherType {kind:#06x}")

    def _in_packet(self, packet: Packet) -> Found | None:
        data = packet.data
        match packet.protocol:
            case ip.IP_PROTO_TCP:
                return _in_tcp(packet)
            case ip.IP_PROTO_UDP:
                segment = _in_udp(packet)
                if not (tunnel := self._udp_tunnel(segment)):
                    return segment
                kind, data = tunnel
            case ip.IP_PROTO_IPIP | ip.IP_PROTO_IP6:
                kind = _IP
            case ip.IP_PROTO_GRE:
                # A checksum, a key and a sequence number each have a flag.
                flags, kind = unpack_from(">BxH", data)
                data = data[4 + 4 * (flags & 0xB0).bit_count() :]
                if kind not in (_IP, ethernet.ETH_TYPE_IP6, _ETHERNET, *_MPLS):
                    raise _OpaqueError(f"GRE with the protocol {kind:#06x} is not supported")
            case ip.IP_PROTO_AH:
                start = 4 * data[1] + 8
                inner = packet._replace(protocol=data[0], data=data[start:])
                return self._in_packet(inner._replace(size=packet.size - start))
            case ip.IP_PROTO_ESP:
                raise _OpaqueError("IPsec hides its contents")
            case other:
                return _IP_PROTOCOLS.get(other, f"IP protocol {other}")
        return self._in_layer(kind, data, _within(packet.place, "tunnel"))

    def _udp_tunnel(self, segment: Segment) -> tuple[int, bytes] | None:
        data, port = segment.payload, segment.destination[1]
        if port in self._game_ports or segment.source[1] in self._game_ports or len(data) < 8:
            return None
        if port in _VXLAN_PORTS and data[0] & 0x08:
            return _ETHERNET, data[8:]
        if port == _GENEVE_PORT and data[0] < 0x40:
            return int.from_bytes(data[2:4]), data[8 + 4 * data[0] :]
        return None


def _guarded(frame: int, size: int, read: Callable[..., Found | None], *of: Any) -> Found | None:
    try:
        return read(*of)
    except _OpaqueError as error:
        return Unreadable(frame, size, str(error))
    except Exception:  # On odd frames dpkt raises much besides its own errors.
        return Unreadable(frame, size, "its headers are cut short or malformed")


def _within(place: Place, layer: object) -> Place:
    return Place(place.frame, place.time, (*place.interface, layer), place.is_vague)


def _packet(data: bytes, place: Place) -> Packet:
    head = {4: _IPv4, 6: _IPv6}[data[0] >> 4](data)
    if isinstance(head, ip.IP):
        protocol, id, hops, size = head.p, head.id, head.ttl, head.len - 4 * head.hl
        offset, more = head.offset, head.mf
    else:
        protocol, hops = getattr(head, "p", ip.IP_PROTO_ESP), head.hlim
        size = head.plen - sum(each.length for each in head.all_extension_headers)
        part = head.extension_hdrs.get(ip.IP_PROTO_FRAGMENT)
        id, offset, more = (part.id, part.frag_off, part.m_flag) if part else (0, 0, 0)
    # A length of 0 was left for the network card to fill in.
    size = max(size, len(head.data))
    return Packet(place, head.src, head.dst, protocol, id, hops, head.data, size, 8 * offset, more)


def _in_udp(packet: Packet) -> Segment:
    head = udp.UDP(packet.data)
    if (size := head.ulen - 8) < 0:
        raise _OpaqueError(f"its UDP length is {head.ulen}")
    ends = (packet.source, head.sport), (packet.destination, head.dport)
    return Segment(packet, "udp", *ends, head.data[:size], size)


def _in_tcp(packet: Packet) -> Segment | str:
    head = tcp.TCP(packet.data)
    if head.flags & tcp.TH_RST:
        return "TCP resets"  # Any data is a note on the reason, and no part of the stream.
    opens, closes, pushed = (
        bool(head.flags & bit) for bit in (tcp.TH_SYN, tcp.TH_FIN, tcp.TH_PUSH)
    )
    ends = (packet.source, head.sport), (packet.destination, head.dport)
    size = packet.size - 4 * head.off
    return Segment(packet, "tcp", *ends, head.data, size, head.seq + opens, opens, closes, pushed)
