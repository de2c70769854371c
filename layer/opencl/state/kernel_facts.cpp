#include <algorithm>

#include "layer/opencl/state/objects.h"

namespace clwitness::layer {
namespace {

// Hashes of what has been recorded. One that is pushed out is only recorded again.
std::array<std::atomic<std::uint64_t>, 4093> recorded_facts{};

}  // namespace

void record_kernel_facts(ThreadState& thread, const Driver& driver, cl_kernel kernel,
                         const KernelName& name, cl_command_queue queue, const Device& device,
                         const Shape& launch) {
  // An older driver would report the later queries to the program's error callback.
  if (device.version < 11 || !driver.offers(&cl_icd_dispatch::clGetKernelWorkGroupInfo, kernel)) {
    return;
  }
  const bool suggests =
      device.suggest_local_size != nullptr && launch.extents.kind == Extents::kGlobal;
  Shape subject{.queue = device.record.id, .kernel = name.key};
  subject.flags = thread.writer.file().number();
  if (suggests) subject.size = launch.size;
  const std::uint64_t hash = subject.hash();
  if (recorded_facts[hash % recorded_facts.size()].exchange(hash) == hash) return;

  const auto ask = [&](cl_kernel_work_group_info what, auto value) {
    const cl_int result = driver.next.clGetKernelWorkGroupInfo(kernel, device.handle, what,
                                                               sizeof value, &value, nullptr);
    return result == CL_SUCCESS ? std::optional<std::uint64_t>(value) : std::nullopt;
  };
  using Field = field::KernelFacts;
  const std::pair<int, std::optional<std::uint64_t>> answers[] = {
      {Field::kMaxGroupSize, ask(CL_KERNEL_WORK_GROUP_SIZE, std::size_t{})},
      {Field::kPreferredMultiple, ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, std::size_t{})},
      {Field::kLocalMemory, ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{})},
      {Field::kPrivateMemory, ask(CL_KERNEL_PRIVATE_MEM_SIZE, cl_ulong{})}};

  using Suggest = cl_int(CL_API_CALL*)(cl_command_queue, cl_kernel, cl_uint, const std::size_t*,
                                       const std::size_t*, std::size_t*);
  std::array<std::size_t, 3> global{};
  std::array<std::size_t, 3> local{};
  std::ranges::copy(launch.size, global.begin());
  std::size_t dimensions = suggests ? launch.extents.dimensions : 0;
  // A launch of no work-items is valid, but the question about it is not.
  if (dimensions == 0 || std::count(global.begin(), global.begin() + dimensions, 0) != 0 ||
      reinterpret_cast<Suggest>(device.suggest_local_size)(
          queue, kernel, dimensions, nullptr, global.data(), local.data()) != CL_SUCCESS) {
    dimensions = 0;
  }

  constexpr std::size_t kBound = kNumbersOnlyBound + kTextFieldBytes;
  mention(thread.writer, device, ChunkWriter::record_bound(kBound));
  thread.writer.append(field::Record::kKernelFacts, 0, kBound, [&](Encoder& out) {
    out.number(Field::kDevice, device.record.id);
    out.text(Field::kName, name.text);
    if (name.program != 0) out.fixed(Field::kProgram, name.program);
    for (const auto& [number, answer] : answers) {
      if (answer) out.present_number(number, *answer);
    }
    out.number(Field::kComputeUnits, device.compute_units);
    out.list(Field::kGlobalSize, dimensions, [&](std::size_t i) { return global[i]; });
    out.list(Field::kSuggestedLocalSize, dimensions, [&](std::size_t i) { return local[i]; });
  });
}

}  // namespace clwitness::layer
