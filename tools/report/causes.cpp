// "Why is it slow?": the diagnoses, the device's idle time by cause, and the builds.

#include "tools/model/shape_text.h"
#include "tools/report/question.h"

namespace clwitness {
namespace {

Listing diagnoses_table(const ReportedRun& run, Section& section) {
  Listing table{"diagnoses"};
  for (const Diagnosis& diagnosis : run.shown) {
    table.add_row()
        .text("id", "", std::string(diagnosis.id))
        .time("cost_ns", "", diagnosis.cost)
        .time("gain_ns", "", diagnosis.gain)
        .text("message", "", diagnosis.message)
        .text("remedy", "", diagnosis.remedy);
    // A message may begin with a name, which keeps its case.
    Answer& answer = section.answers.emplace_back(Answer{
        diagnosis.id, fmt::format("{} {} ({})", diagnosis.message, diagnosis.remedy, diagnosis.id),
        Prominence::kItem});
    if (diagnosis.file == run.drawn_file && diagnosis.time.known()) {
      answer.place = {diagnosis.time.begin, diagnosis.time.end};
    }
  }
  return table;
}

Listing idle_table(const ReportedRun& run, Section& section) {
  Listing table{.key = "idle",
                .title = "Why the device had nothing to run",
                .note = "From its first enqueue call to its last completion.",
                .stacked = true};
  const IdleTimes& times = run.diagnoses.idle;
  for (std::size_t cause = 0; cause < kIdleCauses; ++cause) {
    if (times[cause] == 0) continue;
    const auto& [id, phrase, colour] = kIdleCauseNames[cause];
    table.add_row()
        .text("cause", "cause", id)
        .time("total_ns", "time", times[cause])
        .text("", "because", phrase)
        .bar(id, times[cause], colour);
  }
  table.sort_descending("total_ns");
  const double idle = times.known();
  if (idle == 0) return table;
  const IdleCause most = times.main_cause();
  section.say(
      "idle",
      fmt::format("The device had nothing to run for {}. For {} of that, {}.", duration_text(idle),
                  share_text(times[most], idle), kIdleCauseNames[most].phrase),
      run.prominence_of(idle));
  return table;
}

Listing builds_table(const ReportedRun& run, Section& section) {
  Listing table{.key = "builds", .title = "Builds", .ranked = true};
  for (const auto& [program, build] :
       heaviest_entries(run.diagnoses.builds, &Build::time, section)) {
    table.add_row()
        .prose("kernels", "kernels", kernels_text(build))
        .text("program_hash", "program", hash_text(program))
        .count("count", "builds", build.count)
        .count("repeats", heading_if(build.repeats > 0, "repeats"), build.repeats)
        .time("total_ns", "total", build.time);
  }
  return table;
}

class Causes : public Question {
 public:
  void add(const ReportedTrace& trace) override { in_call_ |= !trace.info().open_calls.empty(); }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Section& section = sections.emplace_back(Section{.question = "Why is it slow?", .name = "Why"});
    if (run.diagnoses.run > 0 && !(in_call_ && run.shown.empty())) {
      const std::vector<DurationRow>& rows = run.verdict.durations;
      const auto kernel = std::ranges::find(
          rows, true, [](const DurationRow& row) { return row.kind.is_kernel(); });
      const bool blind = kernel != rows.end() && kernel->total.all.is_bound();
      section.say(
          "diagnoses",
          !run.shown.empty() ? "What to change, largest first:"
          : blind
              ? "No cause was found, but most causes do not show without the kernels' durations."
              : fmt::format("None of the causes that clwitness looks for takes much of {}.",
                            run.verdict.partial ? "what was recorded" : "this run"),
          Prominence::kHeadline);
    }
    section.tables = {diagnoses_table(run, section), idle_table(run, section),
                      builds_table(run, section)};
    for (const Finding& finding : run.verdict.findings) {
      if (finding.level != Level::kAdvice) continue;
      section.say("advice", finding.message + " (" + finding.rule + ")", Prominence::kHint);
    }
  }

 private:
  bool in_call_ = false;  // which may be where all the time went
};

}  // namespace

std::unique_ptr<Question> causes_question() { return std::make_unique<Causes>(); }

}  // namespace clwitness
