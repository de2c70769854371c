#include "tools/facts/labels.h"

#include "tools/trace/limits.h"

namespace clwitness {

const Label& Labels::intern(const Shape& shape) {
  OfType& type = types_.try_emplace(shape.type, OfType{types_.size()}).first->second;
  limits::require(types_.size(), limits::kCommandTypes, "command types");
  const auto known = type.by_name.find(shape.name);
  if (known != type.by_name.end()) return known->second;
  const std::string name = names_++ < limits::kNames ? shape.name : "";
  return type.by_name.try_emplace(name, Label{shape.type, name, type.index}).first->second;
}

}  // namespace clwitness
