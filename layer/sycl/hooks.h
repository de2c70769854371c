#pragma once

#include "layer/sycl/call.h"

namespace clwitness::layer::sycl {

// enqueue_hooks.cpp
extern const Hook kEnqueue;
extern const Hook kLaunchKernel;
extern const Hook kCreateKernel;

// submit_time.cpp
extern const Hook kReadTimer;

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
