#pragma once

#include <cstddef>

namespace clwitness::layer {

// The functions of CPython 3.9 and later that reading a stack takes. Objects stay opaque, so one
// binary serves every release.
struct PythonApi {
  struct Object;
  struct Thread;
  struct Interpreter;

  // Null when the process has no CPython.
  static const PythonApi* find();

  int (*is_initialized)();
  Thread* (*own_thread)();
  Thread* (*running_thread)();  // whose turn it is; since 3.12, the caller's or null
  Thread* (*release_lock)();
  void (*take_lock)(Thread*);
  Interpreter* (*newest_interpreter)();
  Interpreter* (*interpreter_of)(Thread*);
  Thread* (*newest_thread)(Interpreter*);
  Thread* (*older_thread)(Thread*);

  Object* (*innermost_frame)(Thread*);
  Object* (*outer_frame)(Object*);
  Object* (*code_of)(Object*);
  int (*line_of)(Object*);
  Object* (*attribute)(Object*, const char*);
  const char* (*utf8)(Object*, std::ptrdiff_t*);
  void (*release)(Object*);

  void (*take_error)(Object**, Object**, Object**);
  void (*restore_error)(Object*, Object*, Object*);
  // Null before 3.10, where reading a stack allocates nothing.
  int (*stop_collector)();
  int (*start_collector)();
};

}  // namespace clwitness::layer
