"""Calls every enqueue function through the layer, with no loader and a driver that notes arguments.

Takes the paths of the layer and of the no-work driver. Fails unless each argument arrives
unchanged, and prints as JSON what the trace should say about each call.
"""

import ctypes
import json
import re
import sys
from ctypes import CFUNCTYPE, addressof, byref, c_char_p, c_int32, c_uint32, c_uint64
from pathlib import Path

# The arguments between the queue and the wait list, as the specification gives them.
# "w" is a 32-bit word and "x" any other argument, of no interest to the trace.
OBJECTS = "count mems"
SIGNATURES = {
    "NDRangeKernel": "kernel dimensions x global local",
    "Task": "kernel",
    "NativeKernel": "x x x count mems x",
    "ReadBuffer WriteBuffer": "buffer blocking x bytes x",
    "CopyBuffer CopyBufferP2PAMD": "buffer buffer x x bytes",
    "FillBuffer": "buffer x x x bytes",
    "ReadBufferRect WriteBufferRect": "buffer blocking x x region x x x x x",
    "CopyBufferRect": "buffer buffer x x region x x x x",
    "ReadImage WriteImage": "image blocking x region x x x",
    "CopyImage": "image image x x region",
    "FillImage": "image x x region",
    "CopyImageToBuffer": "image buffer x region x",
    "CopyBufferToImage": "buffer image x x region",
    "MapBuffer": "buffer blocking flags x bytes",
    "MapImage": "image blocking flags x region x x",
    "UnmapMemObject": "buffer x",
    "MigrateMemObjects MigrateMemObjectEXT": "count mems flags",
    "MarkerWithWaitList BarrierWithWaitList": "",
    "SVMFree SVMFreeARM": "w x x x",
    "SVMMemcpy SVMMemcpyARM MemcpyINTEL": "blocking x x bytes",
    "SVMMemFill SVMMemFillARM MemFillINTEL": "x x x bytes",
    "SVMMap SVMMapARM": "blocking flags x bytes",
    "SVMUnmap SVMUnmapARM": "x",
    "SVMMigrateMem": "w x x flags",
    "MemsetINTEL": "x w bytes",
    "MigrateMemINTEL": "x bytes flags",
    "MemAdviseINTEL": "x x w",
    "WaitSemaphoresKHR SignalSemaphoresKHR": "w x x",
    "ReadHostPipeINTEL WriteHostPipeINTEL": "x x blocking x bytes",
    "NDCountKernelINTEL": "kernel w x x x",
    "GenerateMipmapIMG": "image image w x x",
    "WaitSignalAMD": "buffer w",
    "WriteSignalAMD": "buffer w x",
    "MakeBuffersResidentAMD": "count mems blocking x",
    "RecordingQCOM": "x x x x x x x x x",
    "RecordingSVMQCOM": "x x x x x x x x x x x x x",
    "SVMMemcpyRectPOCL": "blocking x x x x region x x x x",
    "SVMMemFillRectPOCL": "x x region x x x x x",
} | {
    f"Acquire{what} Release{what}": OBJECTS
    for what in [
        "GLObjects",
        "EGLObjectsKHR",
        "D3D10ObjectsKHR",
        "D3D11ObjectsKHR",
        "DX9MediaSurfacesKHR",
        "DX9ObjectsINTEL",
        "ExternalMemObjectsKHR",
        "VA_APIMediaSurfacesINTEL",
        "GrallocObjectsIMG",
    ]
}
IRREGULAR = {
    "Marker": "queue program_event",
    "Barrier": "queue",
    "WaitForEvents": "queue wait_count waits",
    "CommandBufferKHR": "count queues x wait_count waits event",
}
WORDS = {"w", "count", "blocking", "dimensions", "wait_count"}
BUFFER, IMAGE, PIXEL_BYTES = 0x1000, 0x2000, 16
IMAGE_FACTS = {0x1100: 0x10F1, 0x1111: PIXEL_BYTES, 0x1114: 64, 0x1115: 32, 0x1116: 0}

header = Path("/usr/include/CL/cl_icd.h").read_text().partition("struct _cl_icd_dispatch")[2]
SLOTS = list(dict.fromkeys(re.findall(r"[\s*](cl[A-Z]\w+);", header)))[:149]
keep_alive = []


def array(*values):
    keep_alive.append((c_uint64 * len(values))(*values))
    return addressof(keep_alive[-1])


def prototype(roles, result=c_int32):
    return CFUNCTYPE(result, *(c_uint32 if role in WORDS else c_uint64 for role in roles))


def callback(kind, function):
    keep_alive.append(kind(function))
    return ctypes.cast(keep_alive[-1], ctypes.c_void_p).value


def call(table, name, *arguments):
    return prototype("x" * len(arguments), c_uint64)(table[SLOTS.index(name)])(*arguments)


def all_roles():
    roles = {name: text.split() for name, text in IRREGULAR.items()}
    for names, between in SIGNATURES.items():
        for name in names.split():
            tail = ["error"] if name.startswith("Map") else []
            roles[name] = ["queue", *between.split(), "wait_count", "waits", "event", *tail]
    return {f"clEnqueue{name}": value for name, value in roles.items()}


def memory_info(memory, name, room, out, _):
    facts = {0x1100: 0x10F0, 0x1101: 1, 0x1102: memory} | (IMAGE_FACTS if memory == IMAGE else {})
    ctypes.memmove(out, byref(c_uint64(facts[name])), room)
    return 0


def open_layer(layer_path, driver_path, received):
    """The layer's table over the no-work driver's, to which every enqueue function is added."""
    lookup = ctypes.CDLL(driver_path).clGetExtensionFunctionAddress
    lookup.restype = prototype("xxx")
    platform = array(0)
    lookup(b"clIcdGetPlatformIDsKHR")(1, platform, 0)
    real = (c_uint64 * 149).from_address(read(read(platform)))
    table = (c_uint64 * 149)(*real)

    def noting(roles):
        def enqueue(*arguments):
            received[:] = arguments
            named = dict(zip(roles, arguments, strict=True))
            event = named.get("event") or named.get("program_event", 0)
            call(real, "clEnqueueNDRangeKernel", 0, 0, 0, 0, 0, 0, 0, 0, event)
            return 0

        return callback(prototype(roles), enqueue)

    functions = {name: noting(roles) for name, roles in all_roles().items()}
    assert {name for name in SLOTS if name.startswith("clEnqueue")} <= set(functions)
    functions["clGetMemObjectInfo"] = functions["clGetImageInfo"] = callback(
        prototype("xwxxx"), memory_info
    )
    functions["clGetExtensionFunctionAddress"] = callback(
        CFUNCTYPE(c_uint64, c_char_p), lambda name: functions[name.decode()]
    )
    for name in set(functions) & set(SLOTS):
        table[SLOTS.index(name)] = functions[name]

    hooks = c_uint64()
    assert ctypes.CDLL(layer_path).clInitLayer(149, table, byref(c_uint32()), byref(hooks)) == 0
    hooked = (c_uint64 * 149).from_address(hooks.value)
    return [hook or plain for hook, plain in zip(hooked, table, strict=True)]


def read(address):
    return c_uint64.from_address(address).value


def expectation(name, roles):
    region = [2, 3, 5] if "region" in roles else []
    unit = PIXEL_BYTES if "image" in roles else 1
    memory = {"buffer": [BUFFER], "image": [IMAGE], "mems": [BUFFER, IMAGE]}
    return {
        "function": name,
        "blocking": "blocking" in roles,
        "bytes": 30 * unit if region else 777 * ("bytes" in roles),
        "flags": 2 * ("flags" in roles),
        "region": region,
        "global_size": [640, 480] if "global" in roles else [],
        "local_size": [16, 8] if "local" in roles else [],
        "kernel": "nothing" if "kernel" in roles else "",
        "memory": [size for role in roles for size in memory.get(role, [])],
        "waits": int("waits" in roles),
        "timed": "event" in roles or "program_event" in roles,
        "host_clock_counters": "queues" in roles,
    }


def main():
    received = []
    table = open_layer(*sys.argv[1:], received)
    device = array(0)
    call(table, "clGetDeviceIDs", 0, 0xFFFFFFFF, 1, device, 0)
    queue = call(table, "clCreateCommandQueue", 0, read(device), 0, 0)
    first = array(0)
    call(table, "clEnqueueMarker", queue, first)
    values = {
        "queue": queue,
        "queues": array(queue, queue),
        "kernel": call(table, "clCreateKernel", 0, 0, 0),
        "buffer": BUFFER,
        "image": IMAGE,
        "mems": array(BUFFER, IMAGE),
        "global": array(640, 480),
        "local": array(16, 8),
        "region": array(2, 3, 5),
        "waits": first,
        "program_event": array(0),
        "error": array(0),
    } | dict(count=2, dimensions=2, blocking=1, bytes=777, flags=2, wait_count=1, event=0)

    for name, roles in all_roles().items():
        if name in SLOTS:
            address = table[SLOTS.index(name)]
        else:
            text = ctypes.create_string_buffer(name.encode())
            address = call(table, "clGetExtensionFunctionAddress", addressof(text))
        sent = [values.get(role, 100 + index) for index, role in enumerate(roles)]
        assert prototype(roles)(address)(*sent) == 0
        for role, before, after in zip(roles, sent, received, strict=True):
            assert after != 0 if role == "event" else after == before, (name, role)
    call(table, "clFinish", queue)
    json.dump([expectation(name, roles) for name, roles in all_roles().items()], sys.stdout)


main()
