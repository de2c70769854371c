#pragma once

#include "layer/opencl/repair/completion.h"
#include "layer/opencl/repair/stage.h"

// The stage's part in each function that it handles.
namespace clwitness::layer::repair {

Word on_enqueue(ProgramCall& call);

// event_handlers.cpp
Word on_create_user_event(ProgramCall& call);
Word on_set_user_event(ProgramCall& call);
Word on_retain_event(ProgramCall& call);
Word on_release_event(ProgramCall& call);
Word on_set_event_callback(ProgramCall& call);
Word on_get_event_info(ProgramCall& call);

// wait_handlers.cpp
Word on_flush(ProgramCall& call);
Word on_finish(ProgramCall& call);
Word on_wait_for_events(ProgramCall& call);
Word on_release_queue(ProgramCall& call);

// clock_handlers.cpp
Word on_get_profiling_info(ProgramCall& call);
Word on_get_timers(ProgramCall& call);

inline bool succeeded(Word result) { return from_word<cl_int>(result) == CL_SUCCESS; }

// Forwards a call between `before()` and `after(what before returned, result)`. That lives on the
// heap meanwhile, since nothing with a destructor may be on the stack.
template <typename Before, typename After>
Word forward_between(ProgramCall& call, Before before, After after) {
  using Context = decltype(before());
  Context* context = nullptr;
  guarded([&] { context = new Context(before()); });
  const Word result = call.forward();
  if (context != nullptr) guarded([&] { after(*std::unique_ptr<Context>(context), result); });
  return result;
}

}  // namespace clwitness::layer::repair
