#include "tools/os/dyld.h"

#include <fmt/core.h>

#include <fstream>

namespace clwitness::os {
namespace {

// Empty when the file is no script.
std::string interpreter_of(const std::string& program) {
  std::ifstream file(program, std::ios::binary);
  std::string interpreter;
  if (file.get() == '#' && file.get() == '!') file >> interpreter;
  return interpreter;
}

// As in "CodeDirectory v=20500 size=1 flags=0x10002(adhoc,runtime) hashes=1+7 location=embedded".
bool has_signing_flag(const std::string& signature, const std::string& flag) {
  const std::size_t start = signature.find(" flags=0x");
  return start != signature.npos &&
         signature.substr(start, signature.find(')', start) - start).find(flag) != signature.npos;
}

std::string bar_by_signature(const std::string& signature) {
  if (!has_signing_flag(signature, "runtime")) return "";
  std::string missing;
  for (const char* entitlement : {"com.apple.security.cs.allow-dyld-environment-variables",
                                  "com.apple.security.cs.disable-library-validation"}) {
    if (signature.find(entitlement) != signature.npos) continue;
    missing += (missing.empty() ? "" : " and ") + std::string(entitlement);
  }
  if (missing.empty()) return "";
  return fmt::format(
      "uses the hardened runtime without {}, so macOS does not insert the library. Sign a copy "
      "without it: codesign --force --sign - COPY",
      missing);
}

}  // namespace

std::string bar_by_dyld(const std::string& program, const DyldQuestions& ask) {
  const std::string interpreter = interpreter_of(program);
  const std::string& executable = interpreter.empty() ? program : interpreter;
  std::string bar =
      ask.is_protected(executable)
          ? "is under System Integrity Protection, which removes DYLD_INSERT_LIBRARIES for it and "
            "for all that it starts. Give clwitness the OpenCL program itself, or an interpreter "
            "that is not part of macOS"
          : bar_by_signature(ask.signature(executable));
  if (bar.empty() || interpreter.empty()) return bar;
  return fmt::format("is a script for {}, and that {}", interpreter, bar);
}

}  // namespace clwitness::os
