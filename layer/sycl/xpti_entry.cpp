// The two functions that XPTI's dispatcher looks for in each library of XPTI_SUBSCRIBERS.
#include <new>
#include <string_view>

#include "layer/core/log.h"
#include "layer/os/environment.h"
#include "layer/os/export.h"
#include "layer/os/library.h"
#include "layer/os/process.h"
#include "layer/sycl/subscriber.h"

namespace clwitness::layer::sycl {
namespace {

// XPTI's trace_point_type_t::function_with_args_begin, and its end.
constexpr std::uint16_t kCallBegins = 14 << 1;
constexpr std::uint16_t kCallEnds = kCallBegins | 1;

void on_notification(std::uint16_t type, void* /*parent*/, void* /*event*/,
                     std::uint64_t /*instance*/, const void* data) {
  const auto& announcement = *static_cast<const Announcement*>(data);
  type == kCallBegins ? call_begins(announcement) : call_ends(announcement);
}

class Dispatcher {
 public:
  // The one that the runtime has loaded, which need not be the one that this was built with.
  Dispatcher() {
    const os::Library library =
        os::find_loaded_library(os::environment_text("XPTI_FRAMEWORK_DISPATCHER"));
    usable_ = library != nullptr && os::find_symbol(library, "xptiRegisterStream", stream_id_) &&
              os::find_symbol(library, "xptiRegisterCallback", add_callback_) &&
              os::find_symbol(library, "xptiCheckTraceEnabled", has_callback_);
    if (!usable_) log_warning("SYCL calls are not recorded: {}", os::take_library_error());
  }

  bool usable() const { return usable_; }
  bool has_subscriber(const char* stream) const { return has_callback_(stream_id_(stream), 0); }
  bool subscribe(const char* stream) const {
    return add_callback_(stream_id_(stream), kCallBegins, on_notification) == 0 &&
           add_callback_(stream_id_(stream), kCallEnds, on_notification) == 0;
  }

 private:
  bool usable_ = false;
  std::uint8_t (*stream_id_)(const char* stream) = nullptr;
  std::int32_t (*add_callback_)(std::uint8_t, std::uint16_t, decltype(&on_notification)) = nullptr;
  bool (*has_callback_)(std::uint8_t stream, std::uint16_t type) = nullptr;
};

// A second copy of Unified Runtime starts the same streams again, hence the statics.
void start_stream(const char* stream) {
  const std::string_view name = stream;
  if (name != "ur.call" && name != "ur.call.debug") return;
  static const Dispatcher dispatcher;
  static const bool started = dispatcher.usable() && start_subscriber();
  if (!started) return;
  if (name == "ur.call") {
    [[maybe_unused]] static const bool subscribed = dispatcher.subscribe(stream);
  } else {
    // This stream is much slower. Once it has a subscriber, all calls go there instead.
    [[maybe_unused]] static const bool subscribed =
        dispatcher.has_subscriber(stream) && dispatcher.subscribe(stream);
  }
}

}  // namespace
}  // namespace clwitness::layer::sycl

CLWITNESS_EXPORT void xptiTraceInit(unsigned /*major_version*/, unsigned /*minor_version*/,
                                    const char* /*version*/, const char* stream) noexcept try {
  const clwitness::layer::os::ErrnoKeeper errno_keeper;
  if (stream != nullptr) clwitness::layer::sycl::start_stream(stream);
} catch (const std::bad_alloc&) {
  // The program runs unrecorded.
}

// The trace outlasts the stream, since OpenCL calls may follow.
CLWITNESS_EXPORT void xptiTraceFinish(const char* /*stream*/) noexcept {}
