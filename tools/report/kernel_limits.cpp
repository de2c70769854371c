// "What is each kernel?": what its driver says of it.

#include "tools/model/shape_text.h"
#include "tools/report/question.h"

namespace clwitness {
namespace {

class KernelLimits : public Question {
 public:
  void add(const ReportedTrace& trace) override {
    for (const KernelFacts& facts : trace.table().kernel_facts) {
      kernels_.try_emplace({trace.devices[facts.device], facts.name, facts.program}, facts);
    }
  }

  void answer(const ReportedRun& run, std::vector<Section>& sections) const override {
    Listing table{.key = "limits", .title = "What the driver says of each kernel", .ranked = true};
    for (const auto& [key, facts] : heaviest_entries(kernels_, memory_of, sections.back())) {
      table.rows.emplace_back(run.device_row(std::get<0>(key)))
          .name("name", "kernel", facts.name)
          .text("program_hash", "program", hash_text(facts.program))
          .count("max_group_size", "largest group",
                 only_if(facts.max_group_size > 0, facts.max_group_size))
          .count("preferred_multiple", "preferred multiple",
                 only_if(facts.preferred_multiple > 0, facts.preferred_multiple))
          .number("local_bytes", "local memory", Unit::kBytes, facts.local_memory)
          .number("private_bytes", "private memory", Unit::kBytes, facts.private_memory);
    }
    sections.back().tables.push_back(std::move(table));
  }

 private:
  static std::uint64_t memory_of(const KernelFacts& facts) {
    return facts.local_memory.value_or(0) + facts.private_memory.value_or(0);
  }

  std::map<std::tuple<std::size_t, std::string, std::uint64_t>, KernelFacts> kernels_;
};

}  // namespace

std::unique_ptr<Question> kernel_limits_question() { return std::make_unique<KernelLimits>(); }

}  // namespace clwitness
