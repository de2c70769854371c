#pragma once

#include "tools/diagnoses/selected_trace.h"
#include "tools/render/document.h"

namespace clwitness {

// For a tuner's trace: each kernel's variants, the fastest first, with those that cannot be told
// from it. The section has no answers when no kernel ran in several variants of one problem.
Section variant_ranking(const SelectedTrace& trace);

}  // namespace clwitness
