#pragma once

#include <nlohmann/json.hpp>

#include "tools/live/runner.h"

namespace clwitness::live {

// A function that is called in a child process. Its arguments and its answer travel as JSON. A
// constant of this type at namespace scope registers it.
template <auto Function>
class Job;

template <typename Answer, typename... Parameters, Answer (*Function)(Parameters...)>
class Job<Function> {
 public:
  explicit Job(const char* name)
      : worker_(name, [](const std::string& request) {
          using Arguments = std::tuple<std::decay_t<Parameters>...>;
          return packed(std::apply(Function, Message::from_cbor(request).get<Arguments>()));
        }) {}

  // It is stopped once it takes the runner's timeout longer than `planned`.
  JobResult<Answer> operator()(Runner& runner, Recorder recorder, Nanoseconds planned,
                               const std::decay_t<Parameters>&... arguments) const {
    const auto [run, bytes] =
        runner.in_child(worker_, recorder, planned, packed(Message::array({arguments...})));
    JobResult<Answer> result = {run};
    if (run.finished()) Message::from_cbor(bytes).get_to(result.answer);
    return result;
  }

 private:
  using Message = nlohmann::json;

  static std::string packed(const Message& message) {
    std::string bytes;
    Message::to_cbor(message, bytes);
    return bytes;
  }

  Worker worker_;
};

}  // namespace clwitness::live
