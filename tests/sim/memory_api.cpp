// Buffers, images and SVM allocations.

#include <algorithm>
#include <cstdlib>

#include "tests/sim/api.h"

namespace clwitness::sim {
namespace {

constexpr std::size_t kLargestAllocation = 1 << 30;
constexpr cl_image_format kFormats[] = {
    {CL_R, CL_UNORM_INT8}, {CL_R, CL_UNSIGNED_INT8},     {CL_R, CL_UNSIGNED_INT16},
    {CL_R, CL_FLOAT},      {CL_RGBA, CL_UNORM_INT8},     {CL_RGBA, CL_UNSIGNED_INT8},
    {CL_RGBA, CL_FLOAT},   {CL_RGBA, CL_UNSIGNED_INT16}, {CL_RGBA, CL_UNSIGNED_INT32},
};

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                     cl_int* error) {
  if (size == 0 || size > kLargestAllocation) return refused(CL_INVALID_BUFFER_SIZE, error);
  if ((host != nullptr) != ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0)) {
    return refused(CL_INVALID_HOST_PTR, error);
  }
  auto* memory = new _cl_mem{{}, context, nullptr, flags, size};
  if (flags & CL_MEM_USE_HOST_PTR) {
    memory->data.reset(static_cast<char*>(host), [](char*) {});
  } else {
    memory->data.reset(static_cast<char*>(std::calloc(size, 1)), std::free);
    if (host) std::memcpy(memory->data.get(), host, size);
  }
  return created(memory, error);
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type /*type*/,
                         const void* description, cl_int* error) {
  const auto& region = *static_cast<const cl_buffer_region*>(description);
  if (region.origin + region.size > parent->size) return refused(CL_INVALID_VALUE, error);
  const std::shared_ptr<char[]> data(parent->data, parent->data.get() + region.origin);
  return created(new _cl_mem{{}, parent->context, parent, flags, region.size, data}, error);
}

std::size_t pixel_bytes(const cl_image_format& format) {
  const std::size_t channels = format.image_channel_order == CL_R    ? 1
                               : format.image_channel_order == CL_RG ? 2
                                                                     : 4;
  switch (format.image_channel_data_type) {
    case CL_FLOAT:
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
      return 4 * channels;
    case CL_HALF_FLOAT:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
      return 2 * channels;
    default:
      return channels;
  }
}

// Images are tightly packed, whatever pitch the program gives.
cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* shape, void* host, cl_int* error) {
  if (!format || !shape) return refused(CL_INVALID_IMAGE_DESCRIPTOR, error);
  const std::array<std::size_t, 3> extent = {
      shape->image_width, std::max<std::size_t>(shape->image_height, 1),
      shape->image_type == CL_MEM_OBJECT_IMAGE3D ? shape->image_depth : 1};
  const std::size_t size = pixel_bytes(*format) * extent[0] * extent[1] * extent[2];
  cl_mem image = create_buffer(context, flags, size, host, error);
  if (!image) return nullptr;
  image->type = shape->image_type;
  image->format = *format;
  image->pixel_bytes = pixel_bytes(*format);
  image->extent = extent;
  return image;
}

cl_int list_formats(cl_context /*context*/, cl_mem_flags /*flags*/, cl_mem_object_type /*type*/,
                    cl_uint room, cl_image_format* formats, cl_uint* count) {
  if (formats) std::copy_n(kFormats, std::min<std::size_t>(room, std::size(kFormats)), formats);
  if (count) *count = std::size(kFormats);
  return CL_SUCCESS;
}

cl_int describe_memory(cl_mem memory, cl_uint name, Info info) {
  switch (name) {
    case CL_MEM_TYPE:
      return info.of(memory->type);
    case CL_MEM_FLAGS:
      return info.of(memory->flags);
    case CL_MEM_SIZE:
      return info.of(memory->size);
    case CL_MEM_CONTEXT:
      return info.of(memory->context.get());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return info.of(memory->parent.get());
    case CL_MEM_REFERENCE_COUNT:
      return info.of<cl_uint>(memory->references);
    case CL_MEM_HOST_PTR:
      return info.of(memory->flags & CL_MEM_USE_HOST_PTR ? memory->data.get() : nullptr);
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int describe_image(cl_mem image, cl_uint name, Info info) {
  if (image->type == CL_MEM_OBJECT_BUFFER) return CL_INVALID_MEM_OBJECT;
  switch (name) {
    case CL_IMAGE_FORMAT:
      return info.of(image->format);
    case CL_IMAGE_ELEMENT_SIZE:
      return info.of(image->pixel_bytes);
    case CL_IMAGE_ROW_PITCH:
      return info.of(image->pixel_bytes * image->extent[0]);
    case CL_IMAGE_WIDTH:
      return info.of(image->extent[0]);
    case CL_IMAGE_HEIGHT:
      return info.of(image->extent[1]);
    case CL_IMAGE_DEPTH:
      return info.of(image->type == CL_MEM_OBJECT_IMAGE3D ? image->extent[2] : 0);
    default:
      return CL_INVALID_VALUE;
  }
}

void add_image_api(cl_icd_dispatch& table) {
  table.clCreateImage = create_image;
  table.clCreateImageWithProperties = [](cl_context context, auto, auto... rest) {
    return create_image(context, rest...);
  };
  table.clCreateImage2D = [](auto context, auto flags, auto format, auto width, auto height, auto,
                             auto host, auto error) {
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height};
    return create_image(context, flags, format, &shape, host, error);
  };
  table.clCreateImage3D = [](auto context, auto flags, auto format, auto width, auto height,
                             auto depth, auto, auto, auto host, auto error) {
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, width, height, depth};
    return create_image(context, flags, format, &shape, host, error);
  };
  table.clGetSupportedImageFormats = list_formats;
  table.clGetImageInfo = get_info<describe_image>;
}

}  // namespace

void add_memory_api(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_buffer;
  table.clCreateBufferWithProperties = [](cl_context context, auto, auto... rest) {
    return create_buffer(context, rest...);
  };
  table.clCreateSubBuffer = create_sub_buffer;
  table.clRetainMemObject = retain;
  table.clReleaseMemObject = release;
  table.clGetMemObjectInfo = get_info<describe_memory>;
  table.clSetMemObjectDestructorCallback = [](cl_mem memory, auto callback, void* data) {
    memory->on_destruction.functions.emplace_back([=] { callback(memory, data); });
    return CL_SUCCESS;
  };
  table.clSVMAlloc = [](cl_context, cl_svm_mem_flags, std::size_t size, cl_uint) {
    return std::calloc(size, 1);
  };
  table.clSVMFree = [](cl_context, void* pointer) { std::free(pointer); };
  add_image_api(table);
}

}  // namespace clwitness::sim
