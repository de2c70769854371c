#include "tools/live/driver/handshake.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "tools/live/driver/speed.h"
#include "tools/os/system.h"

namespace clwitness::live {
namespace {

enum Word : std::uint8_t { kFlag = 0, kAnswer = 32, kCopy = 64 };

constexpr int kAttempts = 5;
constexpr std::size_t kPageBytes = 4096;
constexpr Nanoseconds kLongestWaitForFlag = 500 * kMillisecond;

struct MemoryKind {
  std::string_view name;
  Feature needs;
};

// By SharedMemory, which is the order in which they are tried.
constexpr MemoryKind kMemoryKinds[] = {{"CL_MEM_USE_HOST_PTR", Feature::kOpenCl11},
                                       {"CL_MEM_ALLOC_HOST_PTR", Feature::kOpenCl11},
                                       {"clCreateBufferNV", Feature::kNvCreateBuffer},
                                       {"fine-grained SVM", Feature::kFineGrainSvm}};

cl_mem create_nv_host_buffer(Session& session) {
  using Create =
      cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield kLocationHost = 1;
  const auto create = extension_function<Create>(session.platform(), "clCreateBufferNV");
  require(create != nullptr ? CL_SUCCESS : CL_INVALID_OPERATION, "find clCreateBufferNV");
  return created("create a buffer", create, session.context(), CL_MEM_READ_WRITE, kLocationHost,
                 kPageBytes, nullptr);
}

// Makes a page of that memory the kernel's first argument. Null if the driver has none.
void* attach_page(Session& session, cl_command_queue queue, cl_kernel kernel,
                  SharedMemory memory) try {
  if (memory == SharedMemory::kFineGrainSvm) {
    void* page = session.allocate_svm(kPageBytes, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER);
    return CLWITNESS_CL(clSetKernelArgSVMPointer)(kernel, 0, page) == CL_SUCCESS ? page : nullptr;
  }
  if (memory == SharedMemory::kHostPointer) {
    void* page = host_block(kPageBytes);
    set_argument(kernel, 0, session.create_buffer(kPageBytes, CL_MEM_USE_HOST_PTR, page));
    return page;
  }
  cl_mem buffer = memory == SharedMemory::kAllocated
                      ? session.create_buffer(kPageBytes, CL_MEM_ALLOC_HOST_PTR)
                      : create_nv_host_buffer(session);
  set_argument(kernel, 0, buffer);
  return map_buffer(queue, buffer, kPageBytes);
} catch (const std::runtime_error&) {
  return nullptr;
}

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

bool runs_beside_host(Session& session) {
  constexpr Nanoseconds kLength = 20 * kMillisecond;
  cl_command_queue queue = session.queue();
  cl_kernel kernel = session.kernel(session.device().speed.iterations({.duration = kLength}));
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

std::uint32_t turns_for(Nanoseconds hold, double ns_per_turn) {
  const auto patience = static_cast<double>(handshake_patience(hold));
  return static_cast<std::uint32_t>(std::min<double>(patience / ns_per_turn, UINT32_MAX));
}

// 0 if no handshake completes through that memory.
double turn_time(Session& session, SharedMemory memory) {
  constexpr double kLeastNsPerTurn = 0.2;
  cl_command_queue queue = session.queue();
  Handshaker handshaker(session, queue, {.memory = memory});
  if (!handshaker.has_memory()) return 0;
  run_alone(session, handshaker.kernel(1));
  if (!handshaker.flag_is_raised()) return 0;

  const double ns_per_turn = std::max(
      unit_cost([&](std::uint32_t turns) { return run_alone(session, handshaker.kernel(turns)); }),
      kLeastNsPerTurn);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    cl_event event = launch(queue, handshaker.kernel(turns_for(0, ns_per_turn)));
    if (handshaker.hold(queue, event, 0)) return ns_per_turn;
  }
  return 0;
}

}  // namespace

std::string_view shared_memory_name(SharedMemory memory) {
  return kMemoryKinds[static_cast<int>(memory)].name;
}

Handshaker::Handshaker(Session& session, cl_command_queue queue, const HandshakeSetup& setup)
    : ns_per_turn_(setup.ns_per_turn),
      kernel_(session.new_handshake_kernel()),
      words_(static_cast<cl_uint*>(attach_page(session, queue, kernel_, setup.memory))) {
  if (has_memory()) std::fill_n(words_, kCopy + 1, 0);
}

bool Handshaker::flag_is_raised() const { return words_[kFlag] == ticket_; }

cl_kernel Handshaker::kernel(std::uint32_t turns) {
  set_argument(kernel_, 1, turns);
  set_argument(kernel_, 2, ++ticket_);
  return kernel_;
}

cl_kernel Handshaker::kernel_for(Nanoseconds hold) { return kernel(turns_for(hold, ns_per_turn_)); }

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

HandshakeSetup find_handshake(Session& session) {
  if (!runs_beside_host(session)) return {};
  for (std::size_t kind = 0; kind < std::size(kMemoryKinds); ++kind) {
    if (!session.device().has(kMemoryKinds[kind].needs)) continue;
    const auto memory = static_cast<SharedMemory>(kind);
    const HandshakeSetup setup = {memory, turn_time(session, memory), true};
    if (setup.works()) return setup;
  }
  return {.runs_beside_host = true};
}

}  // namespace clwitness::live
