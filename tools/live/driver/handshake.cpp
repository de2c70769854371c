#include "tools/live/driver/handshake.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "tools/live/driver/calibration.h"
#include "tools/os/system.h"

namespace clwitness::live {
namespace {

enum Word : std::uint8_t { kFlag = 0, kAnswer = 32, kCopy = 64 };

constexpr int kAttempts = 5;
constexpr std::size_t kPageBytes = 4096;
constexpr Nanoseconds kLongestWaitForFlag = 500 * kMillisecond;

MemoryObject create_nv_host_buffer(Session& session) {
  using Create = cl_mem CL_API_CALL(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
  constexpr cl_bitfield kLocationHost = 1;
  const auto create = extension_function<Create>(session.platform(), "clCreateBufferNV");
  require("clCreateBufferNV", create != nullptr ? CL_SUCCESS : CL_INVALID_OPERATION);
  return {checked("clCreateBufferNV", create, session.context(), CL_MEM_READ_WRITE, kLocationHost,
                  kPageBytes, nullptr)};
}

template <PlanMemory::Kind Kind, cl_mem_flags Flags>
MemoryObject create_page(Session& session) {
  return session.create_memory({Kind, Flags, {kPageBytes, 1, 1}});
}

// A reproducer has a section for each of these names.
constexpr SharedMemory kSharedMemories[] = {
    {"CL_MEM_USE_HOST_PTR", Feature::kOpenCl11, false,
     create_page<PlanMemory::Kind::kBuffer, CL_MEM_USE_HOST_PTR>},
    {"CL_MEM_ALLOC_HOST_PTR", Feature::kOpenCl11, true,
     create_page<PlanMemory::Kind::kBuffer, CL_MEM_ALLOC_HOST_PTR>},
    {"clCreateBufferNV", Feature::kNvCreateBuffer, true, create_nv_host_buffer},
    {"CL_MEM_SVM_FINE_GRAIN_BUFFER", Feature::kFineGrainSvm, false,
     create_page<PlanMemory::Kind::kShared, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER>},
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

// Some drivers run a kernel inside the call that submits it, so that the host cannot answer.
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

// Blank if no handshake completes through that memory.
HandshakeSetup try_memory(Session& session, cl_command_queue queue, std::size_t memory) {
  constexpr double kLeastNsPerTurn = 0.2;
  Handshaker handshaker(session, queue, {.memory = memory});
  run_alone(queue, handshaker.kernel(1));
  if (!handshaker.flag_is_raised()) return {};

  const double ns_per_turn = std::max(
      unit_cost([&](std::uint32_t turns) { return run_alone(queue, handshaker.kernel(turns)); }),
      kLeastNsPerTurn);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    cl_kernel kernel = handshaker.kernel(turns_in(handshake_patience(0), ns_per_turn));
    if (handshaker.hold(queue, launch(queue, kernel), 0)) return {memory, ns_per_turn};
  }
  return {};
}

}  // namespace

const SharedMemory& shared_memory(const HandshakeSetup& setup) {
  return kSharedMemories[setup.memory];
}

Handshaker::Handshaker(Session& session, cl_command_queue queue, const HandshakeSetup& setup)
    : kernel_(CLWITNESS_CHECKED(clCreateKernel, session.build(kHandshakeKernelSource), "handshake")) {
  MemoryObject page = shared_memory(setup).create(session);
  if (page.mem != nullptr) {
    set_argument(kernel_, 0, page.mem);
  } else {
    CLWITNESS_CHECKED(clSetKernelArgSVMPointer, kernel_, 0, page.host);
  }
  if (shared_memory(setup).mapped) {
    page.host = CLWITNESS_CHECKED(clEnqueueMapBuffer, queue, page.mem, CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, kPageBytes, 0, nullptr, nullptr);
  }
  words_ = static_cast<cl_uint*>(page.host);
  std::fill_n(words_, kCopy + 1, 0);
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
  const bool ended = CLWITNESS_CL(clWaitForEvents)(1, &event) == CL_SUCCESS;
  if (!seen || !ended || words_[kCopy] != ticket_) return std::nullopt;
  return Handshake{.running_from = from, .running_until = until};
}

HandshakeSetup find_handshake(const LiveDevice& device, const Speed& speed) {
  Session session(device);
  cl_command_queue queue = session.create_queue({});
  if (!runs_beside_host(session, queue, speed)) return {};
  for (std::size_t memory = 0; memory < std::size(kSharedMemories); ++memory) {
    if (!device.has(kSharedMemories[memory].needs)) continue;
    try {
      if (const auto setup = try_memory(session, queue, memory); setup.works()) return setup;
    } catch (const std::runtime_error&) {
      continue;  // a driver may refuse any of them
    }
  }
  return {};
}

}  // namespace clwitness::live
