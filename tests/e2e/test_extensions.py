"""Entry points that the headers at hand lack: vendors' extensions, and OpenCL 3.1."""

import sys
import textwrap

from attaching import attached
from harness import BUILD, SYSTEM_LOADER, check, driver, record, run

PROLOGUE = """
from ctypes import *
cl = CDLL(%r)
def call(function, *arguments):
    if isinstance(function, str):
        function = cast(getattr(cl, function), c_void_p).value
    return CFUNCTYPE(c_void_p, *[c_void_p] * len(arguments))(function)(*arguments)
platform, device = c_void_p(), c_void_p()
call("clGetPlatformIDs", 1, byref(platform), None)
call("clGetDeviceIDs", platform, 0xFFFFFFFF, 1, byref(device), None)
context = call("clCreateContext", None, 1, byref(device), None, None, None)
def new_queue(properties):
    return call("clCreateCommandQueue", context, device, properties, None)
def extension(name):
    return call("clGetExtensionFunctionAddressForPlatform", platform, name)
"""


def python(code, library=SYSTEM_LOADER):
    return sys.executable, "-c", PROLOGUE % str(library) + textwrap.dedent(code)


def test_remapped_command_buffer_is_timed_on_its_new_queue(tmp_path):
    code = """
        first, second = c_void_p(new_queue(0)), c_void_p(new_queue(0))
        buffer = call(extension(b"clCreateCommandBufferKHR"), 1, byref(first), None, None)
        remap = extension(b"clRemapCommandBufferKHR")
        buffer = call(remap, buffer, 1, 1, byref(second), 0, None, None, None)
        call(extension(b"clEnqueueCommandBufferKHR"), 0, None, buffer, 0, None, None)
        call("clFinish", second)
    """
    record(tmp_path / "out", *python(code), env=driver("sim", tmp_path))
    commands = check(tmp_path / "out")["commands"]
    assert commands["timed"] == commands["enqueued"] == 1


def test_what_goes_into_an_adreno_recording_is_no_command(tmp_path):
    code = """
        for queue in (new_queue(1 << 30), new_queue(0)):
            call("clEnqueueMarkerWithWaitList", queue, 0, None, None)
            call("clFinish", queue)
    """
    record(tmp_path / "out", *python(code), env=driver("sim", tmp_path))
    commands = check(tmp_path / "out")["commands"]
    assert commands["timed"] == commands["enqueued"] == 1


SUGGEST = """
size = c_size_t()
call(%s, new_queue(0), None, 1, None, None, byref(size))
print(size.value)
"""


def test_shim_fills_the_newest_slot_of_a_driver_that_leaves_it_to_the_loader(tmp_path):
    slot = "cast(platform, POINTER(POINTER(c_void_p)))[0][149]"
    env = attached("shim", driver("sim", tmp_path, "icd2 version=3.1"), tmp_path)
    assert run(*python(SUGGEST % slot), env=env).stdout == "64\n"


def test_replacement_passes_on_the_newest_function(tmp_path):
    (tmp_path / "newer.c").write_text(
        "int clGetKernelSuggestedLocalWorkSize(void* queue, void* kernel, int dimensions,"
        " void* offset, void* global, long* local) { *local = 32; return 0; }"
    )
    real = tmp_path / "libnewer.so"
    run("cc", "-shared", tmp_path / "newer.c", "-Wl,--no-as-needed", SYSTEM_LOADER, "-o", real)
    env = driver("sim", tmp_path) | {"CLWITNESS_REAL_LIBRARY": real, "CLWITNESS_OUTPUT": tmp_path}
    code = SUGGEST % '"clGetKernelSuggestedLocalWorkSize"'
    assert run(*python(code, BUILD / "lib/replacement/libOpenCL.so"), env=env).stdout == "32\n"
