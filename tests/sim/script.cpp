#include "tests/sim/script.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string_view>

namespace clwitness::sim {
namespace {

template <typename Value>
using Words = std::map<std::string_view, Value>;

struct ModeWord {
  Mode::Kind kind;
  Number strength = 0;
  unsigned counters = 0b11111;
};

const Words<ModeWord> kModeWords = {
    {"query-error", {Mode::kQueryError, CL_PROFILING_INFO_NOT_AVAILABLE}},
    {"unwritten", {Mode::kUnwritten}},
    {"zero", {Mode::kZero}},
    {"all-ones", {Mode::kAllOnes}},
    {"constants", {Mode::kConstants}},
    {"frozen", {Mode::kFrozen}},
    {"early", {Mode::kEarly, 80e6}},
    {"late", {Mode::kLate, 80e6}},
    {"swap", {Mode::kSwap}},
    {"recycled", {Mode::kRecycled, 1}},
    {"changing", {Mode::kChanging, 1e3}},
    {"stretch", {Mode::kStretch, 2}},
    {"queued-at-start", {Mode::kQueuedAtStart}},
    {"ignore-waits", {Mode::kIgnoreWaits}},
    {"start-at-submit", {Mode::kStartAtSubmit}},
    {"host-clock", {Mode::kHostClock}},
    {"jump", {Mode::kJump, 1e9}},
    {"end-when-seen", {Mode::kEndWhenSeen}},
    {"borrowed-end", {Mode::kBorrowedEnd}},
    {"at-submit", {Mode::kAtSubmit}},
    {"recalibrated", {Mode::kRecalibrated, 900}},
    {"float-start", {Mode::kFloatStart, -200}},
    {"submit-at-start", {Mode::kSubmitAtStart}},
    {"overlap", {Mode::kOverlap, 2e3}},
    {"instant", {Mode::kInstant}},
    {"late-complete", {Mode::kLateComplete, 20e3}},
    {"late-status", {Mode::kLateStatus, 1e6}},
    {"delay", {Mode::kDelay, 1e6}},
    {"slow", {Mode::kSlow, 2}},
    {"synchronous", {Mode::kSynchronous}},
    {"lazy", {Mode::kLazy}},
    {"batch", {Mode::kBatch, 0, 0b11110}},
    {"late-callbacks", {Mode::kLateCallbacks, 5e6}},
    {"no-callbacks", {Mode::kNoCallbacks}},
    {"rosy-callbacks", {Mode::kRosyCallbacks}},
    {"rosy-queries", {Mode::kRosyQueries}},
    {"rosy-status", {Mode::kRosyStatus}},
    {"status-blocks", {Mode::kStatusBlocks}},
    {"status-flushes", {Mode::kStatusFlushes}},
    {"refuse-events", {Mode::kRefuseEvents}},
    {"reject", {Mode::kReject, CL_OUT_OF_RESOURCES}},
    {"fail", {Mode::kFail, CL_OUT_OF_RESOURCES}},
    {"block", {Mode::kBlock, 10e6}},
    {"hang", {Mode::kHang}},
    {"never-complete", {Mode::kNeverComplete}},
    {"crash", {Mode::kCrash}},
};

// What real drivers do, in the other words.
const Words<std::string> kDriverWords = {
    {"neo-cpu-transfer", "synchronous types=read,write late=300us types=read,write"},
    {"neo-svm", "end-when-seen types=map,unmap,migrate"},
    {"rocm-marker", "borrowed-end types=marker"},
    {"rocm-suspended", "late=600s counters=start,end,complete types=kernel,read,write,copy,fill"},
    {"rocm-host-map", "at-submit types=map"},
    {"gpu-costs", "event-cost=8us stamp-cost=2us stamp-gap=1400ns"},
    {"clvk", "recalibrated"},
    {"pocl-cuda", "no-timer float-start"},
    {"pocl-remote",
     "no-timer queued-at-start types=kernel,read,write "
     "late=1000s types=marker,barrier,copy,fill,migrate"},
    {"openclon12", "rate=1/1000"},
};

const Words<Number DeviceScript::*> kNumberWords = {
    {"drift", &DeviceScript::drift_ppm},
    {"wander", &DeviceScript::wander_ppm},
    {"rate", &DeviceScript::rate},
    {"tick", &DeviceScript::tick},
    {"timer-offset", &DeviceScript::timer_offset},
    {"timer-rate", &DeviceScript::timer_rate},
    {"latency", &DeviceScript::latency},
    {"kernel-base", &DeviceScript::kernel_base},
    {"kernel-unit", &DeviceScript::kernel_unit},
    {"bandwidth", &DeviceScript::bytes_per_ns},
    {"first-launch", &DeviceScript::first_launch},
    {"event-cost", &DeviceScript::event_cost},
    {"stamp-cost", &DeviceScript::stamp_cost},
    {"stamp-gap", &DeviceScript::stamp_gap},
    {"capacity", &DeviceScript::capacity},
};

const Words<std::optional<Number> DeviceScript::*> kOptionalWords = {
    {"epoch", &DeviceScript::epoch},         {"resolution", &DeviceScript::resolution},
    {"idle-stop", &DeviceScript::idle_stop}, {"wrap", &DeviceScript::wrap_bits},
    {"float", &DeviceScript::float_age},
};

const Words<bool DeviceScript::*> kFlagWords = {
    {"icd2", &DeviceScript::icd2},
    {"no-timer", &DeviceScript::no_timer},
    {"refuse-profiling", &DeviceScript::refuse_profiling},
    {"always-profile", &DeviceScript::always_profile},
    {"reset-on-resume", &DeviceScript::reset_on_resume},
};

const Words<clockid_t> kClockWords = {{"raw", CLOCK_MONOTONIC_RAW},
                                      {"monotonic", CLOCK_MONOTONIC},
                                      {"boottime", CLOCK_BOOTTIME},
                                      {"realtime", CLOCK_REALTIME}};

const Words<Counter> kCounterWords = {{"queued", kQueued},
                                      {"submit", kSubmit},
                                      {"start", kStart},
                                      {"end", kEnd},
                                      {"complete", kComplete}};

const Words<std::vector<cl_command_type>> kTypeWords = {
    {"kernel", {CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_TASK}},
    {"read", {CL_COMMAND_READ_BUFFER, CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_READ_IMAGE}},
    {"write", {CL_COMMAND_WRITE_BUFFER, CL_COMMAND_WRITE_BUFFER_RECT, CL_COMMAND_WRITE_IMAGE}},
    {"copy",
     {CL_COMMAND_COPY_BUFFER, CL_COMMAND_COPY_BUFFER_RECT, CL_COMMAND_COPY_IMAGE,
      CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_COMMAND_SVM_MEMCPY,
      kUsmMemcpyCommand}},
    {"fill", {CL_COMMAND_FILL_BUFFER, CL_COMMAND_FILL_IMAGE, CL_COMMAND_SVM_MEMFILL}},
    {"map", {CL_COMMAND_MAP_BUFFER, CL_COMMAND_MAP_IMAGE, CL_COMMAND_SVM_MAP}},
    {"unmap", {CL_COMMAND_UNMAP_MEM_OBJECT, CL_COMMAND_SVM_UNMAP}},
    {"migrate", {CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_COMMAND_SVM_MIGRATE_MEM}},
    {"marker", {CL_COMMAND_MARKER}},
    {"barrier", {CL_COMMAND_BARRIER}},
    {"svm-free", {CL_COMMAND_SVM_FREE}},
    {"command-buffer", {kCommandBufferCommand}},
};

const Words<Number> kUnitWords = {{"", 1}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};

template <typename Value>
const Value& look_up(const Words<Value>& words, const std::string& word) {
  const auto found = words.find(word);
  if (found == words.end()) throw std::invalid_argument("unknown word '" + word + "'");
  return found->second;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char character : text) {
    if (character == separator) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

// "1.5ms", "-20s" or "3/125".
Number parse_number(const std::string& text) {
  char* rest = nullptr;
  const Number value = std::strtold(text.c_str(), &rest);
  if (rest == text.c_str()) throw std::invalid_argument("'" + text + "' is no number");
  return *rest == '/' ? value / parse_number(rest + 1) : value * look_up(kUnitWords, rest);
}

std::uint64_t parse_ordinal(const std::string& text) {
  const Number value = parse_number(text);
  if (value < 1) throw std::invalid_argument("commands are counted from 1, not " + text);
  return static_cast<std::uint64_t>(value);
}

bool narrow_scope(Mode& mode, const std::string& key, const std::string& value) {
  if (key == "types") {
    for (const std::string& word : split(value, ',')) {
      const auto& types = look_up(kTypeWords, word);
      mode.types.insert(mode.types.end(), types.begin(), types.end());
    }
  } else if (key == "counters") {
    mode.counters.reset();
    for (const std::string& word : split(value, ',')) {
      mode.counters.set(look_up(kCounterWords, word));
    }
  } else if (key == "every") {
    mode.every = parse_ordinal(value);
  } else if (key == "from") {
    mode.first = parse_ordinal(value);
  } else if (key == "only") {
    mode.first = mode.last = parse_ordinal(value);
  } else {
    return false;
  }
  return true;
}

void apply_word(DeviceScript& device, const std::string& key, const std::string& value) {
  if (key == "name") {
    device.name = value;
  } else if (key == "version") {
    device.version = value;
  } else if (key == "follow") {
    device.follow = look_up(kClockWords, value);
  } else if (kNumberWords.contains(key)) {
    device.*kNumberWords.at(key) = parse_number(value);
  } else if (kOptionalWords.contains(key)) {
    device.*kOptionalWords.at(key) = parse_number(value);
  } else if (kFlagWords.contains(key)) {
    device.*kFlagWords.at(key) = true;
  } else if (device.modes.empty() || !narrow_scope(device.modes.back(), key, value)) {
    const ModeWord& word = look_up(kModeWords, key);
    device.modes.push_back({.kind = word.kind,
                            .strength = value.empty() ? word.strength : parse_number(value),
                            .counters = word.counters});
  }
}

void apply_words(DeviceScript& device, const std::string& text) {
  for (const std::string& word : split(text, ' ')) {
    const std::size_t equals = word.find('=');
    if (kDriverWords.contains(word)) {
      apply_words(device, kDriverWords.at(word));
    } else if (!word.empty()) {
      apply_word(device, word.substr(0, equals),
                 equals == std::string::npos ? "" : word.substr(equals + 1));
    }
  }
}

}  // namespace

bool Mode::hits(cl_command_type type) {
  if (!types.empty() && std::find(types.begin(), types.end(), type) == types.end()) return false;
  ++seen;
  return seen >= first && seen <= last && seen % every == 0;
}

std::vector<DeviceScript> parse_script(const std::string& text) {
  std::vector<DeviceScript> devices;
  for (const std::string& section : split(text, ';')) {
    DeviceScript device{.name = "Simulated device " + std::to_string(devices.size())};
    apply_words(device, section);
    devices.push_back(std::move(device));
  }
  return devices;
}

}  // namespace clwitness::sim
