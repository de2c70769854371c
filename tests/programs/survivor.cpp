// A program that dies, forks or misbehaves in the way that its first argument names.
//
// It counts, in the file that SURVIVOR_PROGRESS names, the launches that have returned and those
// that it has waited for: what a trace must hold however the process ends.

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <map>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/programs/session.h"

namespace {

struct Progress {
  std::atomic<std::uint64_t> returned;
  std::atomic<std::uint64_t> waited;
};

Progress* progress = nullptr;
char** arguments = nullptr;
std::atomic<long> allocations{0};

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atol(text) : 0;
}

long number() { return std::atol(arguments[2]); }

void launch(const Session& session, cl_command_queue queue, long count, cl_event* last = nullptr) {
  for (long i = 1; i <= count; ++i) {
    require(session.launch(queue, i == count ? last : nullptr), "launch");
    ++progress->returned;
  }
}

void work(const Session& session, cl_command_queue queue, long count, long batch = 10) {
  for (long done = 0; done < count; done += batch) {
    launch(session, queue, batch);
    require(clFinish(queue), "clFinish");
    progress->waited += batch;
  }
}

void require_flag_hidden(cl_command_queue queue) {
  cl_command_queue_properties properties = 1;
  clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr);
  require(static_cast<cl_int>(properties), "hiding the flag");
}

void require_success_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  require(status, "a child");
}

void on_threads(long count, auto action) {
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) thread = std::thread(action);
  for (std::thread& thread : threads) thread.join();
}

// Ways to learn that `last`, and all before it on `queue`, are complete.
using Wait = void (*)(const Session&, cl_command_queue queue, cl_event last);
const std::map<std::string_view, Wait> kWaits = {
    {"finish", [](auto&, auto queue, auto) { clFinish(queue); }},
    {"wait", [](auto&, auto, auto last) { clWaitForEvents(1, &last); }},
    {"finish-elsewhere", [](auto&, auto queue, auto) { on_threads(1, [&] { clFinish(queue); }); }},
    {"read",
     [](auto& session, auto queue, auto) {
       cl_uint cell = 0;
       clEnqueueReadBuffer(queue, session.buffer, CL_TRUE, 0, 4, &cell, 0, nullptr, nullptr);
     }},
    {"poll",
     [](auto&, auto queue, auto last) {
       for (cl_int status = CL_QUEUED; status != CL_COMPLETE;) {
         clFlush(queue);
         clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
       }
     }},
    {"callback",
     [](auto&, auto queue, auto last) {
       static std::atomic<bool> called{false};
       clSetEventCallback(
           last, CL_COMPLETE, [](cl_event, cl_int, void*) { called = true; }, nullptr);
       for (clFlush(queue); !called;) std::this_thread::yield();
     }},
    {"other-queue",
     [](auto& session, auto queue, auto last) {
       cl_command_queue other = session.new_queue();
       clFlush(queue);
       session.launch(other, nullptr, last);
       clFinish(other);
     }},
};

// Leaves 50 commands waited for in the way that the second argument names, and 7 held back.
void prepare_to_die(const Session& session) {
  cl_command_queue queue = session.new_queue();
  cl_event last = nullptr;
  launch(session, queue, 50, &last);
  kWaits.at(arguments[2])(session, queue, last);
  progress->waited += 50;
  session.launch(queue, nullptr, clCreateUserEvent(session.context, nullptr));
  ++progress->returned;
  launch(session, queue, 6);
}

void close_and_reuse_descriptors(const Session& session) {
  cl_command_queue queue = session.new_queue();
  work(session, queue, 100);
  for (int descriptor = 0; descriptor < 256; ++descriptor) close(descriptor);
  work(session, queue, 5000);
  const int victim = open(arguments[2], O_WRONLY | O_CREAT, 0600);
  require(victim, "getting descriptor 0");
  for (int descriptor = 1; descriptor < 256; ++descriptor) dup2(victim, descriptor);
  work(session, queue, 5000);
}

void fork_while_busy(const Session& session) {
  cl_command_queue inherited = session.new_queue();
  std::atomic<bool> stop{false};
  std::thread busy([&] {
    while (!stop) work(session, inherited, 10);
  });
  for (long i = 0; i < number(); ++i) {
    const pid_t child = fork();
    if (child == 0) {
      require_flag_hidden(inherited);
      // Every other child has no use for OpenCL, and must leave no trace.
      if (i % 2 == 0) work(session, inherited, 1000);
      std::exit(0);
    }
    require_success_of(child);
  }
  stop = true;
  busy.join();
}

void start_copy(const Session& session, bool replace) {
  cl_command_queue queue = session.new_queue();
  work(session, queue, 100);
  const char* words[] = {arguments[0], "work", "30", nullptr};
  auto* const list = const_cast<char**>(words);
  if (replace) execv(words[0], list);
  pid_t child = 0;
  require(posix_spawn(&child, words[0], nullptr, nullptr, list, environ), "posix_spawn");
  work(session, queue, 100);
  require_success_of(child);
}

void print_steady_allocations(const Session& session) {
  cl_command_queue queue = session.new_queue();
  work(session, queue, 100'000, 100);
  const long before = allocations;
  work(session, queue, number(), 100);
  std::printf("%ld\n", allocations - before);
}

// Waits for a kernel by asking for its END until there is one.
void spin_on_counter(const Session& session) {
  cl_command_queue queue = session.new_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_event last = nullptr;
  launch(session, queue, 1, &last);
  clFlush(queue);
  cl_ulong end = 0;
  while (clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != 0) {
  }
}

void finish_unheard_callback(const Session& session) {
  cl_command_queue queue = session.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event last = nullptr;
  launch(session, queue, 3, &last);
  clSetEventCallback(
      last, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr);
  clFinish(queue);
  progress->waited += 3;
  _exit(0);
}

// Each launch takes some 3 kB of trace.
void launch_with_long_wait_lists(const Session& session) {
  cl_command_queue queue = session.new_queue();
  cl_event first = nullptr;
  launch(session, queue, 1, &first);
  const std::vector<cl_event> list(1024, first);
  const std::size_t one = 1;
  for (; progress->returned < static_cast<std::uint64_t>(number()); ++progress->returned) {
    clEnqueueNDRangeKernel(queue, session.kernel, 1, nullptr, &one, nullptr, list.size(),
                           list.data(), nullptr);
  }
  clReleaseEvent(first);
}

using Scenario = void (*)(const Session&);
const std::map<std::string_view, Scenario> kScenarios = {
    {"work",
     [](auto& session) {
       cl_command_queue queue = session.new_queue();
       work(session, queue, number());
       require_flag_hidden(queue);
     }},
    {"never-wait", [](auto& session) { launch(session, session.new_queue(), number()); }},
    {"endless",
     [](auto& session) {
       on_threads(number(), [&] { work(session, session.new_queue(), LONG_MAX); });
     }},
    {"segfault",
     [](auto& session) {
       prepare_to_die(session);
       *static_cast<volatile char*>(mmap(nullptr, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 0;
     }},
    {"abort", [](auto& session) { prepare_to_die(session), std::abort(); }},
    {"_exit", [](auto& session) { prepare_to_die(session), _exit(3); }},
    {"fork", fork_while_busy},
    {"exec", [](auto& session) { start_copy(session, true); }},
    {"spawn", [](auto& session) { start_copy(session, false); }},
    {"descriptors", close_and_reuse_descriptors},
    {"threads",
     [](auto& session) {
       cl_command_queue queue = session.new_queue();
       for (long i = 0; i < number(); i += 4) on_threads(4, [&] { work(session, queue, 2, 2); });
     }},
    {"spin-on-counter", spin_on_counter},
    {"unheard-callback", finish_unheard_callback},
    {"long-lists", launch_with_long_wait_lists},
    {"allocations", print_steady_allocations},
};

}  // namespace

// These take the place of the C library's functions, for the layer too.
extern "C" {

// The Nth write is cut at a page boundary, by a kill or by a full disk.
ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  static std::atomic<long> writes{0};
  const long count = ++writes;
  const long full_from = setting("SURVIVOR_FULL_AT_WRITE");
  const bool killed = count == setting("SURVIVOR_KILL_AT_WRITE");
  const bool grows = lseek(descriptor, 0, SEEK_END) <= offset;
  if (full_from != 0 && count > full_from && grows) return errno = ENOSPC, -1;
  if (count == full_from && grows) size = size / 2 + 1;
  if (killed) size = size / 8192 * 4096;
  const ssize_t written = syscall(SYS_pwrite64, descriptor, bytes, size, offset);
  if (killed) raise(SIGKILL);
  return written;
}

int fstatfs(int descriptor, struct statfs* system) noexcept {
  const int result = syscall(SYS_fstatfs, descriptor, system);
  if (const long type = setting("SURVIVOR_FILE_SYSTEM")) system->f_type = type;
  return result;
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* __libc_malloc(size_t size);
void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
#endif
}

int main(int /*argc*/, char** argv) {
  arguments = argv;
  const int file = open(std::getenv("SURVIVOR_PROGRESS"), O_RDWR | O_CLOEXEC);
  progress = static_cast<Progress*>(
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  close(file);

  // The layer has been loaded by then, but has not yet made its file.
  cl_uint platforms = 0;
  clGetPlatformIDs(0, nullptr, &platforms);
  if (const char* directory = std::getenv("SURVIVOR_CHDIR")) require(chdir(directory), "chdir");
  static const Session session;
  kScenarios.at(argv[1])(session);
}
