#include "tools/mistakes/mistakes.h"

namespace clwitness {

const Mistake kQueryBeforeComplete = {
    [](const Readings& readings, std::span<const Finding> /*faults*/) {
      return find_slips(readings, QuerySlip::kTooEarly, kQueryBeforeComplete.page,
                        "before completion");
    },
    {.id = "query-before-complete",
     .level = Level::kAdvice,
     .summary = "The program reads the counters of an unfinished command.",
     .specification = "clGetEventProfilingInfo returns CL_PROFILING_INFO_NOT_AVAILABLE until the "
                      "command's status is CL_COMPLETE.",
     .proof = "The program queried an event that had not been seen complete, and got an error or "
              "another value than the final one.",
     .consequence = "The result is uninitialised or half-finished, and changes from run to run.",
     .remedy = "Call clWaitForEvents or clFinish first. clFlush is not enough, and on some drivers "
               "neither is a blocking read behind the command.",
     .example = "clEnqueueNDRangeKernel, clFlush, then a query of END: error -7.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
