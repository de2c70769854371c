#include "layer/opencl/capture/capturer.h"

namespace clwitness::layer::capture {
namespace {

struct SafeCallback {
  EventFunction function;
  void* data;
  std::atomic<std::uint32_t> setting_thread;  // 0 once the call has returned
  std::atomic<int> owners{2};                 // the call and the driver
  std::optional<cl_int> due;

  void let_go() {
    if (--owners == 0) delete this;
  }
};

void CL_CALLBACK on_safe_callback(cl_event event, cl_int status, void* data) {
  auto* callback = static_cast<SafeCallback*>(data);
  if (callback->setting_thread == os::thread_id()) {
    callback->due = status;
  } else {
    callback->function(event, status, callback->data);
  }
  callback->let_go();
}

// False if there is no memory or no thread for it.
bool call_elsewhere(const cl_icd_dispatch& beneath, cl_event event, cl_int status,
                    EventFunction function, void* data) {
  bool posted = false;
  const auto post = [&] {
    beneath.clRetainEvent(event);
    static auto* const thread = new CallbackThread;
    thread->catch_up(thread->post([=, &beneath] {
      function(event, status, data);
      if (!exit_has_begun()) beneath.clReleaseEvent(event);
    }));
    posted = true;
  };
  unnoticed(post, [&](const std::exception&) { beneath.clReleaseEvent(event); });
  return posted;
}

}  // namespace

cl_int set_callback_safely(const cl_icd_dispatch& beneath, cl_event event, cl_int trigger,
                           EventFunction function, void* data) {
  auto* callback = function != nullptr ? new (std::nothrow)
                                             SafeCallback{function, data, os::thread_id()}
                                       : nullptr;
  if (callback == nullptr) return beneath.clSetEventCallback(event, trigger, function, data);
  const cl_int result = beneath.clSetEventCallback(event, trigger, on_safe_callback, callback);
  callback->setting_thread = 0;
  const std::optional<cl_int> due = callback->due;
  if (result != CL_SUCCESS) --callback->owners;
  callback->let_go();
  if (due && !call_elsewhere(beneath, event, *due, function, data)) function(event, *due, data);
  return result;
}

}  // namespace clwitness::layer::capture
