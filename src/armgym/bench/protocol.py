"""A motor's side of DYNAMIXEL Protocol 2.0: instruction packets in, status packets out."""

from collections.abc import Iterator
from typing import NamedTuple

from dynamixel_sdk import Protocol2PacketHandler

PING, READ, WRITE, REBOOT, STATUS, SYNC_READ, SYNC_WRITE = 0x01, 0x02, 0x03, 0x08, 0x55, 0x82, 0x83
BROADCAST = 0xFE
INSTRUCTION_ERROR, RANGE_ERROR, LIMIT_ERROR, ACCESS_ERROR, ALERT = 0x02, 0x04, 0x06, 0x07, 0x80

_MARK = b"\xff\xff\xfd"
_HEADER, _STUFFED = _MARK + b"\x00", _MARK + b"\xfd"
_LONGEST = 1024


class Instruction(NamedTuple):
    """One packet from the PC."""

    id: int
    code: int
    parameters: bytes


class Receiver:
    """Finds packets in a stream of bytes. It skips noise, Protocol 1.0 and bad checksums."""

    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> Iterator[Instruction]:
        """The packets that `data` completes."""
        self._buffer += data
        while (start := self._buffer.find(_HEADER)) >= 0:
            packet = self._buffer = self._buffer[start:]
            end = 7 + int.from_bytes(packet[5:7], "little")
            if len(packet) < 7 or len(packet) < end <= _LONGEST:
                return
            sound = 10 <= end <= _LONGEST and _checksum(packet[: end - 2]) == packet[end - 2 : end]
            self._buffer = packet[end if sound else 1 :]
            if sound:
                yield Instruction(
                    packet[4], packet[7], packet[8 : end - 2].replace(_STUFFED, _MARK)
                )
        self._buffer = self._buffer[-len(_MARK) :]


def status(id: int, error: int, parameters: bytes = b"") -> bytes:
    """A motor's reply."""
    body = (bytes([STATUS, error]) + parameters).replace(_MARK, _STUFFED)
    packet = _HEADER + bytes([id]) + (len(body) + 2).to_bytes(2, "little") + body
    return packet + _checksum(packet)


def _checksum(data: bytes) -> bytes:
    crc: int = Protocol2PacketHandler().updateCRC(0, data, len(data))
    return crc.to_bytes(2, "little")
