/* Marks the phases of a C or C++ program, for `clwitness report`.
 *
 *     clwitness_region_begin("solve");           {
 *     ...                                          clwitness::Region region("solve");
 *     clwitness_region_end();                      ...
 *                                                }
 *
 * Regions nest, and belong to the thread that begins them. There is nothing to link but -ldl, and
 * that only before glibc 2.34. Unless the program is being recorded, the calls do nothing. Copy
 * this file into your project if you like.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef CLWITNESS_H
#define CLWITNESS_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <unistd.h>
#endif

/* NOLINTBEGIN(modernize-use-nullptr): this is C too. */

/* Enters a region, or leaves the innermost when `name` is null. */
typedef void (*clwitness_detail_mark)(const char* name);

static inline void clwitness_detail_ignore(const char* name) { (void)name; }

/* From the library, if `variable` lists it under a path that holds `part`. */
static inline clwitness_detail_mark clwitness_detail_find(const char* variable, const char* part) {
  char list[8192] = "";
  char* path = list;
  clwitness_detail_mark mark = NULL;
#ifdef _WIN32
  const char* separator = ";";
  if (GetEnvironmentVariableA(variable, list, sizeof list) >= sizeof list) return NULL;
#else
  const char* separator = ":";
  const char* value = getenv(variable);
  /* A set-user-ID program must not load what its caller names. */
  if (getuid() != geteuid() || getgid() != getegid()) return NULL;
  if (!value || strlen(value) >= sizeof list) return NULL;
  memcpy(list, value, strlen(value));
#endif
  while (!mark && *path) {
    char* end = path + strcspn(path, separator);
    char* next = *end ? end + 1 : end;
    *end = '\0';
    if (strstr(path, part)) {
#ifdef _WIN32
      HMODULE library = LoadLibraryA(path);
      FARPROC symbol = library ? GetProcAddress(library, "clwitness_mark_region") : NULL;
#else
      void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
      void* symbol = library ? dlsym(library, "clwitness_mark_region") : NULL;
#endif
      memcpy(&mark, &symbol, sizeof mark);
    }
    path = next;
  }
  return mark;
}

static inline void clwitness_detail_call(const char* name) {
#ifdef _MSC_VER
  static __declspec(thread) clwitness_detail_mark mark;
#else
  static __thread clwitness_detail_mark mark;
#endif
  if (!mark) {
    const int error = errno;
    mark = clwitness_detail_find("CLWITNESS_LIBRARY", "");
    if (!mark) mark = clwitness_detail_find("OPENCL_LAYERS", "clwitness");
    if (!mark) mark = clwitness_detail_find("OCL_ICD_FILENAMES", "clwitness");
    if (!mark) mark = clwitness_detail_ignore;
    errno = error;
  }
  mark(name);
}

/* The name is copied. */
static inline void clwitness_region_begin(const char* name) {
  clwitness_detail_call(name ? name : "");
}

/* Ends the calling thread's innermost region. */
static inline void clwitness_region_end(void) { clwitness_detail_call(NULL); }

/* NOLINTEND(modernize-use-nullptr) */

#ifdef __cplusplus
#include <string>

namespace clwitness {

/* A region that lasts until the end of the scope. */
class Region {
 public:
  explicit Region(const char* name) { clwitness_region_begin(name); }
  explicit Region(const std::string& name) { clwitness_region_begin(name.c_str()); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { clwitness_region_end(); }
};

}  // namespace clwitness
#endif

#endif
