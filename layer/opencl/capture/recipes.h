#pragma once

#include <CL/cl.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// How to build each program again. With CLWITNESS_KEEP_SOURCE, each build also writes
// sources/HASH.cl beside the trace.
namespace clwitness::layer::capture {

// The numbers are those of capture.proto.
enum class Form : std::uint8_t { kSource, kIl, kBinary };

using Code = std::shared_ptr<const std::string>;

struct Unit {
  Form form = Form::kSource;
  Code code;  // null for a binary
  std::string options;
};

// Without units, only the driver's binary will do.
struct Recipe {
  Code given;  // the source or IL, as the program passed it
  std::vector<Unit> units;
  std::optional<std::string> link_options;
};

// The headers that clCompileProgram was given, by name.
using Headers = std::map<std::string, Code, std::less<>>;

void note_code(cl_program program, Form form, std::string code = "");
void note_build(cl_program program, const char* options, const Headers& headers = {});
void note_link(cl_program program, const char* options, std::span<const cl_program> inputs);

Recipe recipe_of(cl_program program);

}  // namespace clwitness::layer::capture
