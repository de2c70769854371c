#pragma once

// Goes before the definition of a C function that the library exports.
#ifdef _WIN32
#define CLWITNESS_EXPORT extern "C" __declspec(dllexport)
#else
#define CLWITNESS_EXPORT extern "C" __attribute__((visibility("default")))
#endif

// Goes before the definition of the table of functions that dyld is to replace.
#ifdef __APPLE__
#define CLWITNESS_INTERPOSE_SECTION __attribute__((used, section("__DATA,__interpose,interposing")))
#else
#define CLWITNESS_INTERPOSE_SECTION
#endif
