#pragma once

#include <string>
#include <vector>

#include "tools/import/line_reader.h"
#include "tools/import/row.h"

// The Intercept Layer's Chrome trace. Its host calls are left out: the layer places each command
// by its call, so they are no evidence on the driver.
namespace clwitness {

bool opens_as_json(LineReader& lines);

std::vector<std::string> read_chrome_log(LineReader& lines, const RowConsumer& consume);

}  // namespace clwitness
