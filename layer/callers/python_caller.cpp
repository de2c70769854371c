#include <algorithm>
#include <array>
#include <memory>
#include <optional>

#include "layer/callers/callers.h"
#include "layer/os/library.h"

namespace clwitness::layer {
namespace {

// The functions of CPython 3.9 and later that reading a stack takes. Objects stay opaque, so one
// binary serves every release.
struct PythonApi {
  struct Object;
  struct Thread;
  struct Interpreter;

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

// Nothing when the process has no CPython.
std::optional<PythonApi> look_up_python() {
  const auto load = []<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(os::find_global_symbol(name));
    return function != nullptr;
  };
  PythonApi api{};
  load(api.stop_collector, "PyGC_Disable");
  load(api.start_collector, "PyGC_Enable");
  const bool whole =
      load(api.is_initialized, "Py_IsInitialized") &&
      load(api.own_thread, "PyGILState_GetThisThreadState") &&
      (load(api.running_thread, "PyThreadState_GetUnchecked") ||
       load(api.running_thread, "_PyThreadState_UncheckedGet")) &&
      load(api.release_lock, "PyEval_SaveThread") && load(api.take_lock, "PyEval_RestoreThread") &&
      load(api.newest_interpreter, "PyInterpreterState_Head") &&
      load(api.interpreter_of, "PyThreadState_GetInterpreter") &&
      load(api.newest_thread, "PyInterpreterState_ThreadHead") &&
      load(api.older_thread, "PyThreadState_Next") &&
      load(api.innermost_frame, "PyThreadState_GetFrame") &&
      load(api.outer_frame, "PyFrame_GetBack") && load(api.code_of, "PyFrame_GetCode") &&
      load(api.line_of, "PyFrame_GetLineNumber") && load(api.attribute, "PyObject_GetAttrString") &&
      load(api.utf8, "PyUnicode_AsUTF8AndSize") && load(api.release, "Py_DecRef") &&
      load(api.take_error, "PyErr_Fetch") && load(api.restore_error, "PyErr_Restore");
  os::take_library_error();
  return whole ? std::optional(api) : std::nullopt;
}

using PythonObject = std::unique_ptr<PythonApi::Object, void (*)(PythonApi::Object*)>;

// The lowest that a stack has is its call site.
enum class FrameOwner : std::uint8_t { kUser, kPackage, kBinding };

bool in_directory(std::string_view path, std::string_view directory) {
  constexpr std::string_view kSeparators = "/\\";
  for (std::size_t at = path.find(directory, 1); at != std::string_view::npos;
       at = path.find(directory, at + 1)) {
    const std::size_t end = at + directory.size();
    if (end < path.size() && kSeparators.find(path[at - 1]) != std::string_view::npos &&
        kSeparators.find(path[end]) != std::string_view::npos) {
      return true;
    }
  }
  return false;
}

FrameOwner owner_of(std::string_view file) {
  // Code without a file was either typed in, or generated, as PyOpenCL's launchers are.
  constexpr std::array<std::string_view, 4> kTyped = {"<string>", "<stdin", "<ipython-input",
                                                      "<python-input"};
  constexpr std::array<std::string_view, 4> kBindings = {"pyopencl", "pytools", "dpctl", "dpnp"};
  if (file.starts_with('<')) {
    const bool typed = std::ranges::any_of(kTyped, [&](auto s) { return file.starts_with(s); });
    return typed ? FrameOwner::kUser : FrameOwner::kBinding;
  }
  const auto inside = [&](std::string_view directory) { return in_directory(file, directory); };
  if (inside("site-packages") || inside("dist-packages")) {
    return std::ranges::any_of(kBindings, inside) ? FrameOwner::kBinding : FrameOwner::kPackage;
  }
  const bool standard = file.find("/lib/python3") != std::string_view::npos || inside("Lib");
  return standard ? FrameOwner::kBinding : FrameOwner::kUser;
}

// Keeps a pending exception as it is, and keeps the collector from running destructors, which
// could enqueue.
class UndisturbedPython {
 public:
  explicit UndisturbedPython(const PythonApi& api)
      : api_(api), collecting_(api.stop_collector != nullptr && api.stop_collector() != 0) {
    api.take_error(&type_, &value_, &traceback_);
  }
  UndisturbedPython(const UndisturbedPython&) = delete;
  UndisturbedPython& operator=(const UndisturbedPython&) = delete;
  ~UndisturbedPython() {
    api_.restore_error(type_, value_, traceback_);
    if (collecting_) api_.start_collector();
  }

 private:
  const PythonApi& api_;
  bool collecting_;
  PythonApi::Object* type_ = nullptr;
  PythonApi::Object* value_ = nullptr;
  PythonApi::Object* traceback_ = nullptr;
};

// The text lives as long as `code`.
std::string_view code_text(const PythonApi& api, const PythonObject& code, const char* attribute) {
  const PythonObject value(api.attribute(code.get(), attribute), api.release);
  std::ptrdiff_t size = 0;
  const char* text = value ? api.utf8(value.get(), &size) : nullptr;
  // A name that is not UTF-8 raises an exception.
  if (text == nullptr) api.restore_error(nullptr, nullptr, nullptr);
  return text != nullptr ? std::string_view(text, size) : "";
}

bool read_stack(const PythonApi& api, PythonApi::Thread* thread, CallSite& site) {
  const UndisturbedPython undisturbed(api);
  FrameOwner best = FrameOwner::kBinding;
  for (PythonObject frame(api.innermost_frame(thread), api.release); frame;
       frame.reset(api.outer_frame(frame.get()))) {
    const PythonObject code(api.code_of(frame.get()), api.release);
    const std::string_view file = code_text(api, code, "co_filename");
    const FrameOwner owner = owner_of(file);
    if (owner >= best) continue;
    best = owner;
    site.file = file;
    site.function = code_text(api, code, "co_name");
    site.line = std::max(api.line_of(frame.get()), 0);
    if (owner == FrameOwner::kUser) break;
  }
  return best != FrameOwner::kBinding;
}

// The code that let go of the interpreter's lock may since have taken a lock of its own. If another
// Python thread waits for that, waiting for the interpreter would deadlock. PyOpenCL takes none.
bool may_take_lock(const PythonApi& api, PythonApi::Thread* thread) {
  PythonApi::Interpreter* interpreter = api.interpreter_of(thread);
  // The thread might hold the lock already, for a subinterpreter.
  if (api.newest_interpreter() != interpreter) return false;
  if (api.newest_thread(interpreter) == thread && api.older_thread(thread) == nullptr) return true;
  const CallSite* caller = find_native_caller();
  return caller != nullptr && in_directory(caller->module, "pyopencl");
}

}  // namespace

bool find_python_caller(CallSite& site) {
  static const std::optional<PythonApi> api = look_up_python();
  if (!api || api->is_initialized() == 0) return false;
  PythonApi::Thread* thread = api->own_thread();
  if (thread == nullptr) return false;
  if (api->running_thread() == thread) return read_stack(*api, thread, site);
  if (!may_take_lock(*api, thread)) return false;

  api->take_lock(thread);
  const auto release = [](PythonApi::Thread*) { api->release_lock(); };
  const std::unique_ptr<PythonApi::Thread, decltype(release)> held(thread, release);
  return read_stack(*api, thread, site);
}

}  // namespace clwitness::layer
