#pragma once

#include "tools/base/terminal.h"
#include "tools/diagnoses/diagnoses.h"

namespace clwitness {

// A line for each diagnosis.
std::string diagnosis_list_text(const Palette& paint);
std::string diagnosis_page_text(const DiagnosisPage& page, const Palette& paint);

// The same, for docs/why.md.
std::string diagnosis_list_markdown();
std::string diagnosis_page_markdown(const DiagnosisPage& page);

// What `run` says of the largest diagnosis. Empty when none is worth showing.
std::string largest_diagnosis_text(const Diagnoses& diagnoses, const Palette& paint);

}  // namespace clwitness
