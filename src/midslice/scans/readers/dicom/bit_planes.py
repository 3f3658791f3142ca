"""Leaves out the lowest bit planes of a JPEG 2000 image, which then decodes much faster.

They hold mostly noise, and take most of a decoder's time. Decoders can stop early only between
quality layers, and a scan is often stored as one layer. So its packet headers are rewritten to list
fewer coding passes, which gives another valid stream. The sections cited are of ITU-T T.800.
"""

import math
import struct
from collections.abc import Iterator
from itertools import product

# A bit plane takes about one bit per pixel. This is more than a JPEG of the review page gets.
KEPT_BITS_PER_PIXEL = 2.5

_PASSES_IN_A_PLANE = 3
_SIZE, _CODING, _QUANTISATION, _COMMENT, _TILE, _DATA = b"\x51\x52\x5c\x64\x90\x93"
_END = b"\xff\xd9"
# Table B.4: a field's width, and the count of passes at which it starts. All ones means "more".
_PASS_FIELDS = ((1, 1), (1, 2), (2, 3), (5, 6), (7, 37))
_LEAST_LENGTH_BITS = 3
_LONGEST_RUN = 64

Size = tuple[int, int]
"""Columns and rows."""


def without_noise(stream: bytes) -> bytes:
    """A one-component codestream. It is unchanged unless it is one tile in one plain layer."""
    try:
        return _shortened(stream)
    except (LookupError, struct.error):  # the decoder judges a damaged stream
        return stream


def _shortened(stream: bytes) -> bytes:
    at, starts = 2, {}
    while (marker := stream[at + 1]) in (_SIZE, _CODING, _QUANTISATION, _COMMENT, _TILE):
        starts[marker] = at + 4
        at += 2 + int.from_bytes(stream[at + 2 : at + 4])
    if marker != _DATA:
        return stream
    width, height, left, top, *tile = struct.unpack_from(">2x6L", stream, starts[_SIZE])
    packet_style, layers, levels, *block, block_style = struct.unpack_from(
        ">BxHx4B", stream, starts[_CODING]
    )
    one_tile = not (left or top) and tile[0] >= width and tile[1] >= height
    planes = 8 * len(stream) / (width * height) - KEPT_BITS_PER_PIXEL
    fewer = round(_PASSES_IN_A_PLANE * planes)
    if fewer <= 0 or not one_tile or (packet_style, layers, block_style) != (0, 1, 0):
        return stream

    at += 2
    short = bytearray(stream[:at])
    # The tile's length is left open, so it runs to the end of the stream.
    struct.pack_into(">L", short, starts[_TILE] + 2, 0)
    for level, bands in _resolutions((width, height), levels):
        grids = [(math.ceil(w / (4 << block[0])), math.ceil(h / (4 << block[1]))) for w, h in bands]
        header = _PacketHeader(stream, at)
        # An error in a coarser level spreads further, so each keeps one more plane.
        length = header.shorten(grids, max(fewer - _PASSES_IN_A_PLANE * level, 0))
        at = header.end + length
        short += header.rewritten() + stream[header.end : at]
    return bytes(short + _END) if stream.startswith(_END, at) else stream


def _resolutions(size: Size, levels: int, level: int = 0) -> Iterator[tuple[int, list[Size]]]:
    """Each packet's sub-bands, coarsest first. The finest level is 0."""
    if level == levels:
        yield level, [size]
        return
    (low_x, high_x), (low_y, high_y) = (((side + 1) // 2, side // 2) for side in size)
    yield from _resolutions((low_x, low_y), levels, level + 1)
    yield level, [(high_x, low_y), (low_x, high_y), (high_x, high_y)]


class _PacketHeader:
    """B.10. What is read is copied, except for each code-block's passes and length."""

    def __init__(self, stream: bytes, at: int) -> None:
        self._stream, self._at = stream, at
        self._unread = ""
        self._copy: list[str] = []

    @property
    def end(self) -> int:
        return self._at + (self._stream[self._at - 1] == 0xFF)

    def shorten(self, grids: list[Size], fewer: int) -> int:
        """Returns the length of the packet's body, which stays whole."""
        if not self._read(1):
            return 0
        return sum(self._shorten_block(fewer) for grid in grids for _ in self._blocks(*grid))

    def rewritten(self) -> bytes:
        bits, at, packed = "".join(self._copy), 0, bytearray()
        while (width := _bits_after(packed[-1:])) < 8 or at < len(bits):
            packed.append(int(bits[at : at + width].ljust(width, "0"), 2))
            at += width
        return bytes(packed)

    def _blocks(self, columns: int, rows: int) -> Iterator[None]:
        """Reads two tag trees, of inclusion and of empty planes, up to each included block."""
        included: dict[tuple[int, int, int], int] = {}
        counted: set[tuple[int, int, int]] = set()
        depths = range((max(columns, rows) - 1).bit_length(), -1, -1)
        for row, column in product(range(rows), range(columns)):
            nodes = [(depth, row >> depth, column >> depth) for depth in depths]
            for node in nodes:
                if node not in included:
                    included[node] = self._read(1)
                if not included[node]:
                    break
            else:
                for _ in set(nodes) - counted:
                    self._count_until(1)
                counted.update(nodes)
                yield

    def _shorten_block(self, fewer: int) -> int:
        start = len(self._copy)
        for width, first in _PASS_FIELDS:
            passes = first + (more := self._read(width))
            if more < 2**width - 1:
                break
        length = self._read(_length_bits(passes) + self._count_until(0))
        del self._copy[start:]

        passes = max(passes - fewer, 1)
        for width, first in _PASS_FIELDS:
            if passes >= first:
                self._copy.append(f"{min(passes - first, 2**width - 1):0{width}b}")
        digits = f"{length:0{_length_bits(passes)}b}"
        self._copy.append("1" * (len(digits) - _length_bits(passes)) + "0" + digits)
        return length

    def _count_until(self, bit: int) -> int:
        for count in range(_LONGEST_RUN):
            if self._read(1) == bit:
                return count
        raise IndexError

    def _read(self, count: int) -> int:
        while len(self._unread) < count:
            # The byte before a header is never 0xFF.
            width = _bits_after(self._stream[self._at - 1 : self._at])
            self._unread += f"{self._stream[self._at]:0{width}b}"
            self._at += 1
        bits, self._unread = self._unread[:count], self._unread[count:]
        self._copy.append(bits)
        return int(bits, 2)


def _bits_after(byte: bytes | bytearray) -> int:
    """A zero bit is stuffed in after 0xFF, so that no header looks like a marker."""
    return 7 if byte == b"\xff" else 8


def _length_bits(passes: int) -> int:
    return _LEAST_LENGTH_BITS + passes.bit_length() - 1
