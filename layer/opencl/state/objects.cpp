#include "layer/opencl/state/objects.h"

#include "layer/opencl/state/programs.h"

namespace clwitness::layer {
namespace {

std::atomic<std::uint64_t> memory_count{0};

}  // namespace

bool allocate_object_tables() {
  return event_table.allocate() && kernel_table.allocate() && memory_table.allocate() &&
         command_buffer_table.allocate() && program_table.allocate();
}

void publish_event_references(ThreadState& thread) noexcept {
  static std::atomic<std::int64_t> held{0};
  static std::atomic<std::int64_t> worth_recording{1024};
  const std::int64_t count = held += std::exchange(thread.event_references, 0);
  if (count < worth_recording || !thread.introduced) return;
  worth_recording = count + count / 4;
  write_numbers(thread.writer, field::Record::kHeldEvents, os::now(),
                {{field::HeldEvents::kCount, static_cast<std::uint64_t>(count)}});
}

SharedKernelName learn_kernel(const Driver& driver, cl_kernel kernel) {
  const auto query = driver.next.clGetKernelInfo;
  const ProgramEntry program =
      program_table.get(query_value<cl_program>(query, kernel, CL_KERNEL_PROGRAM));
  SharedKernelName name = make_kernel_name(query_text(query, kernel, CL_KERNEL_FUNCTION_NAME),
                                           program.hash, program.build);
  kernel_table.set(kernel, name);
  ++kernel_generation;
  return name;
}

std::uint64_t memory_id(cl_mem memory) {
  std::uint64_t id = 0;
  memory_table.with_new_or_old(memory, [&](MemoryEntry& entry) {
    if (entry.id == 0) entry.id = ++memory_count;
    id = entry.id;
  });
  return id;
}

MemoryRecord describe_memory(const Driver& driver, cl_mem memory, std::uint64_t id) {
  if (id == 0 || memory_table.get(memory).id != id) return {};
  const auto query = driver.next.clGetMemObjectInfo;
  MemoryRecord record{.size = query_value<std::size_t>(query, memory, CL_MEM_SIZE),
                      .flags = query_value<cl_mem_flags>(query, memory, CL_MEM_FLAGS)};
  const auto type = query_value<cl_mem_object_type>(query, memory, CL_MEM_TYPE);
  if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) return record;

  const auto image_value = [&](cl_image_info name) {
    return query_value<std::size_t>(driver.next.clGetImageInfo, memory, name);
  };
  record.image_type = type;
  record.image_size = {image_value(CL_IMAGE_WIDTH), image_value(CL_IMAGE_HEIGHT),
                       image_value(CL_IMAGE_DEPTH)};
  record.image_pixel_bytes = image_value(CL_IMAGE_ELEMENT_SIZE);
  return record;
}

}  // namespace clwitness::layer
