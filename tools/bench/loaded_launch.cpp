#include "tools/bench/loaded_launch.h"

#include <fmt/core.h>

#include <algorithm>

namespace clwitness::bench {
namespace {

using live::created;
using live::require;

// A kernel, since a GPU that turns from its copy engine to a kernel pauses, and the pause would be
// billed to the launch.
constexpr std::string_view kCopierSource = R"(
kernel void restore(global uchar *to, global const uchar *from, uint offset, uint size) {
  uint at = get_global_id(0) * 16;
  if (at + 16 <= size) *(global uint4 *)(to + offset + at) = *(global const uint4 *)(from + at);
  else for (; at < size; at++) to[offset + at] = from[at];
})";

constexpr std::size_t kOrigin[3] = {};

std::array<std::size_t, 3> region_of(const Capture::Memory& image) {
  return {image.region(0), image.region(1), image.region(2)};
}

bool is_image(const Capture::Memory& memory) { return memory.kind() == Capture::Memory::IMAGE; }

Element element_of_pixel(cl_channel_type type) {
  if (type == CL_FLOAT) return Element::kFloat;
  if (type == CL_UNORM_INT8 || type == CL_SNORM_INT8) return Element::kRounded8;
  const bool rounded = type == CL_UNORM_INT16 || type == CL_SNORM_INT16 || type == CL_HALF_FLOAT;
  return rounded ? Element::kRounded16 : Element::kInteger;
}

cl_mem create_saved_image(cl_context context, const Capture::Memory& saved, cl_mem parent,
                          void* host) {
  const cl_image_format format = {saved.channel_order(), saved.channel_type()};
  const auto [width, height, depth] = region_of(saved);
  const bool rows = saved.image_type() == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  cl_image_desc shape = {saved.image_type(), width, height, depth, rows ? height : depth};
  shape.image_row_pitch = saved.row_pitch();
  shape.buffer = parent;
  return created("create an image", CLWITNESS_CL(clCreateImage), context, replay_flags(saved),
                 &format, &shape, host);
}

}  // namespace

std::uint64_t local_bytes(const Capture& capture, const Capture::Argument& argument,
                          const Sizes& local) {
  const Sizes given(capture.local_size().begin(), capture.local_size().end());
  if (given.empty()) return argument.size();
  const std::uint64_t captured = std::max<std::uint64_t>(work_items(given), 1);
  return (argument.size() * std::max(work_items(local), captured) + captured - 1) / captured;
}

cl_mem_flags replay_flags(const Capture::Memory& memory) {
  if (memory.kind() == Capture::Memory::SVM) return memory.flags();
  const cl_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
  const cl_mem_flags place = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;
  return memory.flags() & (memory.parent() != 0 ? access : access | place);
}

LoadedLaunch::LoadedLaunch(const Capture& capture, live::Session& session, const Sizes& local)
    : capture_(capture),
      session_(session),
      offset_(capture.global_offset().begin(), capture.global_offset().end()),
      global_(capture.global_size().begin(), capture.global_size().end()),
      local_(local.begin(), local.end()),
      kernel_(live::create_kernel(build_captured(capture, session), capture.kernel().c_str())) {
  for (const Capture::Memory& saved : capture.memory()) create_object(saved);
  for (int i = 0; i < capture.arguments_size(); ++i) pass_argument(i);
}

void LoadedLaunch::create_object(const Capture::Memory& saved) {
  const live::LiveDevice& device = session_.device();
  const cl_mem_flags flags = replay_flags(saved);
  cl_mem parent = saved.parent() != 0 ? objects_[saved.parent() - 1].mem : nullptr;
  void* host = (flags & CL_MEM_USE_HOST_PTR) != 0 ? live::host_block(saved.size()) : nullptr;
  Object& object = objects_.emplace_back(Object{&saved});
  if (saved.kind() == Capture::Memory::SVM) {
    if (!device.has(live::Feature::kSvm)) throw std::runtime_error("it needs SVM");
    object.svm = session_.allocate_svm(saved.size(), flags);
  } else if (is_image(saved)) {
    if (!device.has(live::Feature::kImages)) throw std::runtime_error("it needs images");
    object.mem = create_saved_image(session_.context(), saved, parent, host);
    object.element = element_of_pixel(saved.channel_type());
  } else if (parent != nullptr) {
    const cl_buffer_region region = {saved.offset(), saved.size()};
    object.mem = created("create a buffer", CLWITNESS_CL(clCreateSubBuffer), parent, flags,
                         CL_BUFFER_CREATE_TYPE_REGION, &region);
  } else {
    object.mem = session_.create_buffer(saved.size(), flags, host);
  }
}

void LoadedLaunch::pass(const Object& object, cl_kernel kernel, cl_uint index,
                        std::size_t offset) const {
  if (object.svm == nullptr) return live::set_argument(kernel, index, object.mem);
  void* address = static_cast<char*>(object.svm) + offset;
  require(CLWITNESS_CL(clSetKernelArgSVMPointer)(kernel, index, address), "pass its SVM");
}

void LoadedLaunch::pass_argument(cl_uint index) {
  const Capture::Argument& argument = capture_.arguments(static_cast<int>(index));
  std::array<char, 256> type{};
  cl_uint space = 0;
  cl_uint access = 0;
  if (session_.device().has(live::Feature::kOpenCl12)) {
    const auto query = CLWITNESS_CL(clGetKernelArgInfo);
    query(kernel_, index, CL_KERNEL_ARG_TYPE_NAME, type.size() - 1, type.data(), nullptr);
    query(kernel_, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr);
    query(kernel_, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, nullptr);
  }
  if (argument.memory() != 0) {
    Object& object = objects_[argument.memory() - 1];
    if (!is_image(*object.saved)) object.element = element_of_type(type.data());
    object.may_be_read |= access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY &&
                          (object.saved->flags() & CL_MEM_WRITE_ONLY) == 0;
    return pass(object, kernel_, index, argument.offset());
  }
  if (const auto& given = argument.sampler(); !given.empty()) {
    cl_sampler sampler = created("create a sampler", CLWITNESS_CL(clCreateSampler),
                                 session_.context(), given[0], given[1], given[2]);
    return live::set_argument(kernel_, index, sampler);
  }
  const std::string& value = argument.value();
  const bool global =
      space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  if (global && value.find_first_not_of('\0') != value.npos) {
    throw std::runtime_error(fmt::format("argument {} is memory that an extension made", index));
  }
  const std::size_t size = value.empty() && !global
                               ? local_bytes(capture_, argument, {local_.begin(), local_.end()})
                               : argument.size();
  require(
      CLWITNESS_CL(clSetKernelArg)(kernel_, index, size, value.empty() ? nullptr : value.data()),
      fmt::format("set argument {}", index));
}

std::string LoadedLaunch::contents(const Object& object) const {
  std::string bytes(object.saved->before().size(), '\0');
  if (bytes.empty()) return bytes;
  char* into = bytes.data();
  require(
      object.svm != nullptr ? CLWITNESS_CL(clEnqueueSVMMemcpy)(queue_, CL_TRUE, into, object.svm,
                                                               bytes.size(), 0, {}, {})
      : is_image(*object.saved)
          ? CLWITNESS_CL(clEnqueueReadImage)(queue_, object.mem, CL_TRUE, kOrigin,
                                             region_of(*object.saved).data(), 0, 0, into, 0, {}, {})
          : CLWITNESS_CL(clEnqueueReadBuffer)(queue_, object.mem, CL_TRUE, 0, bytes.size(), into, 0,
                                              {}, {}),
      "read its output");
  return bytes;
}

void LoadedLaunch::write(const Object& object, const std::string& bytes) const {
  if (bytes.empty()) return;
  const char* from = bytes.data();
  require(object.svm != nullptr ? CLWITNESS_CL(clEnqueueSVMMemcpy)(queue_, CL_TRUE, object.svm,
                                                                   from, bytes.size(), 0, {}, {})
          : is_image(*object.saved)
              ? CLWITNESS_CL(clEnqueueWriteImage)(queue_, object.mem, CL_TRUE, kOrigin,
                                                  region_of(*object.saved).data(), 0, 0, from, 0,
                                                  {}, {})
              : CLWITNESS_CL(clEnqueueWriteBuffer)(queue_, object.mem, CL_TRUE, 0, bytes.size(),
                                                   from, 0, {}, {}),
          "write its input");
}

void LoadedLaunch::launch(cl_event* event) const {
  const auto or_null = [](const auto& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
  require(CLWITNESS_CL(clEnqueueNDRangeKernel)(queue_, kernel_, global_.size(), or_null(offset_),
                                               global_.data(), or_null(local_), 0, {}, event),
          "launch it");
}

Output LoadedLaunch::output() const {
  finish();
  Output worst = Output::kSame;
  for (const Object& object : objects_) {
    worst = std::max(
        worst, compare_output(contents_after(*object.saved), contents(object), object.element));
  }
  return worst;
}

Output LoadedLaunch::run_from_capture() {
  for (const Object& object : objects_) write(object, object.saved->before());
  launch();
  return output();
}

void LoadedLaunch::prepare_to_repeat() {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  inputs.reserve(objects_.size());
  outputs.reserve(objects_.size());
  for (const Object& object : objects_) {
    inputs.push_back(capture_.repeated() ? contents(object) : object.saved->before());
  }
  if (capture_.repeated()) launch();
  for (const Object& object : objects_) outputs.push_back(contents(object));
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    if (objects_[i].may_be_read) add_restore(objects_[i], inputs[i], outputs[i]);
  }
  // Kernels do read buffers that were made write-only. Then a second launch gives something else.
  restore();
  launch();
  for (std::size_t i = 0; i < objects_.size(); ++i) {
    if (objects_[i].may_be_read || contents(objects_[i]) == outputs[i]) continue;
    add_restore(objects_[i], inputs[i], outputs[i]);
  }
}

void LoadedLaunch::add_restore(const Object& object, std::string_view wanted,
                               std::string_view changed) {
  if (wanted == changed) return;
  std::size_t begin = 0;
  if (!is_image(*object.saved)) {
    begin = (std::ranges::mismatch(wanted, changed).in1 - wanted.begin()) / 128 * 128;
    const auto last = std::mismatch(wanted.rbegin(), wanted.rend(), changed.rbegin()).first;
    // To the end of a line, since the higher bytes of a number may change only later.
    wanted = wanted.substr(begin, (wanted.rend() - last - begin + 127) / 128 * 128);
  }
  cl_mem original = session_.create_buffer(wanted.size(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                           const_cast<char*>(wanted.data()));
  cl_kernel copy = nullptr;
  if (!is_image(*object.saved)) {
    if (copier_ == nullptr) copier_ = session_.build(kCopierSource);
    copy = live::create_kernel(copier_, "restore");
    pass(object, copy, 0);
    live::set_argument(copy, 1, original);
    live::set_argument(copy, 2, static_cast<cl_uint>(begin));
    live::set_argument(copy, 3, static_cast<cl_uint>(wanted.size()));
  }
  restores_.push_back({&object, original, copy, (wanted.size() + 4095) / 4096 * 256});
}

void LoadedLaunch::restore() const {
  for (const auto& [object, original, copy, items] : restores_) {
    require(
        copy != nullptr
            ? CLWITNESS_CL(clEnqueueNDRangeKernel)(queue_, copy, 1, {}, &items, {}, 0, {}, {})
            : CLWITNESS_CL(clEnqueueCopyBufferToImage)(queue_, original, object->mem, 0, kOrigin,
                                                       region_of(*object->saved).data(), 0, {}, {}),
        "restore its input");
  }
}

}  // namespace clwitness::bench
