#include "tools/launch/worker.h"

#include <array>
#include <cstdio>
#include <map>

#include "tools/base/error.h"
#include "tools/os/system.h"

namespace clwitness {
namespace {

std::map<std::string, Worker::Work>& registered_work() {
  static std::map<std::string, Worker::Work> work;
  return work;
}

std::string read_request() {
  std::string request;
  std::array<char, 4096> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), stdin)) {
    request.append(block.data(), size);
  }
  return request;
}

}  // namespace

Worker::Worker(const char* name, Work work) : name_(name) { registered_work()[name] = work; }

os::ChildResult Worker::run(const std::string& request, const os::EnvironmentChanges& changes,
                            std::chrono::milliseconds time_limit) const {
  return os::run_child({.command = {os::own_executable().string(), "worker", name_},
                        .environment = changes,
                        .input = request,
                        .time_limit = time_limit,
                        .shows_errors = true});
}

int Worker::serve(const std::string& name) {
  const auto work = registered_work().find(name);
  if (work == registered_work().end()) throw InputError("there is no worker '" + name + "'");
  os::end_with_parent();
  std::FILE* output = os::take_standard_output();
  int exit_code = 0;
  std::string answer;
  try {
    answer = work->second(read_request());
  } catch (const std::exception& error) {
    answer = error.what();
    exit_code = kThrew;
  }
  std::fwrite(answer.data(), 1, answer.size(), output);
  std::fclose(output);
  return exit_code;
}

}  // namespace clwitness
