#include <fmt/core.h>

#include "tools/base/text.h"
#include "tools/mistakes/mistakes.h"
#include "tools/model/error_name.h"

namespace clwitness {
namespace {

std::string_view likely_slip(const ProfilingQuery& query) {
  if (!query.event) return "The event was probably never set, or was released already.";
  return query.counter >= kCounterCount
             ? "The constant that it passed is none of the CL_PROFILING_COMMAND_* names."
             : "Its variable is probably 32 bits wide, where a counter needs a cl_ulong.";
}

std::vector<Finding> find_bad_arguments(const Readings& readings,
                                        std::span<const Finding> /*faults*/) {
  const Table& table = readings.table();
  Finding finding = finding_of(kQueryBadArgument.page);
  std::optional<ProfilingQuery> first;
  for (std::uint64_t index = 0; index < table.queries.size; ++index) {
    const ProfilingQuery query = table.query(index);
    if (readings.slip_of(query) != QuerySlip::kBadArgument) continue;
    ++finding.count;
    if (!first) first = query;
  }
  if (!first) return {};
  if (first->event) finding.device = table.shape_of(first->event->id).queue.device;
  finding.spoils_readings = true;
  finding.message = fmt::format(
      "{} of the program's {} calls of clGetEventProfilingInfo failed, the first with {}.",
      grouped(finding.count), grouped(table.queries.size), error_name(first->answer.error));
  finding.witness.argument = likely_slip(*first);
  return {finding};
}

}  // namespace

const Mistake kQueryBadArgument = {
    find_bad_arguments,
    {.id = "query-bad-argument",
     .level = Level::kAdvice,
     .summary = "The program's profiling queries fail on a wrong argument.",
     .specification =
         "clGetEventProfilingInfo returns CL_INVALID_VALUE for an unknown name or a variable "
         "smaller than a cl_ulong, and CL_INVALID_EVENT for what is no event.",
     .proof = "The program's query failed with such an error, though the counter could be read.",
     .consequence = "The output keeps its old content, which the program then takes for a time.",
     .remedy = "Read each counter into a cl_ulong, by a CL_PROFILING_COMMAND_* name, and check the "
               "query's return code.",
     .example = "cl_uint start; then a query of START with sizeof start: CL_INVALID_VALUE.",
     .scope = RulePage::Scope::kProgram}};

}  // namespace clwitness
