#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tools/cli/verdict_options.h"
#include "tools/live/live.h"

// What `probe` and `replay` share.
namespace clwitness::cli {

struct LiveArguments {
  live::LiveOptions options;
  VerdictOptions verdict;
};

// An option for how long to run or to wait.
void add_duration_option(CLI::App& app, const std::string& name, live::Nanoseconds& time,
                         const std::string& fallback, const std::string& help);

void add_live_options(CLI::App& app, LiveArguments& arguments);

// Runs the subcommand, prints its result and returns the exit status.
int run_live(const LiveArguments& arguments,
             const std::function<live::LiveResult(const live::LiveOptions&)>& subcommand);

}  // namespace clwitness::cli
