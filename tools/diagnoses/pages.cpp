#include "tools/diagnoses/pages.h"

#include <fmt/core.h>

#include "tools/base/text.h"

namespace clwitness {

std::string diagnosis_list_text(const Palette& paint) {
  std::vector<std::vector<std::string>> rows;
  for (const DiagnosisPage& page : diagnosis_pages()) {
    rows.push_back({paint(Style::kBold, page.id), std::string(page.summary)});
  }
  return columns(rows, "ll", 0);
}

std::string diagnosis_page_text(const DiagnosisPage& page, const Palette& paint) {
  return fmt::format("{} (diagnosis)\n{}\n{}\n{}\n{}\n{}", paint(Style::kBold, page.id),
                     wrapped(page.summary, 2), paint(Style::kBold, "What it means"),
                     wrapped(page.meaning, 2), paint(Style::kBold, "What to do"),
                     wrapped(page.remedy, 2));
}

std::string diagnosis_list_markdown() {
  std::string text = "| Diagnosis | Finds |\n|---|---|\n";
  for (const DiagnosisPage& page : diagnosis_pages()) {
    text += fmt::format("| `{}` | {} |\n", page.id, page.summary);
  }
  return text;
}

std::string diagnosis_page_markdown(const DiagnosisPage& page) {
  return fmt::format("## {}\n\n{}\n{}", page.id, wrapped(page.meaning, 0, 100),
                     wrapped(fmt::format("**What to do.** {}", page.remedy), 0, 100));
}

std::string largest_diagnosis_text(const Diagnoses& diagnoses, const Palette& paint) {
  const std::vector<Diagnosis> shown = diagnoses.shown();
  if (shown.empty()) return "";
  const Diagnosis& largest = shown.front();
  const std::string_view message = largest.message;
  const std::string worth = largest.gain ? ", " + duration_text(*largest.gain) + " to gain" : "";
  const std::string_view sentence =
      message.substr(0, std::min(message.find(". "), message.size() - 1));
  return fmt::format("{}{}: {}.\n", paint(Style::kBold, largest.id), worth, sentence);
}

}  // namespace clwitness
