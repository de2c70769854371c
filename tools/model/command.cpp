#include "tools/model/command.h"

#include "tools/model/kernel_name.h"

namespace clwitness {

std::string CommandKind::label() const { return name.empty() ? short_type_name(type) : name; }

std::string CommandKind::phrase() const {
  if (name.empty()) return type == 0 ? "unnamed commands" : label();
  return (is_kernel() ? "kernel" : short_type_name(type)) + " `" + short_name(name) + "`";
}

}  // namespace clwitness
