// "Which kernel took the time?": durations by kernel and by transfer.

#include "tools/model/kernel_name.h"
#include "tools/model/shape_text.h"
#include "tools/report/question.h"
#include "tools/verdict/durations_text.h"
#include "tools/verdict/total_fields.h"

namespace clwitness {
namespace {

// No link between a host and a device carries this many bytes a nanosecond.
constexpr double kImpossibleBandwidth = 500;
// Smaller maps are over too soon to tell, copy or no copy.
constexpr std::uint64_t kLeastTellingMap = 1 << 20;

bool copied_nothing(const Timing& timing) {
  const Shape& shape = *timing.shape;
  return shape.command_class == CommandClass::kMapping && hands_data_to_host(shape.type) &&
         shape.bytes >= kLeastTellingMap && timing.basis != Timing::Basis::kUnknown &&
         static_cast<double>(shape.bytes) >
             kImpossibleBandwidth * static_cast<double>(timing.duration);
}

// The commands of one row of a table.
struct Durations {
  RunTally tally;
  Distribution believed;
  Distribution bounds;  // the windows of the others
  double bytes = 0;
  std::uint64_t copied_nothing = 0;

  double time() const { return tally.time(); }
  void add(const ReportedTrace& trace, const Timing& timing) {
    tally.of(trace).add(timing);
    if (!timing.finished()) return;
    bytes += static_cast<double>(timing.shape->bytes) * static_cast<double>(timing.count);
    copied_nothing += clwitness::copied_nothing(timing);
    if (timing.has_duration()) {
      believed.add(timing.duration, timing.weight);
    } else if (timing.basis == Timing::Basis::kHostBound) {
      bounds.add(timing.duration);
    }
  }
};

struct KindDurations : Durations {
  std::map<Variant, Durations> variants;  // of a kernel
};

struct Line {
  const CommandKind& kind;
  const Durations& durations;
  const Variant* variant = nullptr;
  bool is_part = false;
  bool programs_differ = false;
  std::string reason;  // for its state
};

ReportRow row_of(const ReportedRun& run, const Line& line, double whole) {
  const auto& [tally, believed, bounds, bytes, empty_maps] = line.durations;
  const Total total = tally.total();
  const Distribution& each = believed.empty() ? bounds : believed;
  const DurationState state = total.state();
  const std::string full_name = demangled(line.kind.name);
  const Variant variant = line.variant != nullptr ? *line.variant : Variant();
  const std::string basis = basis_of(total);
  const double time = line.durations.time();
  const double error = total.estimate_error() + (total.isolated > 0 ? total.error : 0);

  ReportRow row = run.device_row(line.kind.device);
  row.name("name", line.kind.is_kernel() ? "kernel" : "command", line.kind.label())
      .text("demangled_name", "", full_name != line.kind.name ? full_name : "")
      .text("command_type", "", command_type_name(line.kind.type))
      .text("global_size", "global", size_text(variant.global_size))
      .text("local_size", "local", size_text(variant.local_size))
      .text("program_hash", "", hash_text(variant.program))
      .text("program", heading_if(line.programs_differ, "program"), program_text(variant))
      .withhold_if(!line.is_part)
      .count("count", "count", total.count)
      .count("unfinished", heading_if(total.unfinished > 0, "unfinished"), total.unfinished)
      .count("timed", heading_if(total.count > total.timed && total.timed > 0, "timed"),
             total.timed)
      .time("total_ns", "total", total.time(), mark_of(total))
      .time("error_ns", "error", only_if(error > 0, error), "+/-")
      .time("net_total_ns", "net", total.net())
      .note("What the launches cost when nobody times them")
      .time("net_error_ns", "net error", only_if(total.net().has_value(), total.net_error()), "+/-")
      .share("share", "share", only_if(!total.is_bound() && whole > 0, time / whole))
      .time("min_ns", "", only_if(!each.empty(), each.min()));
  add_percentiles(row, each, believed.empty() ? kAtMost : "");
  // A mapping need not move the bytes that it names.
  const bool moves = class_of(line.kind.type) == CommandClass::kTransfer && bytes > 0 && time > 0;
  row.histogram("histogram", "spread", each)
      .withhold_if(!is_typical(believed))
      .number("mean_bytes", "mean size", Unit::kBytes,
              only_if(bytes > 0, bytes / std::max<double>(total.count, 1)))
      .number("bytes_per_second", "bandwidth", Unit::kBytesPerSecond,
              only_if(moves, bytes * 1e9 / std::max(time, 1.0)), total.is_bound() ? kAtLeast : "")
      .text("state", "driver's time", std::string(state_name(state)))
      .tone(tone_of(state))
      .note(line.reason)
      .text("basis", heading_if(basis != "measured", "basis"), basis)
      .text("rule", "because of", total.rule)
      .bar(line.kind.label(), total.is_bound() ? 0 : time, line.kind.is_kernel() ? "host" : "own");
  return row;
}

class KernelTimes : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    const Table& table = trace.table();
    std::vector<KindDurations*> kinds(table.kinds.size());
    std::vector<Durations*> variants(table.variants.size());
    can_capture_ |= trace.can_capture();
    trace.for_each_timing([&](const Timing& timing, const Enqueued& at) {
      const Shape& shape = *timing.shape;
      not_isolated_ += table.info.process.serialized && timing.finished() && timing.works() &&
                       at.id != kNoCommand && !is_known(table.commands.isolated_from[at.id]);
      KindDurations*& kind = kinds[shape.kind->id];
      if (kind == nullptr) kind = &kinds_[trace.in_run(*shape.kind)];
      kind->add(trace, timing);
      const bool kernel = shape.kind->is_kernel();
      classes_[kernel ? CommandClass::kKernel : shape.command_class].of(trace).add(timing);
      if (!kernel) return;
      Durations*& variant = variants[shape.variant];
      if (variant == nullptr) variant = &kind->variants[table.variants[shape.variant]];
      variant->add(trace, timing);
    });
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section =
        sections.emplace_back(Section{.key = "device_time",
                                      .question = "Which kernels and transfers took the time?",
                                      .name = "Kernels"});
    say_total(section, CommandClass::kKernel, "kernel-total", "kernel run", Prominence::kHeadline);
    say_total(section, CommandClass::kTransfer, "transfer-total", "transfer", Prominence::kDetail);
    if (section.answers.empty()) section.say("nothing", "No kernel or transfer could be timed.");
    add_tables(run, section);
    offer_bench(run, section);
    say_bases(run, section);
    for (const auto& [kind, durations] : kinds_) {
      if (durations.copied_nothing == 0) continue;
      section.say("zero-copy",
                  fmt::format("{} copied nothing in {} of {}: it was over too soon for a copy. "
                              "Bytes divided by its duration is no bandwidth.",
                              kind.phrase(), grouped(durations.copied_nothing),
                              counted(durations.tally.total().count, "run")),
                  Prominence::kWarning);
    }
  }

 private:
  Total total_of(CommandClass command_class) const {
    return classes_.contains(command_class) ? classes_.at(command_class).total() : Total();
  }

  void add_tables(const ReportedRun& run, Section& section) const {
    const double kernel_time = total_of(CommandClass::kKernel).time().value_or(0);
    double other_time = 0;
    for (const auto& [command_class, tally] : classes_) {
      if (command_class == CommandClass::kKernel || command_class == CommandClass::kSync) continue;
      other_time += tally.time();
    }
    Listing kernels{
        .key = "kernels",
        .title = "Kernels",
        .note =
            "A kernel that ran with several work sizes, or came from several programs, has a row "
            "for each under its total. Net is what the launches cost when nobody times them.",
        .ranked = true,
        .first_screen = {"device_name", "name", "global_size", "local_size", "program", "count",
                         "unfinished", "total_ns", "error_ns", "net_total_ns", "share", "median_ns",
                         "state"}};
    Listing transfers{.key = "transfers", .title = "Transfers and other commands", .ranked = true};
    // Beside kernels, transfers are on the first screen only where they matter.
    if (other_time > kernel_time / 4) {
      transfers.first_screen = {"device_name", "name",      "count",      "total_ns",
                                "error_ns",    "median_ns", "mean_bytes", "bytes_per_second",
                                "state"};
    }
    std::map<CommandKind, std::string> reasons;
    for (const DurationRow& row : run.verdict.durations) {
      if (run.selection.is_whole()) reasons[row.kind] = state_reason(row);
    }
    for (const auto& [kind, durations] : heaviest_entries(kinds_, &Durations::time, section)) {
      const auto& variants = durations.variants;
      const double whole = kind.is_kernel()                             ? kernel_time
                           : class_of(kind.type) == CommandClass::kSync ? 0
                                                                        : other_time;
      const bool differ =
          !variants.empty() && variants.begin()->first.program != variants.rbegin()->first.program;
      const Variant* only = variants.size() == 1 ? &variants.begin()->first : nullptr;
      ReportRow row = row_of(run, {kind, durations, only, false, differ, reasons[kind]}, whole);
      for (const auto& [variant, part] : heaviest_entries(variants, &Durations::time, section)) {
        row.parts.push_back(row_of(run, {kind, part, &variant, true, differ}, whole));
      }
      (kind.is_kernel() ? kernels : transfers).rows.push_back(std::move(row));
    }
    section.tables = {std::move(kernels), std::move(transfers)};
  }

  void say_total(Section& section, CommandClass command_class, std::string_view topic,
                 std::string_view noun, Prominence prominence) const {
    const Total total = total_of(command_class);
    if (!total.time()) return;
    std::string text = fmt::format(
        "{} took {}{}{}", counted(total.count, noun), total.is_bound() ? "at most " : "",
        total.is_estimate() ? "an estimated " : "", duration_text(*total.time()));
    const std::pair<const CommandKind, KindDurations>* longest = nullptr;
    for (const auto& entry : kinds_) {
      const CommandKind& kind = entry.first;
      if ((kind.is_kernel() ? CommandClass::kKernel : class_of(kind.type)) == command_class &&
          (longest == nullptr || entry.second.time() > longest->second.time())) {
        longest = &entry;
      }
    }
    if (longest != nullptr && total.count > 1 && !longest->second.tally.total().is_bound()) {
      const auto& [kind, durations] = *longest;
      text += durations.tally.total().count == total.count
                  ? ": " + kind.phrase()
                  : ". The most went to " + kind.phrase() + ": " + duration_text(durations.time());
      // One median says little of launches that differ in size.
      if (is_typical(durations.believed) && durations.variants.size() <= 1) {
        text += ", with a median of " + median_text(durations.believed);
      }
    }
    section.say(topic, text + ".", prominence);
  }

  void offer_bench(const ReportedRun& run, Section& section) const {
    const auto kernel = std::ranges::find_if(
        run.verdict.durations, [](const DurationRow& row) { return row.kind.is_kernel(); });
    const auto offers_it = [](const Diagnosis& diagnosis) { return !diagnosis.test.empty(); };
    if (!can_capture_ || kernel == run.verdict.durations.end() ||
        kernel->total.all.state() < DurationState::kUnconfirmed ||
        std::ranges::any_of(run.shown, offers_it)) {
      return;
    }
    section.say("bench",
                "To time the longest kernels with no counter: `clwitness run --capture top -o DIR "
                "-- PROGRAM`, then `clwitness bench DIR`.",
                Prominence::kHint);
  }

  void say_bases(const ReportedRun& run, Section& section) const {
    Total all;
    std::set<std::string> rules;
    std::set<std::size_t> corrected;
    for (const auto& [kind, durations] : kinds_) {
      const Total total = durations.tally.total();
      all += total;
      if (total.wrong > 0) rules.insert(total.rule);
      if (total.corrected > 0) corrected.insert(kind.device);
    }
    const auto warn = [&](std::string_view topic, std::uint64_t commands,
                          fmt::format_string<std::string> text) {
      if (commands == 0) return;
      section.say(topic, fmt::format(text, counted(commands, "command")), Prominence::kWarning);
    };
    for (const std::size_t device : corrected) {
      section.say("corrected",
                  run.on_device(device, fmt::format("the driver does not count in nanoseconds. "
                                                    "These durations are its own, multiplied by "
                                                    "{:.5g}.",
                                                    run.verdict.devices[device].clock.scale)),
                  Prominence::kWarning);
    }
    if (all.bounded > 0) {
      const bool in_kernels = total_of(CommandClass::kKernel).bounded > 0;
      const bool can_serialize = in_kernels && !run.verdict.from_tables && !run.verdict.serialized;
      section.say(
          "host-bound",
          fmt::format("The counters of {} cannot be used{}. \"<=\" marks an upper bound: "
                      "the host's time from the enqueue call to completion.{}",
                      counted(all.bounded, "command"), rules_text(rules),
                      can_serialize ? " `clwitness run --serialize` times each alone." : ""),
          in_kernels ? Prominence::kWarning : Prominence::kDetail);
    }
    warn("isolated", all.isolated,
         "The host timed {} alone, and took off the cost of a launch. These durations do not use "
         "the driver's counters.");
    warn("not-isolated", not_isolated_,
         "Not isolated: {}. --serialize lets a command through if it may be waiting for a user "
         "event or for another thread.");
    warn("batched", all.batched,
         "The driver timed whole batches: {} share their START and END with a neighbour, so none "
         "has a duration of its own.");
    warn("sampled", all.estimated,
         "{} were not timed. Totals marked \"~\" are estimates, from timed commands like them.");
  }

  std::map<CommandKind, KindDurations> kinds_;
  std::map<CommandClass, RunTally> classes_;
  std::uint64_t not_isolated_ = 0;
  bool can_capture_ = false;
};

}  // namespace

std::unique_ptr<Question> device_time_question() { return std::make_unique<KernelTimes>(); }

}  // namespace clwitness
