#pragma once

#include <stdbool.h>

// Makes the system's clocks misbehave for this process alone, by standing in for clock_gettime and
// gettimeofday. CLOCK_MONOTONIC_RAW is never touched.
//
//   step,AT,MS          the time of day is set by MS milliseconds, AT milliseconds in
//   slew,AT,PPM,FOR     all clocks that can be slewed run PPM fast, for FOR milliseconds
//   suspend,AT,MS       the machine sleeps for MS milliseconds
//
// Returns false for any other text.
bool add_clock_bend(const char* text);

// AT counts from this call.
void start_clock_bends(void);
