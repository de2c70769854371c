#include "layer/opencl/capture/capturer.h"

#include <algorithm>
#include <tuple>

#include "layer/core/log.h"
#include "layer/core/trace_name.h"
#include "layer/opencl/stage/files.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer::capture {
namespace {

// Of one kernel. A program may give every launch another size.
constexpr std::size_t kMostVariants = 64;
// Each may have kept the program waiting.
constexpr int kMostAttempts = 4;
// What protobuf can read.
constexpr std::uint64_t kLargestCapture = INT32_MAX - (1 << 20);

struct Variant {
  std::string path;  // empty until it has a file
  std::uint64_t bytes = 0;
  std::uint64_t outcome = 0;  // the hash of the launch in the file
  int attempts = 0;
  int saved = 0;
  bool busy = false;
};

using Sizes = std::vector<std::size_t>;
using VariantKey = std::tuple<const Device*, std::uint64_t, Sizes, Sizes>;

// All under the objects' lock, but for a variant that its thread has made busy.
auto* const variants = new std::map<std::string, std::map<VariantKey, Variant>>;
std::uint64_t bytes_written = 0;
std::atomic<std::uint32_t> files_named{0};

// All past the limit share one, which holds the refusal.
Variant& variant_of(Launch& launch) {
  auto& known = (*variants)[launch.kernel];
  const VariantKey key{launch.queue->device, launch.program, launch.global_size, launch.local_size};
  if (known.contains(key) || known.size() < kMostVariants) return known[key];
  launch.refusal =
      "only its first " + std::to_string(kMostVariants) + " work sizes and builds are captured";
  return known[{}];
}

// The caller holds the lock.
bool user_event_is_unset(cl_context context) {
  // One that the program has released can hold back nothing that would ever run.
  std::erase_if(objects->unset_user_events, [](const auto& unset) {
    const EventEntry entry = event_table.get(unset.first);
    return entry.references == 0 || entry.queue != nullptr;
  });
  return std::ranges::any_of(objects->unset_user_events,
                             [&](const auto& unset) { return unset.second == context; });
}

// Counts the contents so far, less that of the file which they would replace.
void require_room(Launch& launch) {
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < launch.memory.size(); ++i) {
    const bool changed = !launch.after.empty() && launch.after[i] != launch.before[i];
    if (launch.memory[i].is_argument) bytes += launch.memory[i].size * (changed ? 2 : 1);
  }
  for (const Unit& unit : launch.recipe.units) bytes += unit.code->size();
  const std::string needs = "it takes " + std::to_string(bytes) + " bytes or more, and ";
  if (bytes > kLargestCapture) throw Refusal(needs + "one capture holds at most 2 GiB");
  const std::uint64_t limit = recorder_settings().capture_limit;
  const Locked locked(objects->lock);
  const std::uint64_t left = limit - std::min(limit, bytes_written - variant_of(launch).bytes);
  if (bytes > left) {
    throw Refusal(needs + std::to_string(left) + " are left of CLWITNESS_CAPTURE_LIMIT");
  }
}

template <typename Work>
void unless_refused(Launch& launch, Work work) {
  try {
    if (launch.refusal.empty()) work();
  } catch (const Refusal& refusal) {
    launch.refusal = refusal.what();
  } catch (const std::bad_alloc&) {
    launch.before = launch.after = {};
    launch.refusal = "there was too little memory";
  }
}

// Returns how long the file is; 0 if it could not be written.
std::uint64_t write_capture(const Launch& launch, const std::string& bytes, std::string& path) {
  const Settings& settings = recorder_settings();
  std::string tried = path;
  os::Error error = path.empty() ? EEXIST : write_private_file(path, bytes, true);
  while (error == EEXIST && path.empty()) {
    tried = settings.directory + "/" + trace_stem(settings) + "." + name_part(launch.kernel) + "." +
            std::to_string(++files_named) + ".clwc";
    error = write_private_file(tried, bytes);
  }
  if (error != 0) log_warning("cannot write {}: {}", tried, os::error_text(error));
  if (error == 0) path = tried;
  return error == 0 ? bytes.size() : 0;
}

// A launch that only repeats the one before it finds its output in place. So it cannot show what
// the kernel writes, and the earlier one stays.
std::string bytes_to_keep(const Launch& launch, Variant& variant) {
  const std::uint64_t earlier = std::exchange(variant.outcome, hash_of_outcome(launch));
  if (variant.saved != 0 && variant.outcome == earlier && launch.before == launch.after) {
    std::optional<std::string> kept = read_file(variant.path, variant.bytes);
    if (kept && kept->size() == variant.bytes) return marked_as_repeated(std::move(*kept));
  }
  return encode_capture(launch);
}

}  // namespace

bool is_wanted(std::string_view kernel) {
  // Which kernels are the top ones is known only at the end, when `run` removes the others.
  const std::string names = "," + recorder_settings().capture + ",";
  return names.find(",top,") != names.npos ||
         names.find("," + std::string(kernel) + ",") != names.npos;
}

std::unique_ptr<Launch> begin_capture(const LaunchCall& call, bool in_callback) {
  const Queue* queue = find_live_queue(call.queue);
  if (queue == nullptr || call.dimensions - 1 >= 3 || call.global == nullptr ||
      (call.event_count != 0 && call.events == nullptr)) {
    return nullptr;
  }
  const auto sizes = [&](const std::size_t* given) {
    return given != nullptr ? Sizes(given, given + call.dimensions) : Sizes();
  };
  const SharedKernelName name = kernel_table.get(call.kernel);
  auto launch =
      std::make_unique<Launch>(Launch{queue, "", name ? name->program : 0, sizes(call.offset),
                                      sizes(call.global), sizes(call.local)});
  if (std::ranges::count(launch->global_size, 0) != 0) return nullptr;
  std::vector<Argument> arguments;
  {
    const Locked locked(objects->lock);
    const auto kernel = objects->kernels.find(call.kernel);
    if (kernel == objects->kernels.end()) return nullptr;
    launch->kernel = kernel->second.name;
    Variant& variant = variant_of(*launch);
    if (variant.busy || variant.saved == 2 || variant.attempts == kMostAttempts) return nullptr;
    // What the program has yet to do may hold the launch back. A later one may be free.
    if (in_callback) launch->refusal = "a callback launched it";
    if (user_event_is_unset(kernel->second.context)) {
      launch->refusal = "it was launched while a user event had not been set";
    }
    if (!launch->refusal.empty() && !variant.path.empty()) return nullptr;
    arguments = kernel->second.arguments;
    variant.busy = true;
  }
  unless_refused(*launch, [&] {
    describe_launch(*launch, call.kernel, arguments);
    require_room(*launch);
    launch->before = take_snapshot(*launch, {call.events, call.event_count});
    launch->wait = 0;  // that was for earlier work
    require_no_pointers(*launch);
  });
  return launch;
}

void end_capture(Launch& launch, cl_int result) {
  Variant& variant = (Locked(objects->lock), variant_of(launch));
  std::uint64_t bytes = variant.bytes;
  if (result == CL_SUCCESS) {
    unless_refused(launch, [&] {
      launch.after = take_snapshot(launch, {});
      require_room(launch);
      bytes = write_capture(launch, bytes_to_keep(launch, variant), variant.path);
      if (bytes != 0) ++variant.saved;
    });
    if (variant.saved == 0 && !launch.refusal.empty()) {
      bytes = write_capture(launch, encode_capture(launch), variant.path);
    }
    ++variant.attempts;
  }
  const Locked locked(objects->lock);
  bytes_written += bytes - variant.bytes;
  variant.bytes = bytes;
  variant.busy = false;
}

}  // namespace clwitness::layer::capture
