#pragma once

#include "tools/verdict/verdict.h"

namespace clwitness {

// What the program read and whether it can be believed, from the rest of `run`.
ProgramReadings program_readings(const RunVerdict& run);

// For --fail-on program: it read a wrong value, and the finding behind that is not ignored.
bool read_wrong_values(const RunVerdict& run);

}  // namespace clwitness
