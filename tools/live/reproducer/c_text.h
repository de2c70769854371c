#pragma once

#include <string>
#include <string_view>

namespace clwitness::live {

// A C string literal that means exactly `text`.
std::string c_string(std::string_view text);

// `text` on one line, with nothing that could end a comment or continue it.
std::string c_comment_text(std::string_view text);

// Indents a statement, breaks it after commas to fit 100 columns, and ends it with a newline.
std::string c_line(std::size_t indent, std::string_view statement);

// Whether the identifier occurs in the code as a whole word.
bool mentions(std::string_view code, std::string_view identifier);

}  // namespace clwitness::live
