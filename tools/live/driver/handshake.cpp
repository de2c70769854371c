#include "tools/live/driver/handshake.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>
#include <thread>

#include "tools/live/driver/speed.h"
#include "tools/os/system.h"

namespace clwitness::live {
namespace {

enum Word : std::uint8_t { kFlag = 0, kAnswer = 32, kCopy = 64 };

constexpr int kAttempts = 5;
constexpr std::size_t kPageBytes = 4096;
constexpr Nanoseconds kLongestWaitForFlag = 500 * kMillisecond;

void* attach_host_pointer(Session& session, cl_command_queue /*queue*/, cl_kernel kernel) {
  void* page = host_block(kPageBytes);
  cl_int error = CL_SUCCESS;
  cl_mem buffer = CLWITNESS_CL(clCreateBuffer)(session.context(), CL_MEM_USE_HOST_PTR, kPageBytes,
                                               page, &error);
  if (error != CL_SUCCESS) return nullptr;
  set_argument(kernel, 0, buffer);
  return page;
}

void* attach_mapped(cl_mem buffer, cl_command_queue queue, cl_kernel kernel) {
  if (buffer == nullptr) return nullptr;
  set_argument(kernel, 0, buffer);
  cl_int error = CL_SUCCESS;
  return CLWITNESS_CL(clEnqueueMapBuffer)(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                          kPageBytes, 0, nullptr, nullptr, &error);
}

void* attach_allocated(Session& session, cl_command_queue queue, cl_kernel kernel) {
  cl_int error = CL_SUCCESS;
  return attach_mapped(CLWITNESS_CL(clCreateBuffer)(session.context(), CL_MEM_ALLOC_HOST_PTR,
                                                    kPageBytes, nullptr, &error),
                       queue, kernel);
}

void* attach_nv_host_buffer(Session& session, cl_command_queue queue, cl_kernel kernel) {
  using Create =
      cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield kLocationHost = 1;
  const auto create = extension_function<Create>(session.platform(), "clCreateBufferNV");
  if (create == nullptr) return nullptr;
  cl_int error = CL_SUCCESS;
  return attach_mapped(
      create(session.context(), CL_MEM_READ_WRITE, kLocationHost, kPageBytes, nullptr, &error),
      queue, kernel);
}

void* attach_svm(Session& session, cl_command_queue /*queue*/, cl_kernel kernel) {
  void* page = CLWITNESS_CL(clSVMAlloc)(
      session.context(), CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, kPageBytes, 0);
  const bool attached =
      page != nullptr && CLWITNESS_CL(clSetKernelArgSVMPointer)(kernel, 0, page) == CL_SUCCESS;
  return attached ? page : nullptr;
}

constexpr SharedMemory kSharedMemories[] = {
    {"CL_MEM_USE_HOST_PTR", Feature::kOpenCl11, false, attach_host_pointer,
     R"(  static _Alignas(4096) cl_uint host_page[1024];
  cl_mem page = CREATE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, host_page, &error));
  shared = host_page;
)"},
    {"CL_MEM_ALLOC_HOST_PTR", Feature::kOpenCl11, true, attach_allocated,
     R"(  cl_mem page = CREATE(clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4096, NULL, &error));
)"},
    {"clCreateBufferNV", Feature::kNvCreateBuffer, true, attach_nv_host_buffer,
     R"(  cl_mem (*create)(cl_context, cl_mem_flags, cl_bitfield location, size_t, void *, cl_int *) =
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferNV");
  CHECK(create ? CL_SUCCESS : CL_INVALID_OPERATION);
  cl_mem page = CREATE(create(context, CL_MEM_READ_WRITE, 1 /* host */, 4096, NULL, &error));
)"},
    {"fine-grained SVM", Feature::kFineGrainSvm, false, attach_svm,
     R"(  shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 4096, 0);
  CHECK(shared ? clSetKernelArgSVMPointer(handshake, 0, (void *)shared) : CL_OUT_OF_RESOURCES);
)"},
};

// Spins at first, for a tight bound. Then it naps, since a CPU device may need this very core.
template <typename Condition>
bool wait_for(Condition condition, Nanoseconds limit) {
  constexpr Nanoseconds kSpin = 200 * kMicrosecond;
  for (const std::uint64_t start = os::host_clock_now(); !condition();) {
    const auto waited = static_cast<Nanoseconds>(os::host_clock_now() - start);
    if (waited >= limit) return false;
    if (waited > kSpin) std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

// No access to the shared page may move past it.
std::uint64_t fenced_clock_reading() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  const std::uint64_t now = os::host_clock_now();
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return now;
}

bool runs_beside_host(Session& session, cl_command_queue queue, const Speed& speed) {
  constexpr Nanoseconds kLength = 20 * kMillisecond;
  session.build_kernels();
  cl_kernel kernel = session.kernel(speed.iterations({.duration = kLength}));
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::uint64_t start = os::host_clock_now();
    launch(queue, kernel);
    CLWITNESS_CL(clFlush)(queue);
    const std::uint64_t submitted = os::host_clock_now();
    CLWITNESS_CL(clFinish)(queue);
    if (10 * (os::host_clock_now() - submitted) > submitted - start) return true;
  }
  return false;
}

// 0 if no handshake completes through that memory.
double turn_time(Session& session, cl_command_queue queue, std::size_t memory) {
  constexpr double kLeastNsPerTurn = 0.2;
  Handshaker handshaker(session, queue, {.memory = memory});
  if (!handshaker.has_memory()) return 0;
  run_alone(queue, handshaker.kernel(1));
  if (!handshaker.flag_is_raised()) return 0;

  const double ns_per_turn = std::max(
      unit_cost([&](std::uint32_t turns) { return run_alone(queue, handshaker.kernel(turns)); }),
      kLeastNsPerTurn);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    cl_event event = launch(queue, handshaker.kernel(turns_for(0, ns_per_turn)));
    if (handshaker.hold(queue, event, 0)) return ns_per_turn;
  }
  return 0;
}

}  // namespace

const SharedMemory& shared_memory(const HandshakeSetup& setup) {
  return kSharedMemories[setup.memory];
}

std::uint32_t turns_for(Nanoseconds hold, double ns_per_turn) {
  return static_cast<std::uint32_t>(
      std::min<double>(static_cast<double>(handshake_patience(hold)) / ns_per_turn,
                       std::numeric_limits<std::uint32_t>::max()));
}

Handshaker::Handshaker(Session& session, cl_command_queue queue, const HandshakeSetup& setup)
    : kernel_(session.new_handshake_kernel()),
      words_(static_cast<cl_uint*>(shared_memory(setup).attach(session, queue, kernel_))) {
  if (has_memory()) std::fill_n(words_, kCopy + 1, 0);
}

bool Handshaker::flag_is_raised() const { return words_[kFlag] == ticket_; }

cl_kernel Handshaker::kernel(std::uint32_t turns) {
  set_argument(kernel_, 1, turns);
  set_argument(kernel_, 2, ++ticket_);
  return kernel_;
}

std::optional<Handshake> Handshaker::hold(cl_command_queue queue, cl_event event,
                                          Nanoseconds hold) {
  CLWITNESS_CL(clFlush)(queue);
  const bool seen = wait_for([&] { return flag_is_raised(); }, kLongestWaitForFlag);
  const std::uint64_t from = fenced_clock_reading();
  if (hold > kMillisecond) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(hold));
  } else {
    wait_for([] { return false; }, hold);
  }
  const std::uint64_t until = fenced_clock_reading();
  words_[kAnswer] = ticket_;
  const bool ended = (event != nullptr ? CLWITNESS_CL(clWaitForEvents)(1, &event)
                                       : CLWITNESS_CL(clFinish)(queue)) == CL_SUCCESS;
  if (!seen || !ended || words_[kCopy] != ticket_) return std::nullopt;
  return Handshake{.running_from = from, .running_until = until};
}

HandshakeSetup find_handshake(Session& session, cl_command_queue queue, const LiveDevice& device,
                              const Speed& speed) {
  if (!runs_beside_host(session, queue, speed)) return {};
  for (std::size_t memory = 0; memory < std::size(kSharedMemories); ++memory) {
    if (!device.has(kSharedMemories[memory].needs)) continue;
    const HandshakeSetup setup = {memory, turn_time(session, queue, memory), true};
    if (setup.works()) return setup;
  }
  return {.runs_beside_host = true};
}

}  // namespace clwitness::live
