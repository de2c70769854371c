// Uses protobuf and spdlog around its OpenCL work, and prints their process-wide state.

#include <spdlog/spdlog.h>

#include "clwitness/v1/trace.pb.h"
#include "tests/programs/session.h"

int main() {
  spdlog::set_pattern("host %l: %v");
  spdlog::set_level(spdlog::level::debug);
  clwitness::v1::Thread message;
  message.set_name("before");

  const Session session;
  cl_command_queue queue = session.new_queue();
  require(session.launch(queue), "launch");
  require(clFinish(queue), "clFinish");

  int loggers = 0;
  spdlog::apply_all([&](const auto&) { ++loggers; });
  spdlog::debug("{} logger", loggers);
  spdlog::debug("{} of {} bytes", message.GetTypeName(), message.SerializeAsString().size());
}
