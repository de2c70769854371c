#include "layer/opencl/capture/stage.h"

#include <cstring>

#include "layer/core/log.h"
#include "layer/opencl/capture/capturer.h"
#include "layer/opencl/dispatch_functions.h"

namespace clwitness::layer::capture {
namespace {

// Where the stage passes the calls of one table on to.
struct Link {
  const Driver* driver = nullptr;
  cl_icd_dispatch beneath{};
};

std::array<Link, kMaxDrivers> links;

template <typename Work>
void quietly(const Link& link, Work work) noexcept {
  if (!is_programs_call(*link.driver)) return;
  unnoticed(work, [](const std::exception& error) {
    log_warning("a capture or a source is missing: {}", error.what());
  });
}

// The entry points of one slot. Each calls `Body{}(link, the function beneath, arguments...)`.
template <auto kSlot, typename Body,
          typename Function = std::decay_t<decltype(cl_icd_dispatch().*kSlot)>>
struct Entries;

template <auto kSlot, typename Body, typename Result, typename... Arguments>
struct Entries<kSlot, Body, Result(CL_API_CALL*)(Arguments...)> {
  [[gnu::noinline, gnu::cold]] static Result run(Arguments... arguments, const Link& link) {
    return Body{}(link, link.beneath.*kSlot, arguments...);
  }
  template <std::size_t kTable>
  static Result CL_API_CALL entry(Arguments... arguments) {
    return run(arguments..., links[kTable]);
  }
  template <std::size_t... kTables>
  static auto entry_of(std::size_t table, std::index_sequence<kTables...> /*tables*/) {
    return std::array{&entry<kTables>...}[table];
  }
};

// Forwards, and after a success calls `Note{}(driver, what was made, arguments...)`.
template <typename Note>
struct Noting {
  auto operator()(const Link& link, auto real, auto... arguments) const {
    const auto result = real(arguments...);
    // An object, or CL_SUCCESS.
    if (static_cast<bool>(result) == std::is_pointer_v<decltype(result)>) {
      quietly(link, [&] { Note{}(*link.driver, result, arguments...); });
    }
    return result;
  }
};

void note_kernel(const Driver& driver, cl_kernel kernel, cl_kernel original = nullptr) {
  const auto query = driver.next.clGetKernelInfo;
  KernelEntry entry{query_text(query, kernel, CL_KERNEL_FUNCTION_NAME),
                    query_value<cl_context>(query, kernel, CL_KERNEL_CONTEXT)};
  entry.arguments.resize(query_value<cl_uint>(query, kernel, CL_KERNEL_NUM_ARGS));
  const Locked locked(objects->lock);
  objects->kernels.erase(kernel);
  if (objects->kernels.contains(original)) entry = objects->kernels[original];
  if (is_wanted(entry.name)) objects->kernels[kernel] = std::move(entry);
}

void note_argument(cl_kernel kernel, cl_uint index, Argument::Kind kind, std::size_t size,
                   const void* value) {
  const Locked locked(objects->lock);
  const auto entry = objects->kernels.find(kernel);
  if (entry == objects->kernels.end() || index >= entry->second.arguments.size()) return;
  // Nothing but its value tells a handle from a number.
  if (kind == Argument::Kind::kValue && size == sizeof(void*) && value != nullptr) {
    const auto handle = objects->handles.find(load<void*>(value));
    if (handle != objects->handles.end()) kind = handle->second.kind;
  }
  entry->second.arguments[index] = {
      kind, size, value != nullptr ? std::string(static_cast<const char*>(value), size) : ""};
}

void release_handle(const void* handle) {
  const Locked locked(objects->lock);
  const auto held = objects->handles.find(handle);
  if (held != objects->handles.end() && --held->second.references == 0)
    objects->handles.erase(held);
}

void forget_svm(std::span<void* const> pointers) {
  const Locked locked(objects->lock);
  for (void* pointer : pointers) objects->svm.erase(reinterpret_cast<std::uintptr_t>(pointer));
}

// Nothing with a destructor may be alive while a call is forwarded; see Call.
cl_int launch_captured(const Link& link, const LaunchCall& call, auto forward) {
  Launch* launch = nullptr;
  const bool in_callback = is_programs_call(*link.driver) && !may_wait();
  quietly(link, [&] { launch = begin_capture(call, in_callback).release(); });
  const cl_int result = forward();
  if (launch != nullptr)
    quietly(link, [&] { end_capture(*std::unique_ptr<Launch>(launch), result); });
  return result;
}

struct Installer {
  template <auto kSlot, typename Body>
  void replace(Body /*body*/) const {
    if (links[table].beneath.*kSlot == nullptr) return;
    hooks.*kSlot = Entries<kSlot, Body>::entry_of(table, std::make_index_sequence<kMaxDrivers>());
  }
  template <auto kSlot, typename Note>
  void after(Note /*note*/) const {
    replace<kSlot>(Noting<Note>());
  }
  template <Argument::Kind kKind, auto kRetain, auto kRelease, auto... kCreators>
  void learn_handles() const {
    const auto created = [](auto&, const void* handle, auto...) {
      const Locked locked(objects->lock);
      objects->handles[handle] = {kKind, 1};
    };
    (after<kCreators>(created), ...);
    after<kRetain>([](auto&, auto, const void* handle) {
      const Locked locked(objects->lock);
      ++objects->handles.try_emplace(handle, Handle{kKind}).first->second.references;
    });
    // First, since another thread may get the address at once.
    replace<kRelease>([](const Link& link, auto real, auto handle) {
      quietly(link, [&] { release_handle(handle); });
      return real(handle);
    });
  }

  std::size_t table;
  cl_icd_dispatch& hooks;
};

using Cl = cl_icd_dispatch;

void watch_programs(const Installer& add) {
  add.after<&Cl::clCreateProgramWithSource>(
      [](auto&, auto program, auto, cl_uint count, auto strings, auto lengths, auto) {
        std::string source;
        for (cl_uint i = 0; i < count; ++i) {
          const bool sized = lengths != nullptr && lengths[i] != 0;
          const std::string_view part(strings[i], sized ? lengths[i] : std::strlen(strings[i]));
          // Some programs count the final zero.
          source += part.substr(0, part.find_last_not_of('\0') + 1);
        }
        note_code(program, Form::kSource, std::move(source));
      });
  add.after<&Cl::clCreateProgramWithIL>([](auto&, auto program, auto, auto il, auto size, auto) {
    note_code(program, Form::kIl, std::string(static_cast<const char*>(il), size));
  });
  const auto binary = [](auto&, auto program, auto...) { note_code(program, Form::kBinary); };
  add.after<&Cl::clCreateProgramWithBinary>(binary);
  add.after<&Cl::clCreateProgramWithBuiltInKernels>(binary);
  add.after<&Cl::clSetProgramSpecializationConstant>(
      [](auto&, auto, auto program, auto...) { note_code(program, Form::kBinary); });
  add.after<&Cl::clBuildProgram>([](auto&, auto, auto program, auto, auto, auto options, auto...) {
    note_build(program, options);
  });
  add.after<&Cl::clCompileProgram>([](auto&, auto, auto program, auto, auto, auto options,
                                      cl_uint count, auto programs, auto names, auto...) {
    Headers headers;
    for (cl_uint i = 0; i < count; ++i) {
      if (const auto text = recipe_of(programs[i]).given) headers.emplace(names[i], text);
    }
    note_build(program, options, headers);
  });
  add.after<&Cl::clLinkProgram>(
      [](auto&, auto program, auto, auto, auto, auto options, auto count, auto inputs, auto...) {
        note_link(program, options, {inputs, count});
      });
}

void watch_arguments(const Installer& add) {
  using enum Argument::Kind;
  add.after<&Cl::clCreateKernel>(
      [](auto& driver, auto kernel, auto...) { note_kernel(driver, kernel); });
  add.after<&Cl::clCloneKernel>([](auto& driver, auto kernel, auto original, auto) {
    note_kernel(driver, kernel, original);
  });
  add.after<&Cl::clCreateKernelsInProgram>(
      [](auto& driver, auto, auto program, cl_uint, auto kernels, cl_uint* given) {
        if (kernels == nullptr) return;
        cl_uint count = given != nullptr ? *given : 0;
        if (given == nullptr) driver.next.clCreateKernelsInProgram(program, 0, nullptr, &count);
        for (cl_kernel kernel : std::span(kernels, count)) note_kernel(driver, kernel);
      });
  add.after<&Cl::clSetKernelArg>([](auto&, auto, auto kernel, auto index, auto size, auto value) {
    note_argument(kernel, index, Argument::Kind::kValue, size, value);
  });
  add.after<&Cl::clSetKernelArgSVMPointer>([](auto&, auto, auto kernel, auto index, auto pointer) {
    note_argument(kernel, index, Argument::Kind::kSvm, sizeof pointer, &pointer);
  });

  add.learn_handles<kMemory, &Cl::clRetainMemObject, &Cl::clReleaseMemObject, &Cl::clCreateBuffer,
                    &Cl::clCreateBufferWithProperties, &Cl::clCreateSubBuffer, &Cl::clCreateImage,
                    &Cl::clCreateImageWithProperties, &Cl::clCreateImage2D, &Cl::clCreateImage3D,
                    &Cl::clCreatePipe, &Cl::clCreateFromGLBuffer, &Cl::clCreateFromGLTexture,
                    &Cl::clCreateFromGLTexture2D, &Cl::clCreateFromGLTexture3D,
                    &Cl::clCreateFromGLRenderbuffer, &Cl::clCreateFromEGLImageKHR>();
  add.learn_handles<kSampler, &Cl::clRetainSampler, &Cl::clReleaseSampler, &Cl::clCreateSampler,
                    &Cl::clCreateSamplerWithProperties>();
  add.learn_handles<kQueue, &Cl::clRetainCommandQueue, &Cl::clReleaseCommandQueue,
                    &Cl::clCreateCommandQueueWithProperties>();

  add.after<&Cl::clSVMAlloc>([](auto&, void* pointer, auto, auto flags, auto size, auto) {
    const Locked locked(objects->lock);
    objects->svm[reinterpret_cast<std::uintptr_t>(pointer)] = {size, flags};
  });
  add.replace<&Cl::clSVMFree>([](const Link& link, auto real, cl_context context, void* pointer) {
    quietly(link, [&] { forget_svm({&pointer, 1}); });
    real(context, pointer);
  });
  add.after<&Cl::clEnqueueSVMFree>([](auto&, auto, auto, cl_uint count, auto list, auto...) {
    forget_svm({list, count});
  });
}

void watch_launches(const Installer& add) {
  add.after<&Cl::clCreateUserEvent>([](auto&, auto event, auto context, auto) {
    const Locked locked(objects->lock);
    objects->unset_user_events[event] = context;
  });
  add.after<&Cl::clSetUserEventStatus>([](auto&, auto, auto event, auto) {
    const Locked locked(objects->lock);
    objects->unset_user_events.erase(event);
  });
  add.replace<&Cl::clSetEventCallback>([](const Link& link, auto real, auto... arguments) {
    const bool hastened = objects->hastened && is_programs_call(*link.driver);
    return hastened ? set_callback_safely(link.beneath, arguments...) : real(arguments...);
  });
  add.replace<&Cl::clEnqueueNDRangeKernel>([](const Link& link, auto real, auto queue, auto kernel,
                                              auto dimensions, auto offset, auto global, auto local,
                                              auto count, auto events, auto event) {
    return launch_captured(
        link, {queue, kernel, dimensions, offset, global, local, count, events}, [&] {
          return real(queue, kernel, dimensions, offset, global, local, count, events, event);
        });
  });
  add.replace<&Cl::clEnqueueTask>([](const Link& link, auto real, auto queue, auto kernel,
                                     auto count, auto events, auto event) {
    const std::size_t one = 1;
    return launch_captured(link, {queue, kernel, 1, nullptr, &one, &one, count, events},
                           [&] { return real(queue, kernel, count, events, event); });
  });
}

}  // namespace

void add_stage(std::size_t table, const Driver& driver, cl_icd_dispatch& hooks) {
  const Settings& settings = recorder_settings();
  if (settings.capture.empty() && !settings.keep_source) return;
  if (objects == nullptr) objects = new Objects;
  links[table] = {&driver, driver.next};
#define CLWITNESS_CHOOSE(name, arity) \
  if (hooks.name != nullptr) links[table].beneath.name = hooks.name;
  CLWITNESS_DISPATCH_FUNCTIONS(CLWITNESS_CHOOSE)
#undef CLWITNESS_CHOOSE
  watch_programs({table, hooks});
  if (settings.capture.empty()) return;
  watch_arguments({table, hooks});
  watch_launches({table, hooks});
}

}  // namespace clwitness::layer::capture
