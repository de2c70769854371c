#include "tools/report/present/report_text.h"

#include "tools/render/render.h"
#include "tools/report/present/sections.h"
#include "tools/verdict/verdict_text.h"

namespace clwitness {

std::string first_screen_text(const Report& report, const Palette& paint) {
  Document document = document_of(report);
  for (const Finding& finding : report.verdict.findings) {
    if (finding.level != Level::kAdvice) continue;
    document.sections[0].say("advice", finding.message + " (" + finding.rule + ")",
                             Prominence::kHint);
  }
  return first_screen_text(document, paint);
}

std::string full_text(const Report& report, std::size_t max_rows, const Palette& paint) {
  const std::string text = document_text(document_of(report), max_rows, paint);
  if (report.verdict.findings.empty()) return text;
  RunVerdict findings = report.verdict;
  findings.notes.clear();  // they were said at the top
  return text + "\n" + driver_text(findings, Detail::kBrief, paint);
}

}  // namespace clwitness
