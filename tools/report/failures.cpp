// "What failed?": calls that returned an error, and commands that ended in one. Programs often
// ignore both.

#include "tools/model/error_name.h"
#include "tools/model/shape_text.h"
#include "tools/report/question.h"

namespace clwitness {
namespace {

std::string request_text(const Shape& shape) {
  if (shape.bytes > 0) return bytes_text(shape.bytes);
  if (shape.global_size.empty()) {
    return shape.program != 0 && shape.name.empty() ? "program " + hash_text(shape.program) : "";
  }
  return "global " + size_text(shape.global_size) +
         (shape.local_size.empty() ? "" : ", local " + size_text(shape.local_size));
}

class Failures : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    const Table& table = trace.table();
    for (CommandId id = 0; table.info.commands.failed > 0 && id < table.commands.size; ++id) {
      if (table.commands.outcome[id] != Outcome::kFailed) continue;
      const Command command = table.command(id);
      if (!trace.has(id)) continue;
      count(*command.shape, error_name(command), command.result != 0, command.entered);
    }
    for (std::uint64_t index = 0; index < table.calls.size; ++index) {
      if (table.calls.result[index] == 0) continue;
      const Call call = table.call(index);
      if (!trace.has(call.region, {call.entered, call.returned})) continue;
      count({.function = std::string(call.function),
             .name = std::string(call.name),
             .program = call.program,
             .bytes = call.bytes},
            error_name(call.result), true, call.entered);
    }
  }

  void answer(const ReportedRun& /*run*/, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(
        Section{.key = "errors", .question = "What failed?", .name = "Errors"});
    Listing table{.key = "failures",
                  .title = "Failures",
                  .ranked = true,
                  .first_screen = {"function", "kernel", "error", "count", "stage", "request"}};
    for (const auto& [what, failure] : heaviest_entries(failures_, &Failure::count, section)) {
      const auto& [function, kernel, error, refused] = what;
      table.add_row()
          .text("function", "function", function)
          .name("kernel", "kernel", kernel)
          .text("error", "error", error)
          .count("count", "count", failure.count)
          .text("stage", heading_if(!refused, "failed in"), refused ? "call" : "execution")
          .text("request", "first asked for", failure.request)
          .time("first_ns", "first at", only_if(is_known(failure.first), failure.first));
    }
    section.tables = {std::move(table)};
    std::vector<std::string> parts;
    if (refused_ > 0) parts.push_back(counted(refused_, "call") + " returned an error");
    if (failed_ > 0) parts.push_back(counted(failed_, "command") + " failed after being enqueued");
    if (!parts.empty()) section.say("failures", listed(parts) + ".", Prominence::kHeadline);
  }

 private:
  // The details are those of the first.
  struct Failure {
    std::uint64_t count = 0;
    HostTime first = kNoTime;
    std::string request;
  };

  void count(const Shape& shape, std::string error, bool refused, HostTime time) {
    ++(refused ? refused_ : failed_);
    Failure& failure = failures_[{shape.function, shape.name, std::move(error), refused}];
    if (++failure.count == 1) failure = {1, time, request_text(shape)};
  }

  std::map<std::tuple<std::string, std::string, std::string, bool>, Failure> failures_;
  std::uint64_t refused_ = 0;
  std::uint64_t failed_ = 0;  // later
};

}  // namespace

std::unique_ptr<Question> failures_question() { return std::make_unique<Failures>(); }

}  // namespace clwitness
