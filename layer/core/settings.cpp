#include "layer/core/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "layer/core/log.h"
#include "layer/os/environment.h"
#include "layer/os/process.h"

namespace clwitness::layer {
namespace {

constexpr std::uint32_t kDefaultBudget = 50'000;

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(number) : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::size_t unit =
      std::string_view("KMGT").find(std::toupper(static_cast<unsigned char>(text.back())));
  const int shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  if (shift != 0) text.remove_suffix(1);
  const auto number = parse_number<std::uint64_t>(text);
  if (!number || *number > UINT64_MAX >> shift) return std::nullopt;
  return *number << shift;
}

// A smaller ring would hold no more than the process's own record.
std::optional<std::uint64_t> parse_ring_size(std::string_view text) {
  constexpr std::uint64_t kSmallestRing = 64 << 10;
  const std::optional<std::uint64_t> size = parse_size(text);
  return size.value_or(0) != 0 ? std::max(*size, kSmallestRing) : size;
}

// In millionths, and 0 only for 0. The C library's parser would follow the program's locale.
std::optional<std::optional<std::uint32_t>> parse_percentage(std::string_view text) {
  constexpr std::size_t kDecimals = 4;
  if (text == "unlimited") return std::make_optional(std::optional<std::uint32_t>());
  if (text.ends_with('%')) text.remove_suffix(1);
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string digits(text.substr(0, point));
  digits += text.substr(std::min(point + 1, text.size()));
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) return {};
  const bool zero = digits.find_first_not_of('0') == std::string::npos;
  digits.resize(point + kDecimals, '0');
  const auto millionths = parse_number<std::uint32_t>(digits);
  if (!millionths || *millionths > 1'000'000) return {};
  return zero ? 0 : std::max<std::uint32_t>(*millionths, 1);
}

std::optional<WriteMode> parse_write_mode(std::string_view text) {
  if (text == "auto") return WriteMode::kAuto;
  if (text == "map") return WriteMode::kMap;
  if (text == "write") return WriteMode::kWrite;
  return std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
  return text == "0" || text == "1" ? std::optional(text == "1") : std::nullopt;
}

template <typename Value>
void read_variable(const char* name, std::optional<Value> (*parse)(std::string_view),
                   std::string_view expected, Value& value) {
  const std::string text = os::environment_text(name);
  if (text.empty()) return;
  const std::optional<Value> parsed = parse(text);
  if (parsed) value = *parsed;
  if (!parsed) log_warning("ignoring {}={}: expected {}", name, text, expected);
}

// The MPI variables come first, because mpirun inside a Slurm job passes on the job's own rank.
std::optional<std::uint32_t> read_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const auto rank = parse_number<std::uint32_t>(os::environment_text(name))) return rank;
  }
  return std::nullopt;
}

}  // namespace

Settings read_settings() {
  const std::string directory = os::environment_text("CLWITNESS_OUTPUT");
  Settings settings{
      .directory = os::absolute_path(directory.empty() ? "clwitness-traces" : directory),
      .run = os::environment_text("CLWITNESS_RUN"),
      .rank = read_rank()};
  read_variable("CLWITNESS_SAMPLE", parse_number<std::uint32_t>, "a whole number", settings.sample);
  read_variable("CLWITNESS_CALL_SITES", parse_switch, "0 or 1", settings.call_sites);
  read_variable("CLWITNESS_MAX_SIZE", parse_size, "a size such as 500M or 2G", settings.max_size);
  read_variable("CLWITNESS_KEEP_LAST", parse_ring_size, "a size such as 8M", settings.keep_last);
  read_variable("CLWITNESS_WRITE_MODE", parse_write_mode, "auto, map or write",
                settings.write_mode);
  read_variable("CLWITNESS_SERIALIZE", parse_switch, "0 or 1", settings.serialize);
  if (const auto repair = os::environment_text("CLWITNESS_REPAIR"); repair != "0") {
    settings.repair = repair;
  }
  // Each of these already says which commands are to be timed.
  if (settings.sample == 1 && !settings.serialize && settings.repair.empty()) {
    settings.budget = kDefaultBudget;
  }
  read_variable("CLWITNESS_BUDGET", parse_percentage, "a percentage from 0 to 100, or unlimited",
                settings.budget);
  read_variable("CLWITNESS_KEEP_SOURCE", parse_switch, "0 or 1", settings.keep_source);
  settings.capture = os::environment_text("CLWITNESS_CAPTURE");
  read_variable("CLWITNESS_CAPTURE_LIMIT", parse_size, "a size such as 2G", settings.capture_limit);
  read_variable("CLWITNESS_CAPTURE_WAIT", parse_number<std::uint32_t>, "a whole number",
                settings.capture_wait);
  return settings;
}

}  // namespace clwitness::layer
