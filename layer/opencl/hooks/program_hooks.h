#pragma once

#include "layer/opencl/hooks/call.h"

// Making and building programs.
namespace clwitness::layer {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

cl_program create_from_source(Call& call, decltype(&clCreateProgramWithSource) real,
                              cl_context context, cl_uint count, const char** strings,
                              const std::size_t* lengths, cl_int* error_out);
cl_program create_from_binary(Call& call, decltype(&clCreateProgramWithBinary) real,
                              cl_context context, cl_uint count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses, cl_int* error_out);
cl_program create_from_il(Call& call, decltype(&clCreateProgramWithIL) real, cl_context context,
                          const void* il, std::size_t length, cl_int* error_out);
cl_program create_built_in(Call& call, decltype(&clCreateProgramWithBuiltInKernels) real,
                           cl_context context, cl_uint count, const cl_device_id* devices,
                           const char* names, cl_int* error_out);

cl_int build_program(Call& call, decltype(&clBuildProgram) real, cl_program program, cl_uint count,
                     const cl_device_id* devices, const char* options, BuildCallback callback,
                     void* data);
cl_int compile_program(Call& call, decltype(&clCompileProgram) real, cl_program program,
                       cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** header_names,
                       BuildCallback callback, void* data);
cl_program link_program(Call& call, decltype(&clLinkProgram) real, cl_context context,
                        cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, BuildCallback callback,
                        void* data, cl_int* error_out);

cl_int get_program_info(Call& call, decltype(&clGetProgramInfo) real, cl_program program,
                        cl_program_info name, std::size_t room, void* value, std::size_t* size);

}  // namespace clwitness::layer
