#pragma once

// The functions of a dispatch table, as X(name, number of parameters), less those for Direct3D.
// The compiler checks each against the Khronos headers.

// clang-format off
// All that Apple's framework has.
#define CLWITNESS_OPENCL_1_2_FUNCTIONS(X) \
  X(clGetPlatformIDs, 3) X(clGetPlatformInfo, 5) X(clGetDeviceIDs, 5) X(clGetDeviceInfo, 5) \
  X(clCreateContext, 6) X(clCreateContextFromType, 5) X(clRetainContext, 1) \
  X(clReleaseContext, 1) X(clGetContextInfo, 5) X(clCreateCommandQueue, 4) \
  X(clRetainCommandQueue, 1) X(clReleaseCommandQueue, 1) X(clGetCommandQueueInfo, 5) \
  X(clSetCommandQueueProperty, 4) X(clCreateBuffer, 5) X(clCreateImage2D, 8) \
  X(clCreateImage3D, 10) X(clRetainMemObject, 1) X(clReleaseMemObject, 1) \
  X(clGetSupportedImageFormats, 6) X(clGetMemObjectInfo, 5) X(clGetImageInfo, 5) \
  X(clCreateSampler, 5) X(clRetainSampler, 1) X(clReleaseSampler, 1) X(clGetSamplerInfo, 5) \
  X(clCreateProgramWithSource, 5) X(clCreateProgramWithBinary, 7) X(clRetainProgram, 1) \
  X(clReleaseProgram, 1) X(clBuildProgram, 6) X(clUnloadCompiler, 0) X(clGetProgramInfo, 5) \
  X(clGetProgramBuildInfo, 6) X(clCreateKernel, 3) X(clCreateKernelsInProgram, 4) \
  X(clRetainKernel, 1) X(clReleaseKernel, 1) X(clSetKernelArg, 4) X(clGetKernelInfo, 5) \
  X(clGetKernelWorkGroupInfo, 6) X(clWaitForEvents, 2) X(clGetEventInfo, 5) X(clRetainEvent, 1) \
  X(clReleaseEvent, 1) X(clGetEventProfilingInfo, 5) X(clFlush, 1) X(clFinish, 1) \
  X(clEnqueueReadBuffer, 9) X(clEnqueueWriteBuffer, 9) X(clEnqueueCopyBuffer, 9) \
  X(clEnqueueReadImage, 11) X(clEnqueueWriteImage, 11) X(clEnqueueCopyImage, 9) \
  X(clEnqueueCopyImageToBuffer, 9) X(clEnqueueCopyBufferToImage, 9) X(clEnqueueMapBuffer, 10) \
  X(clEnqueueMapImage, 12) X(clEnqueueUnmapMemObject, 6) X(clEnqueueNDRangeKernel, 9) \
  X(clEnqueueTask, 5) X(clEnqueueNativeKernel, 10) X(clEnqueueMarker, 2) \
  X(clEnqueueWaitForEvents, 3) X(clEnqueueBarrier, 1) X(clGetExtensionFunctionAddress, 1) \
  X(clCreateFromGLBuffer, 4) X(clCreateFromGLTexture2D, 6) X(clCreateFromGLTexture3D, 6) \
  X(clCreateFromGLRenderbuffer, 4) X(clGetGLObjectInfo, 3) X(clGetGLTextureInfo, 5) \
  X(clEnqueueAcquireGLObjects, 6) X(clEnqueueReleaseGLObjects, 6) X(clSetEventCallback, 4) \
  X(clCreateSubBuffer, 5) X(clSetMemObjectDestructorCallback, 3) X(clCreateUserEvent, 2) \
  X(clSetUserEventStatus, 2) X(clEnqueueReadBufferRect, 14) X(clEnqueueWriteBufferRect, 14) \
  X(clEnqueueCopyBufferRect, 13) X(clCreateSubDevices, 5) X(clRetainDevice, 1) \
  X(clReleaseDevice, 1) X(clCreateImage, 6) X(clCreateProgramWithBuiltInKernels, 5) \
  X(clCompileProgram, 9) X(clLinkProgram, 9) X(clUnloadPlatformCompiler, 1) \
  X(clGetKernelArgInfo, 6) X(clEnqueueFillBuffer, 9) X(clEnqueueFillImage, 8) \
  X(clEnqueueMigrateMemObjects, 7) X(clEnqueueMarkerWithWaitList, 4) \
  X(clEnqueueBarrierWithWaitList, 4) X(clGetExtensionFunctionAddressForPlatform, 2) \
  X(clCreateFromGLTexture, 6)

#define CLWITNESS_LATER_FUNCTIONS(X) \
  X(clGetGLContextInfoKHR, 5) X(clCreateSubDevicesEXT, 5) X(clRetainDeviceEXT, 1) \
  X(clReleaseDeviceEXT, 1) X(clCreateEventFromGLsyncKHR, 3) X(clCreateFromEGLImageKHR, 6) \
  X(clEnqueueAcquireEGLObjectsKHR, 6) X(clEnqueueReleaseEGLObjectsKHR, 6) \
  X(clCreateEventFromEGLSyncKHR, 4) X(clCreateCommandQueueWithProperties, 4) X(clCreatePipe, 6) \
  X(clGetPipeInfo, 5) X(clSVMAlloc, 4) X(clSVMFree, 2) X(clEnqueueSVMFree, 8) \
  X(clEnqueueSVMMemcpy, 8) X(clEnqueueSVMMemFill, 8) X(clEnqueueSVMMap, 8) \
  X(clEnqueueSVMUnmap, 5) X(clCreateSamplerWithProperties, 3) X(clSetKernelArgSVMPointer, 3) \
  X(clSetKernelExecInfo, 4) X(clGetKernelSubGroupInfoKHR, 8) X(clCloneKernel, 2) \
  X(clCreateProgramWithIL, 4) X(clEnqueueSVMMigrateMem, 8) X(clGetDeviceAndHostTimer, 3) \
  X(clGetHostTimer, 2) X(clGetKernelSubGroupInfo, 8) X(clSetDefaultDeviceCommandQueue, 3) \
  X(clSetProgramReleaseCallback, 3) X(clSetProgramSpecializationConstant, 4) \
  X(clCreateBufferWithProperties, 6) X(clCreateImageWithProperties, 7) \
  X(clSetContextDestructorCallback, 3)
// clang-format on

// OpenCL 3.1 adds one slot after those, which older headers lack. It is passed on unrecorded.
#define CLWITNESS_NEWEST_FUNCTION "clGetKernelSuggestedLocalWorkSize"

#define CLWITNESS_DISPATCH_FUNCTIONS(X) \
  CLWITNESS_OPENCL_1_2_FUNCTIONS(X) CLWITNESS_LATER_FUNCTIONS(X)
