#include "tools/bench/run_captures.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>

#include "tools/base/text.h"
#include "tools/bench/capture_reader.h"
#include "tools/os/program.h"

namespace clwitness::bench {
namespace {

constexpr std::size_t kMostTopKernels = 8;
constexpr double kLeastTopShare = 0.02;  // of all kernels' time

std::set<std::string> lesser_kernels(const RunVerdict& verdict) {
  std::map<std::string, double> times;
  double total = 0;
  for (const DurationRow& row : verdict.durations) {
    const std::optional<double> time = row.total.all.time();
    if (!row.kind.is_kernel() || !time) continue;
    times[row.kind.name] += *time;
    total += *time;
  }
  std::vector<std::pair<double, std::string>> ranked;
  ranked.reserve(times.size());
  for (const auto& [name, time] : times) ranked.emplace_back(time, name);
  std::ranges::sort(ranked, std::greater());
  std::set<std::string> lesser;
  for (std::size_t i = 1; i < ranked.size(); ++i) {
    if (i >= kMostTopKernels || ranked[i].first < kLeastTopShare * total) {
      lesser.insert(ranked[i].second);
    }
  }
  return lesser;
}

}  // namespace

std::string settle_captures(const RecordingRequest& request, const Recording& recording,
                            const RunVerdict& verdict) {
  const auto option = request.settings.find("CLWITNESS_CAPTURE");
  if (option == request.settings.end()) return "";
  std::set<std::string> missing;
  boost::split(missing, option->second.value_or(""), boost::is_any_of(","));
  std::set<std::string> unwanted = lesser_kernels(verdict);
  std::erase_if(unwanted, [&](const std::string& name) { return missing.contains(name); });
  missing.erase("top");

  std::map<std::string, std::string> refusals;
  std::set<std::string> kernels;
  std::size_t count = 0;
  for (const std::filesystem::path& file : captures_in(request.output)) {
    if (file.filename().string().find('.' + recording.mark + '.') == std::string::npos) continue;
    const Capture capture = read_capture(file);
    const std::string name = valid_utf8(capture.kernel());
    missing.erase(name);
    if (unwanted.contains(name)) {
      std::filesystem::remove(file);
    } else if (!capture.refusal().empty()) {
      refusals[name] = capture.refusal();
    } else {
      kernels.insert('`' + name + '`');
      ++count;
    }
  }
  std::string text;
  const auto say = [&](const std::string& sentence) { text += wrapped(printable(sentence), 0); };
  if (!missing.empty()) {
    say(fmt::format("No launch of a kernel named `{}` was seen.", boost::join(missing, "` or `")));
  }
  for (const auto& [name, why] : refusals) {
    say(fmt::format("A launch of `{}` was not captured: {}.", name, why));
  }
  if (count == 0) return text.empty() ? "No launch was seen, so none was captured.\n" : text;
  say(
      fmt::format("Saved {} of {}. Each is an early launch, which may not be a typical one. "
                  "Capturing slowed this run down.",
                  counted(count, "capture"), listed({kernels.begin(), kernels.end()})));
  return text + fmt::format("To time them with no counter: $ clwitness bench {}\n",
                            printable(os::shell_word(request.output.string())));
}

}  // namespace clwitness::bench
