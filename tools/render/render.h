#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tools/base/terminal.h"
#include "tools/render/document.h"

namespace clwitness {

using Json = nlohmann::ordered_json;

// All that readers may see, with ranked tables cut to `max_rows` unless that is 0.
std::string document_text(const Document& document, std::size_t max_rows, const Palette& paint);

// What fits one screen: see Prominence and Listing::first_screen.
std::string first_screen_text(const Document& document, const Palette& paint);

// As every subcommand prints it. ASCII only, so that no name can act on a terminal.
std::string json_text(const Json& json);

Json document_json(const Document& document);
Json row_json(const ReportRow& row);

std::string document_junit(const Document& document);

// One page that needs no other file and no network.
std::string document_html(const Document& document);
// With a script that adds to the page, and its data: see assets/main.js.
std::string document_html(const Document& document, std::string_view script, const Json& data);

}  // namespace clwitness
