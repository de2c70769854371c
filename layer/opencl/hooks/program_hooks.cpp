#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>
#include <cstring>
#include <span>

#include "layer/opencl/hooks/bodies.h"
#include "layer/opencl/state/programs.h"

namespace clwitness::layer {
namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

constexpr CallRecord kSetupCall{.kind = CallKind::kSetup};

std::atomic<std::uint64_t> build_count{0};

std::uint64_t hash_on(std::uint64_t hash, const void* bytes, std::size_t size) {
  return XXH3_64bits_withSeed(bytes, size, hash);
}

std::uint64_t hash_on(std::uint64_t hash, const char* text) {
  return hash_on(hash, text, text != nullptr ? std::strlen(text) : 0);
}

std::uint64_t hash_on(std::uint64_t hash, std::span<const cl_program> programs,
                      std::uint64_t ProgramEntry::*part) {
  for (cl_program program : programs) {
    const std::uint64_t other = program_table.get(program).*part;
    hash = hash_on(hash, &other, sizeof other);
  }
  return hash;
}

// A call that fails may have been given bad pointers, so `hash` runs only after a success.
template <typename Hash>
cl_program learn_program(cl_program program, Hash hash) {
  if (program != nullptr) program_table.set(program, {.source = hash()});
  return program;
}

template <typename Real, typename... Arguments>
cl_int build(Call& call, cl_program program, const char* options, Real real,
             Arguments... arguments) {
  // Before the call, since its callback may already make kernels.
  const ProgramEntry before = program_table.get(program);
  const std::uint64_t hash = before.source != 0 ? hash_on(before.source, options) : 0;
  program_table.set(program, {before.source, hash, ++build_count});
  call.may_block();
  const cl_int result =
      call.recorded({.kind = CallKind::kBuild, .program = hash}, real, program, arguments...);
  if (result != CL_SUCCESS) program_table.set(program, before);
  return result;
}

}  // namespace

cl_program create_from_source(Call& call, decltype(&clCreateProgramWithSource) real,
                              cl_context context, cl_uint count, const char** strings,
                              const std::size_t* lengths, cl_int* error_out) {
  cl_program program = call.recorded(kSetupCall, real, context, count, strings, lengths, error_out);
  return learn_program(program, [&] {
    std::uint64_t hash = 0;
    for (cl_uint i = 0; i < count; ++i) {
      const bool sized = lengths != nullptr && lengths[i] != 0;
      hash = sized ? hash_on(hash, strings[i], lengths[i]) : hash_on(hash, strings[i]);
    }
    return hash;
  });
}

cl_program create_from_binary(Call& call, decltype(&clCreateProgramWithBinary) real,
                              cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses, cl_int* error_out) {
  // `statuses` has the type of an error code, and must not be taken for one.
  const auto create = [&](cl_int* error) {
    return real(context, count, devices, lengths, binaries, statuses, error);
  };
  return learn_program(call.recorded(kSetupCall, create, error_out), [&] {
    std::uint64_t hash = 0;
    for (cl_uint i = 0; i < count; ++i) {
      if (binaries[i] != nullptr) hash = hash_on(hash, binaries[i], lengths[i]);
    }
    return hash;
  });
}

cl_program create_from_il(Call& call, decltype(&clCreateProgramWithIL) real, cl_context context,
                          const void* il, std::size_t length, cl_int* error_out) {
  cl_program program = call.recorded(kSetupCall, real, context, il, length, error_out);
  return learn_program(program, [&] { return hash_on(0, il, length); });
}

cl_program create_built_in(Call& call, decltype(&clCreateProgramWithBuiltInKernels) real,
                           cl_context context, cl_uint count, const cl_device_id* devices,
                           const char* names, cl_int* error_out) {
  cl_program program = call.recorded(kSetupCall, real, context, count, devices, names, error_out);
  return learn_program(program, [&] { return hash_on(0, names); });
}

cl_int build_program(Call& call, decltype(&clBuildProgram) real, cl_program program, cl_uint count,
                     const cl_device_id* devices, const char* options, BuildCallback callback,
                     void* data) {
  return build(call, program, options, real, count, devices, options, callback, data);
}

cl_int compile_program(Call& call, decltype(&clCompileProgram) real, cl_program program,
                       cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** header_names,
                       BuildCallback callback, void* data) {
  const cl_int result = build(call, program, options, real, count, devices, options, header_count,
                              headers, header_names, callback, data);
  if (result != CL_SUCCESS || headers == nullptr) return result;
  ProgramEntry entry = program_table.get(program);
  entry.hash = hash_on(entry.hash, {headers, header_count}, &ProgramEntry::source);
  program_table.set(program, entry);
  return result;
}

cl_program link_program(Call& call, decltype(&clLinkProgram) real, cl_context context,
                        cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, BuildCallback callback,
                        void* data, cl_int* error_out) {
  call.may_block();
  cl_program program = call.recorded({.kind = CallKind::kBuild}, real, context, count, devices,
                                     options, input_count, inputs, callback, data, error_out);
  if (program == nullptr) return program;
  const std::uint64_t hash =
      hash_on(hash_on(0, options), {inputs, input_count}, &ProgramEntry::hash);
  program_table.set(program, {hash, hash, ++build_count});
  return program;
}

// A driver that compiles lazily does so now, if it is asked for the binaries.
cl_int get_program_info(Call& call, decltype(&clGetProgramInfo) real, cl_program program,
                        cl_program_info name, std::size_t room, void* value, std::size_t* size) {
  if (name != CL_PROGRAM_BINARY_SIZES && name != CL_PROGRAM_BINARIES) {
    return call.forward(real, program, name, room, value, size);
  }
  call.may_block();
  return call.recorded(kSetupCall, real, program, name, room, value, size);
}

}  // namespace clwitness::layer
