#pragma once

#include <optional>
#include <string_view>

#include "layer/sycl/call.h"

namespace clwitness::layer::sycl {

// functions.cpp
void add_function_names(ProcessRecord& process);
// Null when the recorder has no hook for it.
const Function* find_function(std::string_view name);
// Nothing when the release does not name all that the hook reads.
std::optional<Signature> read_signature(const Function& function, std::uint32_t id,
                                        const Vocabulary& vocabulary);

// enqueue_hooks.cpp
extern const Hook kEnqueue;
extern const Hook kLaunchKernel;
extern const Hook kCreateKernel;

// submit_time.cpp
extern const Hook kReadTimer;
// The submit time that the runtime has kept for the command that this call enqueued. None when
// that is in doubt, as for a command that waited for a host task.
SubmitTime claim_submit_time(const Call& call);
// A wait ends a submission, unless it is the runtime's own, for a transfer that a kernel needs.
void forget_submit_time(const Call& call);

// queue_hooks.cpp
extern const Hook kCreateQueue;
extern const Hook kWrapNativeQueue;
extern const Hook kRetainQueue;
extern const Hook kReleaseQueue;
extern const Hook kFlushQueue;
extern const Hook kFinishQueue;
extern const Hook kBeginCapture;
extern const Hook kEndCapture;
extern const Hook kShutDown;

// event_hooks.cpp
extern const Hook kCreateReusableEvent;
extern const Hook kRetainEvent;
extern const Hook kReleaseEvent;
extern const Hook kWaitForEvents;
extern const Hook kQueryEvent;
extern const Hook kQueryCounter;

// setup_hooks.cpp
extern const Hook kBuild;
extern const Hook kAllocate;

}  // namespace clwitness::layer::sycl
