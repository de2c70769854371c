"""Kernels to capture. Runs the named scenes, and prints a hash of what each computed.

captured.py SCENE...
"""

import ctypes
import hashlib
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
flags = cl.mem_flags


def buffer(array: np.ndarray, more: int = 0) -> cl.Buffer:
    return cl.Buffer(context, flags.COPY_HOST_PTR | more, hostbuf=array)


def contents(memory: cl.Buffer) -> bytes:
    array = np.empty(memory.size, np.uint8)
    cl.enqueue_copy(queue, array, memory)
    return array.tobytes()


def arguments() -> bytes:
    """Every kind of argument, in a program that is compiled and linked apart."""
    source = """
        #include "twice.h"
        kernel void arguments(global int *whole, global int *part, global const int *alias,
                              global const int *hidden, global int *absent, local int *scratch,
                              read_only image2d_t from, write_only image2d_t to, sampler_t how,
                              global int *shared, int2 pair) {
          int i = get_global_id(0) - get_global_offset(0);
          scratch[get_local_id(0)] = twice(alias[i]) + hidden[i] + (absent ? 1 : pair.y) + SHIFT;
          barrier(CLK_LOCAL_MEM_FENCE);
          part[i] += scratch[7 - get_local_id(0)] + get_global_offset(0);
          shared[i] += whole[256 + i];
          write_imagef(to, (int2)(i, 0), read_imagef(from, how, (int2)(i + 3, 0)) + 1);
        }"""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "twice.h").write_text("#pragma once\nint twice(int x);\n")
        first = cl.Program(context, source).compile(["-DSHIFT=5", "-I", directory])
    second = cl.Program(context, "int twice(int x) { return 2 * x; }").compile()
    kernel = cl.link_program(context, [first, second]).arguments
    numbers = np.arange(512, dtype=np.int32)
    whole = buffer(numbers)
    part, hidden = whole[1024:1536], buffer(numbers, flags.HOST_NO_ACCESS)
    pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    floats = numbers.astype(np.float32)
    images = [cl.Image(context, flags.COPY_HOST_PTR, pixels, (64, 2), None, floats) for _ in "ab"]
    how = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    shared = cl.fsvm_empty(context, 128, np.int32)
    shared[:] = 1
    given = [whole, part, whole, hidden, None, cl.LocalMemory(32), *images, how]
    kernel.set_args(*given, cl.SVM(shared[64:]), np.array([1, 2], np.int32))
    for _ in range(3):
        cl.enqueue_nd_range_kernel(queue, kernel, (64,), (8,), (16,))
    return contents(whole) + shared.tobytes()


SOURCE = """
    /* Only a launch that finds its input fresh has work to do. */
    kernel void consume(global uint *turns, global uint *out) {
      uint x = 1;
      for (uint i = *turns; i > 0; i--) x = x * x + i;
      if (*turns) *out = x;
      *turns = 0;
    }
    /* In larger groups it writes only a part of its output, but that part rightly. */
    kernel void tiles(global uint *out) {
      if (get_local_id(0) < 8) out[get_group_id(0) * 8 + get_local_id(0)] = 7;
    }
    kernel void follow(global ulong *cell) { cell[1] = 1; }
"""


def consume() -> bytes:
    kernel = cl.Program(context, SOURCE).build().consume
    out = buffer(np.zeros(1, np.uint32))
    for _ in range(3):
        turns = buffer(np.array([3_000_000], np.uint32))
        kernel(queue, (1,), None, turns, out).wait()
    return contents(out)


def tiles() -> bytes:
    kernel = cl.Program(context, SOURCE).build().tiles
    out = buffer(np.zeros(32, np.uint32))
    for _ in range(3):
        kernel(queue, (32,), (8,), out)
    return contents(out)


def unequal() -> bytes:
    program = cl.Program(
        context, "kernel void weighted(uint weight) {} kernel void light() {}"
    ).build()
    program.weighted(queue, (1,), None, np.uint32(1_000_000))
    program.light(queue, (1,), None).wait()
    return b""


def pointers() -> bytes:
    cell = cl.fsvm_empty(context, 2, np.uint64)
    cell[:] = cell.ctypes.data
    cl.Program(context, SOURCE).build().follow(queue, (1,), None, cl.SVM(cell)).wait()
    return cell[1].tobytes()


def add_seven(program: cl.Program) -> bytes:
    kernel, out = program.build().add, buffer(np.ones(1, np.uint32))
    for _ in range(3):
        kernel(queue, (1,), None, out)
    return contents(out)


def binary() -> bytes:
    built = cl.Program(context, "kernel void add(global uint *out) { *out += 7; }").build()
    return add_seven(cl.Program(context, built.devices, built.binaries))


def spirv() -> bytes:
    """The same kernel, as instructions of an opcode and its operands."""
    void, uint, pointer, signature, seven, function, out, label, old, new = range(1, 11)
    instructions = [
        (17, 4),  # Capability Addresses
        (17, 6),  # Capability Kernel
        (14, 2, 2),  # MemoryModel Physical64 OpenCL
        (15, 6, function, int.from_bytes(b"add", "little")),  # EntryPoint Kernel
        (19, void),  # TypeVoid
        (21, uint, 32, 0),  # TypeInt
        (32, pointer, 5, uint),  # TypePointer CrossWorkgroup
        (33, signature, void, pointer),  # TypeFunction
        (43, uint, seven, 7),  # Constant
        (54, void, function, 0, signature),  # Function
        (55, pointer, out),  # FunctionParameter
        (248, label),  # Label
        (61, uint, old, out),  # Load
        (128, uint, new, old, seven),  # IAdd
        (62, out, new),  # Store
        (253,),  # Return
        (56,),  # FunctionEnd
    ]
    words = [0x07230203, 0x10000, 0, new + 1, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)


def il() -> bytes:
    return add_seven(cl.Program(context, spirv()))


def il_by_extension() -> bytes:
    """The program gets the address of one that had other code, if the driver reuses any."""
    pointer, code = ctypes.c_void_p, spirv()
    look_up = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
    look_up.restype = pointer
    address = look_up(pointer(queue.device.platform.int_ptr), b"clCreateProgramWithILKHR")
    create = ctypes.CFUNCTYPE(pointer, pointer, ctypes.c_char_p, ctypes.c_size_t, pointer)(address)
    others = [cl._cl._Program(context, "kernel void add(global uint *o) {}") for _ in range(300)]
    freed = {other.int_ptr for other in others}
    others.clear()
    made = [create(context.int_ptr, code, len(code), None) for _ in freed]
    return add_seven(cl.Program.from_int_ptr(max(made, key=freed.__contains__)))


def array_of_lines(pixels: cl.ImageFormat, width: int, count: int, data: np.ndarray) -> cl.Image:
    """PyOpenCL makes such an array with only one line."""
    pointer, create = ctypes.c_void_p, ctypes.CDLL("libOpenCL.so.1").clCreateImage
    create.restype, create.argtypes = pointer, [pointer, ctypes.c_uint64, *[pointer] * 4]
    form = struct.pack("2I", pixels.channel_order, pixels.channel_data_type)
    shape = struct.pack("I6N2IP", cl.mem_object_type.IMAGE1D_ARRAY, width, 0, 0, count, *[0] * 5)
    made = create(context.int_ptr, flags.COPY_HOST_PTR, form, shape, data.ctypes.data, None)
    return cl.Image.from_int_ptr(made)


def images() -> bytes:
    """Each type of image but 2D. The kernel changes two of them."""
    source = """
        kernel void images(read_only image1d_t line, read_only image1d_buffer_t over_buffer,
                           read_only image1d_array_t lines, read_only image2d_array_t planes,
                           read_only image3d_t cube, write_only image1d_t new_line,
                           write_only image3d_t new_cube, global uint4 *out) {
          int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
          uint4 sum = read_imageui(line, at.x) + read_imageui(over_buffer, at.x) +
                      read_imageui(lines, at.xy) + read_imageui(planes, at) +
                      read_imageui(cube, at);
          sum += out[at.x + 5 * (at.y + 3 * at.z)];
          out[at.x + 5 * (at.y + 3 * at.z)] = sum;
          write_imageui(new_cube, at, sum);
          if (at.y + at.z == 0) write_imageui(new_line, at.x, sum);
        }"""
    extension = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    kernel = cl.Program(context, extension + source).build().images
    pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
    numbers = np.arange(4 * 5 * 3 * 2, dtype=np.uint32)

    def image(*shape: int, is_array: bool = False) -> cl.Image:
        return cl.Image(context, flags.COPY_HOST_PTR, pixels, shape, None, numbers, is_array)

    beneath, out = buffer(numbers), buffer(numbers)
    over_buffer = cl.Image(context, flags.READ_ONLY, pixels, (5,), buffer=beneath)
    given = [image(5), over_buffer, array_of_lines(pixels, 5, 3, numbers)]
    given += [image(5, 3, 2, is_array=True), image(5, 3, 2), image(5), image(5, 3, 2), out]
    for _ in range(3):
        kernel(queue, (5, 3, 2), None, *given)
    return contents(out)


for scene in sys.argv[1:]:
    print(scene, hashlib.sha256(globals()[scene]()).hexdigest())
