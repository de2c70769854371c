#include "layer/core/trace_name.h"

#include <algorithm>

#include "layer/os/process.h"

namespace clwitness::layer {

std::string name_part(std::string text) {
  constexpr std::size_t kLongest = 64;
  text.resize(std::min(text.size(), kLongest));
  const auto unsafe = [](char c) {
    return !(c >= '0' && c <= '9') && !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') &&
           c != '-';
  };
  std::ranges::replace_if(text, unsafe, '_');
  return text.empty() || text.starts_with('-') ? "_" + text : text;
}

std::string trace_stem(const Settings& settings) {
  const std::string host = os::host_name();
  std::string stem =
      name_part(os::program_name()) + "." + name_part(host.substr(0, host.find('.')));
  if (settings.rank) stem += ".rank" + std::to_string(*settings.rank);
  stem += "." + std::to_string(os::process_id());
  return settings.run.empty() ? stem : stem + "." + name_part(settings.run);
}

}  // namespace clwitness::layer
