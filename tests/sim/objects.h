#pragma once

#include <CL/cl_icd.h>

#include <atomic>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/sim/command.h"

namespace clwitness::sim {

cl_icd_dispatch& dispatch_table();

// What a loader gave an ICD-2 driver to put in its objects.
inline void* loader_data = nullptr;

// The start of every handle: the loader finds its way through the first two words.
struct Object {
  cl_icd_dispatch* dispatch = &dispatch_table();
  void* dispatch_data = loader_data;
  std::atomic<cl_uint> references = 1;
};

template <typename Handle>
cl_int retain(Handle handle) {
  ++handle->references;
  return CL_SUCCESS;
}

template <typename Handle>
cl_int release(Handle handle) {
  if (--handle->references == 0) delete handle;
  return CL_SUCCESS;
}

// One object's hold on another.
template <typename Handle>
class Held {
 public:
  Held(Handle handle = nullptr) : handle_(handle) {
    if (handle_) retain(handle_);
  }
  Held(const Held& other) : Held(other.handle_) {}
  Held& operator=(const Held&) = delete;
  ~Held() {
    if (handle_) release(handle_);
  }

  Handle get() const { return handle_; }
  Handle operator->() const { return handle_; }

 private:
  Handle handle_;
};

// Runs callbacks, newest first, when its owner is destroyed.
struct DestructorCallbacks {
  std::vector<std::function<void()>> functions;

  ~DestructorCallbacks() {
    for (; !functions.empty(); functions.pop_back()) functions.back()();
  }
};

// The last three parameters of a clGet*Info function.
struct Info {
  std::size_t room;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* data, std::size_t count) const {
    if (value && room < count) return CL_INVALID_VALUE;
    if (value && count > 0) std::memcpy(value, data, count);
    if (size) *size = count;
    return CL_SUCCESS;
  }
  template <typename Value>
  cl_int of(const Value& item) const {
    return bytes(&item, sizeof item);
  }
  template <typename Value>
  cl_int list(const std::vector<Value>& items) const {
    return bytes(items.data(), items.size() * sizeof(Value));
  }
  cl_int text(const std::string& words) const { return bytes(words.c_str(), words.size() + 1); }
};

// A table entry for `cl_int describe(Handle, cl_uint name, Info)`.
template <auto describe, typename Handle>
cl_int get_info(Handle handle, cl_uint name, std::size_t room, void* value, std::size_t* size) {
  return describe(handle, name, Info{room, value, size});
}

template <typename Handle>
Handle created(Handle handle, cl_int* error) {
  if (error) *error = CL_SUCCESS;
  return handle;
}

inline std::nullptr_t refused(cl_int code, cl_int* error) {
  if (error) *error = code;
  return nullptr;
}

// A zero-terminated list of pairs, with its terminator.
template <typename Property>
std::vector<Property> copy_properties(const Property* properties) {
  if (!properties) return {};
  const Property* end = properties;
  while (*end != 0) end += 2;
  return {properties, end + 1};
}

}  // namespace clwitness::sim

struct _cl_platform_id : clwitness::sim::Object {
  std::vector<cl_device_id> devices;
};

struct _cl_device_id : clwitness::sim::Object {
  clwitness::sim::Device state;
};

struct _cl_context : clwitness::sim::Object {
  std::vector<cl_device_id> devices;
  std::vector<cl_context_properties> properties;
  clwitness::sim::DestructorCallbacks on_destruction;
};

struct _cl_command_queue : clwitness::sim::Object {
  clwitness::sim::Held<cl_context> context;
  cl_device_id device;
  std::atomic<cl_command_queue_properties> properties;
  std::vector<cl_queue_properties> property_list;
  clwitness::sim::Lane lane;
};

struct _cl_event : clwitness::sim::Object {
  clwitness::sim::Held<cl_context> context;
  clwitness::sim::Held<cl_command_queue> queue;  // null for a user event
  clwitness::sim::CommandPtr command;
  bool profiled = false;
};

struct _cl_mem : clwitness::sim::Object {
  clwitness::sim::Held<cl_context> context;
  clwitness::sim::Held<cl_mem> parent;
  cl_mem_flags flags = 0;
  std::size_t size = 0;
  std::shared_ptr<char[]> data;  // shared with the commands that still have to touch it
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_image_format format{};
  std::size_t pixel_bytes = 0;
  std::array<std::size_t, 3> extent{};
  clwitness::sim::DestructorCallbacks on_destruction;
};

struct _cl_program : clwitness::sim::Object {
  clwitness::sim::Held<cl_context> context;
  std::string source;
  std::atomic<cl_build_status> status = CL_BUILD_NONE;
};

struct _cl_kernel : clwitness::sim::Object {
  clwitness::sim::Held<cl_program> program;
  std::string name;
  std::vector<std::string> parameters;
  // The values of the 4-byte integer arguments, by index.
  std::map<cl_uint, cl_uint> integers;
  std::atomic<bool> launched = false;
};
