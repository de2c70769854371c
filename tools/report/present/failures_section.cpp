#include "tools/base/text.h"
#include "tools/model/shape_text.h"
#include "tools/report/present/sections.h"

namespace clwitness {
namespace {

// What the first such call asked for.
std::string request_text(const FailureKind& kind, const FailureCount& first) {
  if (first.bytes > 0) return bytes_text(static_cast<double>(first.bytes));
  if (first.global_size.empty()) {
    return first.program != 0 && kind.kernel.empty() ? "program " + hash_text(first.program) : "";
  }
  return "global " + size_text(first.global_size) +
         (first.local_size.empty() ? "" : ", local " + size_text(first.local_size));
}

}  // namespace

Section failures_section(const Report& report) {
  Section section{"errors", "What failed?"};
  Listing table{.key = "failures",
                .title = "Failures",
                .first_screen = {"function", "kernel", "error", "count", "stage", "request"}};
  std::uint64_t refused = 0;
  std::uint64_t failed_later = 0;
  for (const auto& [kind, failures] : report.analysis.failures.counts()) {
    (kind.refused ? refused : failed_later) += failures.count;
    table.add_row()
        .text("function", "function", kind.function)
        .name("kernel", "kernel", kind.kernel)
        .text("error", "error", kind.error)
        .count("count", "count", failures.count)
        .text("stage", heading_if(!kind.refused, "failed in"), kind.refused ? "call" : "execution")
        .text("request", "first asked for", request_text(kind, failures))
        .time("first_ns", "first at", only_if(is_known(failures.first), failures.first));
  }
  table.sort_descending("count");
  section.tables = {std::move(table)};
  std::vector<std::string> parts;
  if (refused > 0) parts.push_back(counted(refused, "call") + " returned an error");
  if (failed_later > 0) {
    parts.push_back(counted(failed_later, "command") + " failed after being enqueued");
  }
  if (!parts.empty()) section.say("failures", listed(parts) + ".", Prominence::kHeadline);
  return section;
}

}  // namespace clwitness
