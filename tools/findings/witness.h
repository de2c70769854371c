#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tools/findings/finding.h"

namespace clwitness {

// Tells a contradiction in words and as a table of stamps.
Witness witness_of(const Contradiction& contradiction);

// Its kind, and the terms that the stamps lack. With the stamps, that is all that verify() reads.
nlohmann::ordered_json terms_json(const Contradiction& contradiction);

}  // namespace clwitness
