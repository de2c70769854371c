"""Takes traces apart and builds them from the schema alone, sharing no code with the reader."""

import functools
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

import xxhash
from google.protobuf import descriptor_pb2, message_factory
from harness import ROOT, run

# Field numbers.
HEADER, CHUNK, RECORD = 1, 2, 8
# A chunk's seal and open call take this many bytes; the seal covers what follows.
SEALED_FROM = 18


@functools.cache
def message_classes():
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "schema"
        run("protoc", "-I", ROOT / "proto", "-o", output, "clwitness/v1/trace.proto")
        files = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes())
    return message_factory.GetMessages(files.file)


def message(name, /, **fields):
    return message_classes()[f"clwitness.v1.{name}"](**fields)


def parse(data):
    trace = message("Trace")
    trace.ParseFromString(data)
    return trace


def varint(value):
    encoded = b""
    while value >= 128:
        encoded += bytes([value & 127 | 128])
        value >>= 7
    return encoded + bytes([value])


def field(number, body):
    """A length-delimited field."""
    return varint(number << 3 | 2) + varint(len(body)) + body


def header(**fields):
    defaults = {"magic": "clwitness trace", "major_version": 1, "ending": 1}
    return field(HEADER, message("Header", **defaults | fields).SerializeToString())


def sealed(chunk, more=b""):
    """A Chunk message, followed by the encoded fields in `more`, as a field of a Trace."""
    chunk.seal = chunk.open_call = 0
    covered = chunk.SerializeToString() + more
    seal = len(covered) << 32 | xxhash.xxh3_64_intdigest(covered) & 0xFFFFFFFF
    return field(CHUNK, struct.pack("<BQBQ", 0x09, seal, 0x11, 0) + covered)


@dataclass
class ChunkPlace:
    """Byte offsets in the file."""

    begin: int
    body: int
    sealed_end: int
    end: int


def chunk_places(data):
    def read_varint(offset):
        value = shift = 0
        while True:
            value |= (data[offset] & 127) << shift
            offset, shift = offset + 1, shift + 7
            if data[offset - 1] < 128:
                return value, offset

    places, begin = [], 0
    while begin < len(data):
        tag, offset = read_varint(begin)
        length, body = read_varint(offset)
        if tag >> 3 == CHUNK:
            (seal,) = struct.unpack_from("<Q", data, body + 1)
            places.append(ChunkPlace(begin, body, body + SEALED_FROM + (seal >> 32), body + length))
        begin = body + length
    return places
