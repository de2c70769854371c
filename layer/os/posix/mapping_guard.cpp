#include "layer/os/mapping_guard.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <new>
#include <utility>

#include "layer/os/lock.h"
#include "layer/os/process.h"

namespace clwitness::layer::os {
namespace {

// Never freed, since the handler walks the list without a lock. Unused while `pages` is null.
struct GuardedMapping {
  std::atomic<char*> pages{nullptr};
  std::atomic<std::size_t> size{0};
  std::atomic<std::atomic<bool>*> lost{nullptr};
  GuardedMapping* older = nullptr;
};

Lock guard_lock;
std::atomic<GuardedMapping*> newest_mapping{nullptr};

// A program's handler may itself pass signals on to the one that it replaced, which is ours. So
// each time that we get in front, it is as a function of its own, with its own successor.
constexpr std::size_t kMostHandlers = 8;
std::array<struct sigaction, kMostHandlers> successors;
std::size_t handler_count = 0;

GuardedMapping* find_mapping(const char* pages) {
  GuardedMapping* mapping = newest_mapping;
  while (mapping != nullptr && mapping->pages != pages) mapping = mapping->older;
  return mapping;
}

bool replace_mapping_at(const char* address) {
  for (GuardedMapping* mapping = newest_mapping; mapping != nullptr; mapping = mapping->older) {
    char* pages = mapping->pages;
    const std::size_t size = mapping->size;
    const bool holds = pages != nullptr && address >= pages && address < pages + size;
    if (!holds || mapping->pages != pages) continue;
    *mapping->lost.load() = true;
    return mmap(pages, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) != MAP_FAILED;
  }
  return false;
}

void restore_default_action() {
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  sigaction(SIGBUS, &action, nullptr);
}

// Does what the system would have done with `action`.
void pass_on(const struct sigaction& action, bool is_fault, siginfo_t* info, void* context) {
  if (action.sa_handler == SIG_IGN && !is_fault) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    restore_default_action();
    raise(SIGBUS);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) restore_default_action();
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(SIGBUS, info, context);
  } else {
    action.sa_handler(SIGBUS);
  }
}

template <std::size_t kIndex>
void on_bus_error(int /*signal*/, siginfo_t* info, void* context) {
  const bool is_fault = info->si_code >= BUS_ADRALN && info->si_code <= BUS_OBJERR;
  {
    const ErrnoKeeper errno_keeper;
    if (is_fault && replace_mapping_at(static_cast<const char*>(info->si_addr))) return;
  }
  pass_on(successors[kIndex], is_fault, info, context);
}

constexpr auto kHandlers = []<std::size_t... kIndices>(std::index_sequence<kIndices...>) {
  return std::array{&on_bus_error<kIndices>...};
}
(std::make_index_sequence<kMostHandlers>());

void get_in_front() {
  struct sigaction current {};
  if (sigaction(SIGBUS, nullptr, &current) != 0) return;
  if (std::ranges::count(kHandlers, current.sa_sigaction) != 0) return;

  const auto is_current = [&](const struct sigaction& known) {
    return known.sa_handler == current.sa_handler && known.sa_flags == current.sa_flags;
  };
  const std::size_t index =
      std::find_if(successors.begin(), successors.begin() + handler_count, is_current) -
      successors.begin();
  if (index == kMostHandlers) return;
  if (index == handler_count) successors[handler_count++] = current;

  struct sigaction ours = current;
  ours.sa_sigaction = kHandlers[index];
  ours.sa_flags = (current.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGBUS, &ours, nullptr);
}

}  // namespace

bool can_guard_this_thread() {
  sigset_t blocked;
  return pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, SIGBUS) == 0;
}

bool guard_mapping(char* pages, std::size_t size, std::atomic<bool>& lost) {
  const Locked locked(guard_lock);
  GuardedMapping* mapping = find_mapping(nullptr);
  if (mapping == nullptr) {
    mapping = new (std::nothrow) GuardedMapping{.older = newest_mapping};
    if (mapping == nullptr) return false;
    newest_mapping = mapping;
  }
  mapping->size = size;
  mapping->lost = &lost;
  mapping->pages = pages;
  get_in_front();
  return true;
}

void unguard_mapping(char* pages) {
  if (GuardedMapping* mapping = find_mapping(pages)) mapping->pages = nullptr;
}

void renew_mapping_guard() {
  if (newest_mapping == nullptr) return;
  if (const Locked locked(guard_lock, 0); locked) get_in_front();
}

}  // namespace clwitness::layer::os
