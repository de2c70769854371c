#include "layer/callers/python_api.h"

#include <optional>

#include "layer/os/library.h"

namespace clwitness::layer {
namespace {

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

}  // namespace

const PythonApi* PythonApi::find() {
  static const std::optional<PythonApi> api = look_up_python();
  return api ? &*api : nullptr;
}

}  // namespace clwitness::layer
