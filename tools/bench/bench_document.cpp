#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tools/base/text.h"
#include "tools/bench/bench.h"
#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"

namespace clwitness::bench {
namespace {

// Two processes that run the same launch can differ by this much, whatever each one's error.
constexpr double kLeastGain = 0.05;
constexpr double kSteadySpread = 0.1;
// Submitting a launch costs less on any driver.
constexpr double kSubmitTime = 20'000;

bool is_surely_faster(const Measurement& a, const Measurement& b) {
  return a.launch > a.error && (a.launch + a.error) * (1 + kLeastGain) < b.launch - b.error;
}

bool is_steady(const Measurement& measured) {
  return measured.launch > measured.error &&
         measured.typical <= (1 + kSteadySpread) * measured.launch &&
         std::abs(measured.drift - 1) <= kSteadySpread;
}

std::string local_text(const Sizes& local) {
  return local.empty() ? "the driver's choice" : size_text(local);
}

class BenchWriter {
 public:
  explicit BenchWriter(const BenchResult& result) : result_(result) {}

  Document write() {
    for (const BenchedCapture& capture : result_.captures) add(capture);
    Section tables = {.tables = {results_, failures_}};
    tables.tables[0].note =
        "\"Launch\" is what one more launch costs, by the host's clock alone, in the quickest "
        "batches. \"Driver\" is END - START. \"Output\" compares with the captured run.";
    if (!result_.reproducer.empty()) remarks_.say("reproducer", result_.reproducer);
    Document document = {.sections = {tables, remarks_}};
    for (std::size_t i = 0; i < result_.devices.size(); ++i) {
      const Device& device = result_.devices[i].identity;
      document.leads.push_back({.text = fmt::format("On {} ({}, driver {}).", device.name,
                                                    device.platform, device.driver)});
    }
    return document;
  }

 private:
  // The shortest name that tells it from the others.
  std::string label(std::size_t index) const {
    const live::LiveDevice& device = result_.devices[index];
    for (const auto part : {&Device::platform, &Device::name}) {
      const auto text = [&](const live::LiveDevice& other) { return other.identity.*part; };
      if (std::ranges::count(result_.devices, text(device), text) == 1) return text(device);
    }
    return fmt::format("{} #{}", device.identity.name, device.number);
  }

  // Whether another capture of the same kernel differs in this part.
  template <typename Part>
  bool varies(const BenchedCapture& capture, Part BenchedCapture::*part) const {
    return std::ranges::any_of(result_.captures, [&](const BenchedCapture& other) {
      return other.kernel == capture.kernel && other.*part != capture.*part;
    });
  }

  bool has_twin(const BenchedCapture& capture) const {
    const auto launch = [](const BenchedCapture& one) {
      return std::tie(one.kernel, one.program, one.global, one.local);
    };
    return std::ranges::count(result_.captures, launch(capture), launch) > 1;
  }

  std::string subject(const BenchedCapture& capture) const {
    std::string name = '`' + short_name(capture.kernel) + '`';
    if (varies(capture, &BenchedCapture::program)) name += " of " + hash_text(capture.program);
    if (varies(capture, &BenchedCapture::global)) name += " at " + size_text(capture.global);
    return name;
  }

  std::string subject(const BenchedCapture& capture, const DeviceTrials& trials) const {
    return subject(capture) + (result_.devices.size() > 1 ? " on " + label(trials.device) : "");
  }

  ReportRow& add_row(Listing& table, const BenchedCapture& capture, const DeviceTrials* trials,
                     const Sizes& local) const {
    const Device device = trials != nullptr ? result_.devices[trials->device].identity : Device();
    const bool named = trials != nullptr && result_.devices.size() > 1;
    return table.add_row()
        .name("name", "Kernel", capture.kernel)
        .text("capture", has_twin(capture) ? "Capture" : "", valid_utf8(capture.file.string()))
        .text("program", varies(capture, &BenchedCapture::program) ? "Program" : "",
              hash_text(capture.program))
        .text("device", "", device.name)
        .text("platform", "", device.platform)
        .text("", "Device", named ? label(trials->device) : "")
        .size("global_size", "Global", capture.global)
        .size("local_size", "Local", local);
  }

  void add(const BenchedCapture& capture) {
    if (!capture.refusal.empty()) {
      add_row(failures_, capture, nullptr, {}).text("reason", "", capture.refusal);
      say("not-captured", "{} was not captured: {}.", subject(capture), capture.refusal);
    }
    for (const DeviceTrials& trials : capture.devices) {
      add(capture, trials, trials.first);
      for (const Trial& other : trials.others) add(capture, trials, other);
      say_doubts(subject(capture, trials), trials.first);
      say_best_size(capture, trials);
    }
    if (!capture.was_timed()) return;
    if (!capture.changes_memory) {
      say("no-output",
          "The captured launch of {} changed no memory, so a launch that left work "
          "undone would give the same output.",
          subject(capture));
    }
    say_ranking(capture);
  }

  void add(const BenchedCapture& capture, const DeviceTrials& trials, const Trial& trial) {
    if (!trial.trouble.empty()) {
      add_row(failures_, capture, &trials, trial.local).text("reason", "", trial.trouble);
      return;
    }
    const Measurement& measured = trial.measured;
    const bool resolved = measured.launch > measured.error;
    add_row(results_, capture, &trials, trial.local)
        .time("launch_ns", "", measured.launch)
        .time("", "Launch", measured.launch + (resolved ? 0 : measured.error),
              resolved ? "" : kAtMost)
        .time("error_ns", "Error", std::ceil(measured.error))
        .time("driver_ns", "Driver",
              measured.driver.empty() ? std::nullopt : std::optional(measured.driver[0]))
        .flag("steady", "", is_steady(measured))
        .text("output", "Output", std::string(output_name(measured.output)))
        .tone(measured.output == Output::kDiffers ? Tone::kBad : Tone::kPlain);
  }

  void say_doubts(const std::string& who, const Trial& trial) {
    const Measurement& measured = trial.measured;
    if (!trial.trouble.empty()) return say("failed", "{} {}.", who, trial.trouble);
    if (measured.output == Output::kDiffers) {
      say("differs", "{} gives other output than in the captured run, by more than rounding.", who);
    }
    if (measured.launch <= measured.error) {
      say("unsteady",
          "{} is too unsteady to time, too short beside restoring its inputs, or the machine is "
          "too busy.",
          who);
    } else if (std::abs(measured.drift - 1) > kSteadySpread) {
      say("unsteady", "{} is unsteady: its last launches took {:.2f} times as long as its first.",
          who, measured.drift);
    } else if (!is_steady(measured)) {
      say("unsteady", "{} is unsteady, or the machine is busy: a typical launch took {}.", who,
          duration_text(measured.typical));
    }
    if (!measured.gated && measured.launch < kSubmitTime) {
      say("no-gate", "The time of {} may be that of submitting it: no kernel could hold its queue.",
          who);
    }
  }

  void say_best_size(const BenchedCapture& capture, const DeviceTrials& trials) {
    const Trial* best = nullptr;
    std::map<std::string, std::vector<std::string>> dropped;
    for (const Trial& trial : trials.others) {
      if (!trial.trouble.empty()) {
        dropped[trial.trouble].push_back(local_text(trial.local));
      } else if (best == nullptr || trial.measured.launch < best->measured.launch) {
        best = &trial;
      }
    }
    const std::string who = subject(capture, trials);
    const Trial& first = trials.first;
    if (!trials.untried.empty())
      say("local-size", "No other local size was tried for {}: {}.", who, trials.untried);
    if (best != nullptr && first.trouble.empty()) {
      if (is_surely_faster(best->measured, first.measured)) {
        const bool grown = capture.takes_local_memory && !first.local.empty() &&
                           work_items(best->local) > work_items(first.local);
        say("local-size",
            "{} is {:.2f} times as fast with {} as its local size{}: {}, against {} with {}.", who,
            first.measured.launch / best->measured.launch, local_text(best->local),
            grown ? ", and its local arguments grown in step" : "",
            duration_text(best->measured.launch), duration_text(first.measured.launch),
            local_text(first.local));
      } else {
        say("local-size", "{} is not surely faster with any other local size.", who);
      }
    }
    for (const auto& [trouble, sizes] : dropped) {
      say("dropped", "{} {} with {}.", who, trouble, listed(sizes));
    }
  }

  void say_ranking(const BenchedCapture& capture) {
    const DeviceTrials& fastest = capture.devices.front();
    for (const DeviceTrials& other : std::span(capture.devices).subspan(1)) {
      if (!other.first.trouble.empty()) break;
      const Measurement& least = fastest.first.measured;
      if (is_surely_faster(least, other.first.measured)) {
        say("ranking", "{} takes {:.2f} times as long on {} as on {}.", subject(capture),
            other.first.measured.launch / least.launch, label(other.device), label(fastest.device));
      } else {
        say("ranking", "{} is not surely faster on {} than on {}.", subject(capture),
            label(fastest.device), label(other.device));
      }
    }
  }

  template <typename... Values>
  void say(std::string_view topic, fmt::format_string<Values...> format, Values&&... values) {
    remarks_.say(topic, fmt::format(format, std::forward<Values>(values)...));
  }

  const BenchResult& result_;
  Listing results_ = {.key = "results"};
  Listing failures_ = {.key = "failures", .in_text = false};
  Section remarks_ = {.key = "remarks"};
};

}  // namespace

Document bench_document(const BenchResult& result) { return BenchWriter(result).write(); }

}  // namespace clwitness::bench
