#pragma once

#include <map>
#include <string>
#include <string_view>

namespace clwitness::live {

using Values = std::map<std::string, std::string>;

// Replaces each name that follows `mark` by its value, in one pass, so that values stay text.
std::string filled(std::string_view text, const Values& values, std::string_view mark = "$");

// A C string literal that means exactly `text`.
std::string c_string(std::string_view text);
// The same, as one literal for each line of `text`.
std::string c_string_lines(std::string_view text);

// `text` on one line, with nothing that could end a comment or continue it.
std::string c_comment_text(std::string_view text);

// Indents a statement, breaks it after commas to fit 100 columns, and ends it with a newline.
std::string c_line(std::size_t indent, std::string_view statement);

// Whether the identifier occurs in the code as a whole word.
bool mentions(std::string_view code, std::string_view identifier);

}  // namespace clwitness::live
