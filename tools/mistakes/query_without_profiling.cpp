#include "tools/mistakes/mistakes.h"

namespace clwitness {

const Mistake kQueryWithoutProfiling = {
    [](const Readings& readings, std::span<const Finding> /*faults*/) {
      return find_slips(readings, QuerySlip::kNoProfiling, kQueryWithoutProfiling.page,
                        "on a queue that it made without profiling");
    },
    {.id = "query-without-profiling",
     .level = Level::kAdvice,
     .summary = "The program reads counters from a queue made without profiling.",
     .specification = "clGetEventProfilingInfo returns CL_PROFILING_INFO_NOT_AVAILABLE unless the "
                      "queue was made with CL_QUEUE_PROFILING_ENABLE.",
     .proof = "The program queried an event of a queue that it made without the flag. It gets the "
              "same answer as it would without clwitness.",
     .consequence =
         "On most drivers the output keeps its old content, which the program then takes "
         "for a time. A few answer anyway, and hide the mistake until the program moves.",
     .remedy =
         "Create the queue with CL_QUEUE_PROFILING_ENABLE, and check the query's return code.",
     .example =
         "clCreateCommandQueue(context, device, 0, &error), then a query of START: error -7.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
