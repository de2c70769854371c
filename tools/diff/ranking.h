#pragma once

#include "tools/check/check.h"
#include "tools/check/selection.h"
#include "tools/render/document.h"

namespace clwitness {

// For a tuner's trace: each kernel's variants, the fastest first, with those that cannot be told
// from it. The section has no answers when no kernel ran in several variants of one problem.
Section variant_ranking(const JudgedTrace& trace, const Selection& selection);

}  // namespace clwitness
