#pragma once

#include <functional>
#include <string>

// When macOS drops DYLD_INSERT_LIBRARIES. This makes no system call, so it is tested anywhere.
namespace clwitness::os {

// What macOS says about a file.
struct DyldQuestions {
  // Whether System Integrity Protection covers it.
  std::function<bool(const std::string& file)> is_protected;
  // What `codesign --display --verbose --entitlements -` prints.
  std::function<std::string(const std::string& file)> signature;
};

// As bar_to_attaching.
std::string bar_by_dyld(const std::string& program, const DyldQuestions& ask);

}  // namespace clwitness::os
