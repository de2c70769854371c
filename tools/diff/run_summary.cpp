#include "tools/diff/run_summary.h"

#include <utility>

#include "tools/base/parallel.h"
#include "tools/check/check.h"
#include "tools/trace/replay.h"
#include "tools/trace/trace_files.h"
#include "tools/verdict/merge.h"

namespace clwitness {

RunSummary summarise_run(const std::string& path) {
  const std::vector<std::filesystem::path> files = find_traces({path});
  Progress progress("comparing", 2 * total_size(files));
  RunSummary run{.path = path};
  VerdictMerger merger;
  parallel_in_order(
      files.size(),
      [&](std::size_t index) {
        FileVerdict verdict = check_file(files[index], &progress);
        CommandTableObserver observer(verdict);
        replay_trace(files[index], observer, &progress);
        CommandTable table = observer.table();
        return std::pair(std::move(verdict), std::move(table));
      },
      [&](const std::pair<FileVerdict, CommandTable>& file) {
        const std::vector<std::size_t> devices = merger.add(file.first);
        merge_tables(run.commands, file.second, devices);
        for (const auto& [kind, statistics] : file.second) {
          if (statistics.believed.each.empty()) continue;
          entry_of(run.process_medians, {devices.at(kind.device), kind.type, kind.name})
              .add(statistics.believed.each.median());
        }
      });
  run.verdict = merger.result();
  return run;
}

}  // namespace clwitness
