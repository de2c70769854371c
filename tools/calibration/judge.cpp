#include "tools/calibration/judge.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "tools/base/distribution.h"
#include "tools/base/text.h"
#include "tools/calibration/trials.h"
#include "tools/findings/witness.h"
#include "tools/proof/verify.h"
#include "tools/rules/duration_collapsed.h"
#include "tools/rules/rule.h"

namespace clwitness {

extern const RuleEntry kDurationTooShort, kOutsideHostWindow;

namespace {

using v1::Trial;

// What a test of the driver cannot resolve, besides kCalibratedShare.
constexpr double kResolutionNs = 2000;
// A transfer may honestly spend part of the wait outside START and END, as on flushing caches.
constexpr double kTransferShare = 0.4;
// A slope says little about the cost of timing a longer kernel, whose own time varies by more.
constexpr std::uint64_t kLongestCostTrial = 20'000;

// The trials of one type of command, against the clock that stamps it.
class TypeTrials {
 public:
  TypeTrials(const v1::DeviceTrials& all, const DeviceVerdict& device, CommandType type)
      : all_(all), type_(type) {
    const ClockDescription& clock = device.clock_of(type);
    const auto advertised =
        std::min<std::uint64_t>(device.device.resolution.value_or(1), INT32_MAX);
    tolerance_ = {.scale = clock.scale,
                  .tick_ns = std::max<std::int64_t>(
                      {clock.reading_error, static_cast<std::int64_t>(advertised), 1})};
  }

  std::vector<Trial> of(Trial::Way way, bool in_order = true) const {
    std::vector<Trial> found;
    std::ranges::copy_if(all_.trials(), std::back_inserter(found), [&](const Trial& trial) {
      return trial.command_type() == type_ && trial.way() == way && trial.launches() > 0 &&
             trial.out_of_order() != in_order;
    });
    return found;
  }

  // For each launch.
  static double host(const Trial& trial) {
    return static_cast<double>(trial.host()) / trial.launches();
  }
  double reported(const Trial& trial) const {
    return static_cast<double>(trial.duration()) * tolerance_.scale / trial.launches();
  }
  double unexplained(const Trial& trial) const { return host(trial) - reported(trial); }

  template <typename Figure>
  std::map<std::uint64_t, Distribution> by_work(Trial::Way way, Figure figure) const {
    std::map<std::uint64_t, Distribution> values;
    for (const Trial& trial : of(way)) {
      values[trial.work()].add(nearest_integer(std::invoke(figure, this, trial)));
    }
    return values;
  }

  // What the least work leaves unexplained at best. Load only ever adds to it.
  double overhead(Trial::Way way) const {
    const auto all = by_work(way, &TypeTrials::unexplained);
    return all.empty() ? 0 : static_cast<double>(all.begin()->second.min());
  }

  // Whether END - START accounts for all that the work added to the host's wait.
  bool explains(const Trial& trial, double overhead) const {
    const double allowed = kResolutionNs + kCalibratedShare * host(trial);
    return unexplained(trial) <= overhead + allowed && unexplained(trial) >= -allowed;
  }

  // Handshakes and host windows that END - START contradicts, the longest work last.
  std::vector<Contradiction> contradictions(bool in_order) const {
    std::vector<Contradiction> found;
    for (const Trial& trial : of(Trial::WAY_GRADED, in_order)) {
      const auto [start, end] = stamps(trial);
      for (const Contradiction& claim : {Contradiction(DurationBelowBound{start, end, tolerance_}),
                                         Contradiction(OutsideWindow{start, end, tolerance_})}) {
        if (verify(claim)) found.push_back(claim);
      }
    }
    return found;
  }

  // Without a handshake, time is missing only if it grows in step with the work. Load does not.
  std::optional<Contradiction> shortfall(bool in_order) const {
    const double base = overhead(Trial::WAY_ALONE) + 2 * static_cast<double>(tolerance_.tick_ns);
    const double least = type_ == kNdRangeKernel ? kCalibratedShare : kTransferShare;
    const std::vector<Trial> graded = of(Trial::WAY_GRADED, in_order);
    const auto missing_rate = [&](const Trial& trial) {
      return (unexplained(trial) - base) / static_cast<double>(trial.work());
    };
    const auto rules_it_out = [&](const Trial& trial) {
      return trial.held() > 0 || unexplained(trial) - base < least * (host(trial) - base);
    };
    if (std::ranges::any_of(graded, rules_it_out)) return std::nullopt;
    // Load also stretches the copying that a driver does on the host, but unevenly.
    const std::optional<Trial> best = type_ == kNdRangeKernel
                                          ? agreed_least(graded, missing_rate, 0.25, 0.4)
                                          : agreed_least(graded, missing_rate, 0.1, 0.7);
    if (!best) return std::nullopt;
    // What was fitted to some kernels must hold for others.
    constexpr std::uint64_t kShortestControl = 1'000'000;
    const auto refutes = [&](const Trial& trial) {
      return trial.work() >= kShortestControl && missing_rate(trial) < missing_rate(*best) / 2;
    };
    if (type_ == kNdRangeKernel && std::ranges::any_of(of(Trial::WAY_ALONE), refutes))
      return std::nullopt;
    const auto [start, end] = stamps(*best);
    return UnexplainedWait{start, end, nearest_integer(host(*best))};
  }

  // What durations of all lengths must be multiplied by, if that is one number.
  std::optional<double> factor(bool in_order) const {
    const double base = overhead(Trial::WAY_ALONE);
    std::vector<Trial> graded = of(Trial::WAY_GRADED, in_order);
    std::erase_if(graded, [&](const Trial& trial) {
      return trial.duration() <= 0 || host(trial) < 20 * std::abs(base);
    });
    const auto ratio = [&](const Trial& trial) { return (host(trial) - base) / reported(trial); };
    const std::optional<Trial> best = agreed_least(graded, ratio, 0.02, 0.3);
    return best ? std::optional(ratio(*best)) : std::nullopt;
  }

 private:
  // The trial with the least figure, if that share of all, of far different lengths, come that
  // close.
  template <typename Figure>
  static std::optional<Trial> agreed_least(std::vector<Trial> trials, Figure figure, double within,
                                           double share) {
    if (trials.empty()) return std::nullopt;
    const auto needed =
        static_cast<std::size_t>(std::max(share * static_cast<double>(trials.size()), 3.0));
    const Trial best = std::ranges::min(trials, {}, figure);
    std::erase_if(trials,
                  [&](const Trial& one) { return !(figure(one) <= figure(best) * (1 + within)); });
    if (trials.size() < needed) return std::nullopt;
    const auto [shortest, longest] = std::ranges::minmax(trials, {}, &Trial::work);
    return longest.work() / 3 >= shortest.work() ? std::optional(best) : std::nullopt;
  }

  // Host times count from the trial's enqueue call.
  std::pair<WitnessStamp, WitnessStamp> stamps(const Trial& trial) const {
    const auto stamp = [&](Counter counter, DeviceTime value, std::uint64_t earliest,
                           std::uint64_t latest) {
      return WitnessStamp{.type = type_,
                          .counter = counter,
                          .reading = {.value = value, .state = Reading::State::kValue},
                          .earliest = nearest_integer(static_cast<double>(earliest)),
                          .latest = nearest_integer(static_cast<double>(latest))};
    };
    return {stamp(kStart, trial.start(), 0, trial.held() > 0 ? trial.held_from() : trial.host()),
            stamp(kEnd, trial.start() + trial.duration(), trial.held_from() + trial.held(),
                  trial.host())};
  }

  const v1::DeviceTrials& all_;
  CommandType type_;
  Tolerance tolerance_;
};

// What keeps the trials from vouching for the type, as the end of a sentence. Empty for nothing.
std::string obstacle(const TypeTrials& trials, CommandType type, bool in_order) {
  const std::vector<Trial> graded = trials.of(Trial::WAY_GRADED, in_order);
  const std::vector<Trial> streams = trials.of(Trial::WAY_STREAM);
  if (graded.empty() || (type == kNdRangeKernel && streams.empty()))
    return "it did not get that far";
  if (!trials.contradictions(in_order).empty()) return "the driver got some of it wrong";
  const double longest = TypeTrials::host(std::ranges::max(graded, {}, &Trial::work));
  const double round_trip = trials.overhead(Trial::WAY_ALONE);
  if (std::ranges::none_of(graded, [&](const Trial& trial) {
        return trials.reported(trial) > longest / 8 && trials.explains(trial, round_trip);
      })) {
    return "the host waited longer for it than the driver says, as on a busy device";
  }
  // A longer stream lets the host fall asleep, and all its launches share the time that it takes to
  // wake.
  const double waking = trials.unexplained(
      std::ranges::min(graded, {}, [&](const Trial& trial) { return trials.unexplained(trial); }));
  const double gap =
      trials.overhead(Trial::WAY_STREAM) + (streams.empty() ? 0 : waking / streams[0].launches());
  const std::vector<Trial> alone = trials.of(Trial::WAY_ALONE);
  for (const Trial& stream : streams) {
    const auto shown_by = [&](const std::vector<Trial>& some, double overhead) {
      return std::ranges::any_of(some, [&](const Trial& trial) {
        return trial.work() == stream.work() && trials.explains(trial, overhead);
      });
    };
    if (!shown_by(streams, gap) && !shown_by(alone, round_trip)) {
      return fmt::format("kernels of {} took longer than the driver says, as on a busy device",
                         duration_text(stream.work()));
    }
  }
  return "";
}

void measure_costs(const TypeTrials& kernels, bool kernel_gate, Calibration& result) {
  auto alone = kernels.by_work(Trial::WAY_ALONE, &TypeTrials::reported);
  auto streamed = kernels.by_work(Trial::WAY_STREAM, &TypeTrials::reported);
  const std::vector<Trial> slopes = kernels.of(Trial::WAY_SLOPE);
  Distribution alone_costs;
  Distribution streamed_costs;
  double slope_error = 0;
  for (const Trial& slope : slopes) {
    if (slope.work() > kLongestCostTrial) continue;
    const double cost = TypeTrials::host(slope);
    alone_costs.add(nearest_integer(static_cast<double>(alone[slope.work()].median()) - cost));
    streamed_costs.add(
        nearest_integer(static_cast<double>(streamed[slope.work()].median()) - cost));
    slope_error = std::max(slope_error, static_cast<double>(slope.host_error()));
  }
  if (alone_costs.empty()) return;
  result.launch_cost = TypeTrials::host(slopes.front());
  result.timing_cost = static_cast<double>(alone_costs.median());
  result.streamed_timing_cost = static_cast<double>(streamed_costs.median());
  // Other kernels differ from these by about as much as the two ways of launching do. Behind any
  // other gate, a slope holds the cost of submitting, which a kernel may hide.
  result.cost_error =
      std::max(
          {(static_cast<double>(alone_costs.max()) - static_cast<double>(alone_costs.min())) / 2,
           std::abs(result.timing_cost - result.streamed_timing_cost),
           kernel_gate ? 0 : result.launch_cost}) +
      slope_error;
}

std::optional<Finding> fault_of(const TypeTrials& trials, bool in_order) {
  // One contradiction can be a step of the system's clock.
  const std::vector<Contradiction> proofs = trials.contradictions(in_order);
  const std::optional<Contradiction> evidence =
      proofs.size() > 1 ? proofs.back() : trials.shortfall(in_order);
  if (!evidence) return std::nullopt;
  const bool too_long = std::holds_alternative<OutsideWindow>(*evidence);
  Finding finding = finding_of(proofs.size() < 2 ? kDurationCollapsed
                               : too_long        ? kOutsideHostWindow.page
                                                 : kDurationTooShort.page);
  finding.witness = witness_of(*evidence);
  finding.affects_durations = finding.from_calibration = true;
  finding.factor = trials.factor(in_order);
  finding.message = fmt::format("In the calibration, END - START of known work was {}.",
                                finding.factor ? factor_text(*finding.factor)
                                : too_long     ? "too long"
                                               : "too short");
  return finding;
}

// The commands of one device that a trial of one type, on one kind of queue, stands for.
struct Subject {
  std::vector<CommandId> believed;
  bool has_fault = false;  // by the rules, which have told its cause already
};

}  // namespace

std::optional<std::vector<Finding>> judge_calibration(const std::filesystem::path& trace,
                                                      const Timings& timings,
                                                      std::span<DeviceVerdict> devices) {
  const Table& table = timings.table();
  const std::optional<v1::Trials> file = read_trials(calibration_file(trace));
  if (!file && !devices.empty()) devices[0].notes.emplace_back("Its calibration is damaged.");
  if (!file || file->devices().empty() || table.info.process.imported()) return std::nullopt;

  std::vector<std::map<std::pair<CommandType, bool>, Subject>> subjects(devices.size());
  timings.for_each_by_queue([&](CommandId id, const Timing& timing) {
    const Shape& shape = *timing.shape;
    Subject& subject = subjects[shape.queue.device][{trial_type(shape.type), shape.queue.in_order}];
    subject.has_fault |= timing.wrong;
    if (timing.basis == Timing::Basis::kMeasured) subject.believed.push_back(id);
  });

  std::vector<Finding> faults;
  for (std::size_t index = 0; index < devices.size(); ++index) {
    const auto beneath = table.info.device_beneath.find(index);
    const bool through =
        beneath != table.info.device_beneath.end() && beneath->second < devices.size();
    const auto all = std::ranges::find_if(file->devices(), [&](const v1::DeviceTrials& one) {
      return is_same_driver(one, devices[through ? beneath->second : index].device) &&
             (table.snapshots.empty() || one.realtime() >= table.snapshots.front().realtime);
    });
    if (all == file->devices().end()) continue;

    DeviceVerdict& device = devices[index];
    Calibration& result = device.calibration.emplace();
    const TypeTrials kernels(*all, device, kNdRangeKernel);
    if (obstacle(kernels, kNdRangeKernel, true).empty())
      measure_costs(kernels, all->kernel_gate(), result);
    for (const auto& [length, left] :
         kernels.by_work(Trial::WAY_STREAM, &TypeTrials::unexplained)) {
      result.stream_gap = std::max(result.stream_gap, static_cast<double>(left.min()));
    }
    for (const auto& [length, left] : kernels.by_work(Trial::WAY_ALONE, &TypeTrials::unexplained)) {
      // Load during the calibration must not excuse the program's unexplained time.
      constexpr double kSlowestWaking = 8;
      const auto usual = static_cast<double>(left.quantile(0.25));
      result.round_trips[static_cast<double>(length)] =
          result.round_trips.empty() ? usual
                                     : std::min(usual, kSlowestWaking * result.round_trip(0));
    }

    for (auto& [key, subject] : subjects[index]) {
      const auto [type, in_order] = key;
      const TypeTrials trials(*all, device, type);
      if (const auto alone = trials.by_work(Trial::WAY_ALONE, &TypeTrials::unexplained);
          type != kNdRangeKernel && !alone.empty()) {
        const auto& [bytes, left] = *alone.rbegin();
        result.staging[type] = static_cast<double>(left.min()) / (static_cast<double>(bytes) + 1);
      }
      for (const Trial& trial :
           type != kNdRangeKernel ? trials.of(Trial::WAY_GRADED) : std::vector<Trial>()) {
        const double cost = TypeTrials::host(trial) / (static_cast<double>(trial.work()) + 1);
        double& best = result.byte_cost.try_emplace(type, cost).first->second;
        best = std::min(best, cost);
      }
      // Only kernels are tried out of order.
      const bool order = in_order || type != kNdRangeKernel;
      const std::string why = obstacle(trials, type, order);
      if (why.empty()) result.right.insert(key);
      std::optional<Finding> fault = fault_of(trials, order);
      if (type == kNdRangeKernel && !why.empty())
        result.unresolved = fault ? "the driver got it wrong" : why;
      if (!fault || subject.has_fault) continue;
      // The host's windows may show that the program's own commands were spared.
      std::erase_if(subject.believed, [&](CommandId id) {
        const Timing timing = timings.of(id);
        return fault->factor > 1 && timing.window.known() &&
               static_cast<double>(timing.duration) * (1 + *fault->factor) / 2 >
                   static_cast<double>(timing.window.length());
      });
      if (subject.believed.empty()) continue;

      auto same = std::ranges::find_if(faults, [&](const Finding& other) {
        return other.device == index && other.rule == fault->rule;
      });
      if (same == faults.end()) same = faults.insert(same, std::move(*fault));
      for (const CommandId id : subject.believed)
        cover_duration(*same, *table.shape_of(id).kind, id);
    }
  }
  return faults;
}

}  // namespace clwitness
