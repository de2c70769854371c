"""Reads a Perfetto trace by its published field numbers, and asserts that it is well formed.

It does not use the project's own subset schema, which could not reveal a wrong number in itself.
"""

from collections import defaultdict
from dataclasses import dataclass, field

BEGIN, END, INSTANT = 1, 2, 3
STATE_CLEARED, NEEDS_STATE = 1, 2
CATEGORIES, EVENT_NAMES, ANNOTATION_NAMES = 1, 2, 3


def _varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def _fields(data):
    """A message's values by field number: varints as int, all others as bytes."""
    values, at = defaultdict(list), 0
    while at < len(data):
        key, at = _varint(data, at)
        if key & 7 == 0:
            value, at = _varint(data, at)
        else:
            size, at = _varint(data, at) if key & 7 == 2 else ({1: 8}[key & 7], at)
            value, at = data[at : at + size], at + size
        values[key >> 3].append(value)
    return values


@dataclass
class Slice:
    name: str
    category: str
    track: str
    begin: int
    end: int
    args: dict
    flows_to: list = field(default_factory=list)


class Timeline:
    def __init__(self, data):
        self.slices = []
        self.processes = {}  # names by pid
        self.tids = []
        self._tracks = {}
        self._interned = {}
        events = []
        for index, packet in enumerate(map(_fields, _fields(data)[1])):
            flags = sum(packet[13])
            assert packet[10][0] != 0
            assert index > 0 or flags & STATE_CLEARED
            if flags & STATE_CLEARED:
                self._interned.clear()
            for body in packet[12]:
                self._intern(_fields(body))
            for body in packet[60]:
                self._declare(_fields(body))
            for event in map(_fields, packet[11]):
                assert event[9] == [END] or flags & NEEDS_STATE
                events.append((packet[8][0], event, self._slice(packet[8][0], event)))
        self._play(sorted(events, key=lambda entry: entry[0]))

    def of(self, category):
        return [item for item in self.slices if item.category == category]

    def _intern(self, data):
        for kind, entries in data.items():
            for entry in map(_fields, entries):
                self._interned[kind, entry[1][0]] = entry[2][0].decode()

    def _declare(self, track):
        assert track[1][0] not in self._tracks
        assert all(parent in self._tracks for parent in track[5])
        self._tracks[track[1][0]] = b"".join(track[2]).decode()
        for process in map(_fields, track[3]):
            assert process[1][0] not in self.processes
            self.processes[process[1][0]] = process[6][0].decode()
        for thread in map(_fields, track[4]):
            assert thread[1][0] in self.processes
            assert thread[2][0] not in self.tids
            self.tids.append(thread[2][0])

    def _slice(self, time, event):
        if event[9] == [END]:
            return None
        args = {}
        for note in map(_fields, event[4]):
            signed = [value - (value >> 63 << 64) for value in note[4]]
            (value,) = note[3] + signed + [text.decode() for text in note[6]]
            args[self._interned[ANNOTATION_NAMES, note[1][0]]] = value
        name = self._interned[EVENT_NAMES, event[10][0]]
        category = self._interned[CATEGORIES, event[3][0]]
        return Slice(name, category, self._tracks[event[11][0]], time, time, args)

    def _play(self, events):
        stacks, flows = defaultdict(list), {}
        for time, event, item in events:
            track = event[11][0]
            if item is None:
                stacks[track].pop().end = time
                continue
            self.slices.append(item)
            if event[9] == [BEGIN]:
                assert not (self._tracks[track] and stacks[track]), "commands share a lane"
                stacks[track].append(item)
            assert all(len(flow) == 8 for flow in event[47] + event[48])
            for flow in event[48]:
                flows.pop(flow).flows_to.append(item)
            flows.update(dict.fromkeys(event[47], item))
        assert not any(stacks.values())
        assert not flows
