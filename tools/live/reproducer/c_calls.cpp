#include "tools/live/reproducer/c_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "tools/base/text.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/driver/operations.h"
#include "tools/live/driver/session.h"
#include "tools/live/reproducer/c_text.h"

namespace clwitness::live {
namespace {

struct FlagName {
  cl_bitfield bit;
  std::string_view name;
};

#define FLAG(name) \
  { name, #name }
constexpr FlagName kMemoryFlags[] = {
    FLAG(CL_MEM_READ_WRITE),      FLAG(CL_MEM_WRITE_ONLY),     FLAG(CL_MEM_READ_ONLY),
    FLAG(CL_MEM_USE_HOST_PTR),    FLAG(CL_MEM_ALLOC_HOST_PTR), FLAG(CL_MEM_COPY_HOST_PTR),
    FLAG(CL_MEM_HOST_WRITE_ONLY), FLAG(CL_MEM_HOST_READ_ONLY), FLAG(CL_MEM_HOST_NO_ACCESS)};
constexpr FlagName kMapFlags[] = {FLAG(CL_MAP_READ), FLAG(CL_MAP_WRITE),
                                  FLAG(CL_MAP_WRITE_INVALIDATE_REGION)};
constexpr FlagName kMigrationFlags[] = {FLAG(CL_MIGRATE_MEM_OBJECT_HOST),
                                        FLAG(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)};
#undef FLAG

std::string c_flags(cl_bitfield flags, std::span<const FlagName> names) {
  std::string text;
  for (const auto& [bit, name] : names) {
    if ((flags & bit) != 0) text.append(text.empty() ? "" : " | ").append(name);
  }
  return text.empty() ? "0" : text;
}

std::string c_sizes(const Extent& extent, std::size_t count) {
  std::string list = std::to_string(extent[0]);
  for (std::size_t axis = 1; axis < count; ++axis) list += fmt::format(", {}", extent[axis]);
  return fmt::format("(size_t[]){{{}}}", list);
}

// "queue" when there is only one, otherwise "queue1" and so on.
std::string numbered(std::string_view noun, std::size_t index, std::size_t count) {
  return count == 1 ? std::string(noun) : fmt::format("{}{}", noun, index + 1);
}

std::string queue_name(const Plan& plan, std::size_t index) {
  return numbered("queue", index, plan.queues.size());
}

std::string memory_name(const Plan& plan, std::size_t index) {
  constexpr std::string_view kNouns[] = {"buffer", "image", "svm"};
  return numbered(kNouns[static_cast<int>(plan.memory[index].kind)], index, plan.memory.size());
}

class RoundWriter {
 public:
  RoundWriter(const Plan& plan, const Speed& speed) : plan_(plan), speed_(speed) {}

  std::string run() && {
    for (const Action& action : plan_.actions) write(action);
    for (const auto& [id, name] : gates_) line(fmt::format("CHECK(clReleaseEvent({}));", name));
    return std::move(code_);
  }

 private:
  void write(const Action& action) {
    switch (action.kind) {
      case Action::Kind::kCommand:
        return enqueue(action);
      case Action::Kind::kFlush:
        return line(fmt::format("CHECK(clFlush({}));", queue_name(plan_, action.queue)));
      case Action::Kind::kFinish:
        line(fmt::format("CHECK(clFinish({}));", queue_name(plan_, action.queue)));
        return mark_done([&](const Action& command) { return command.queue == action.queue; });
      case Action::Kind::kWait:
        line(fmt::format("CHECK(clWaitForEvents({}));", wait_list(action)));
        return mark_done([&](const Action& command) { return names(action, command.id); });
      case Action::Kind::kPause:
        return line(fmt::format("usleep({});", action.duration / kMicrosecond));
      case Action::Kind::kCreateUserEvent:
        gates_[action.id] = fmt::format("gate{}", gates_.size() + 1);
        return line(fmt::format("cl_event {} = CREATE(clCreateUserEvent(context, &error));",
                                gates_[action.id]));
      case Action::Kind::kSetUserEvent:
        stamp("ready", [&](const Action& command) { return names(command, action.events[0]); });
        return line(
            fmt::format("CHECK(clSetUserEventStatus({}, CL_COMPLETE));", gates_[action.events[0]]));
    }
  }

  void enqueue(const Action& action) {
    const Operation& operation = operation_for(action.type);
    const std::uint32_t iterations =
        operation.uses("kernel") && !action.handshake ? speed_.iterations(action) : 0;
    if (iterations != 0 && iterations != spin_argument_) {
      line(fmt::format("CHECK(clSetKernelArg(spin, 1, 4, &(cl_uint){{{}}})); /* about {} */",
                       iterations, duration_text(static_cast<double>(action.duration))));
      spin_argument_ = iterations;
    }
    if (action.handshake) line("new_ticket(handshake);");
    const std::size_t number = numbers_.size();
    const cl_uint dimensions = dimensions_of(action);
    const auto operand = [&](std::size_t i) {
      return i < action.memory.size() ? memory_name(plan_, action.memory[i]) : "";
    };
    const std::string call = fmt::format(
        fmt::runtime(operation.c_call), fmt::arg("queue", queue_name(plan_, action.queue)),
        fmt::arg("kernel", action.handshake  ? "handshake"
                           : iterations != 0 ? "spin"
                                             : "empty"),
        fmt::arg("dimensions", dimensions), fmt::arg("extent", c_sizes(action.extent, dimensions)),
        fmt::arg("local",
                 action.local_size[0] != 0 ? c_sizes(action.local_size, dimensions) : "NULL"),
        fmt::arg("first", operand(0)), fmt::arg("second", operand(1)),
        fmt::arg("blocking", action.blocking ? "CL_TRUE" : "CL_FALSE"),
        fmt::arg("bytes", action.extent[0]), fmt::arg("region", c_sizes(action.extent, 3)),
        fmt::arg("map_flags", c_flags(action.flags, kMapFlags)),
        fmt::arg("migration_flags", c_flags(action.flags, kMigrationFlags)),
        fmt::arg("events", fmt::format("{}, &c[{}].event", wait_list(action), number)));
    line(fmt::format("ENQUEUE(c[{}], \"{}\", {});", number, short_type_name(action.type), call));
    if (action.handshake) {
      line(fmt::format("hold(&c[{}], {}, {});", number, queue_name(plan_, action.queue),
                       action.duration / kMicrosecond));
    }
    numbers_[action.id] = number;
    pending_.push_back(&action);
  }

  static bool names(const Action& action, ActionId event) {
    return std::ranges::count(action.events, event) > 0;
  }

  std::string wait_list(const Action& action) const {
    std::string list;
    for (const ActionId id : action.events) {
      if (!list.empty()) list += ", ";
      list += gates_.contains(id) ? gates_.at(id) : fmt::format("c[{}].event", numbers_.at(id));
    }
    if (action.events.size() > 1)
      return fmt::format("{}, (cl_event[]){{{}}}", action.events.size(), list);
    return action.events.empty() ? "0, NULL" : "1, &" + list;
  }

  // Notes the time in a field of the pending commands that are chosen.
  template <typename Predicate>
  void stamp(std::string_view field, Predicate chosen) {
    std::string targets;
    for (const Action* command : pending_) {
      if (chosen(*command)) targets += fmt::format("c[{}].{} = ", numbers_.at(command->id), field);
    }
    if (!targets.empty()) code_ += wrapped(targets + "now();", kIndent, 100);
  }

  template <typename Predicate>
  void mark_done(Predicate chosen) {
    stamp("done", chosen);
    std::erase_if(pending_, [&](const Action* command) { return chosen(*command); });
  }

  void line(std::string_view statement) { code_ += c_line(kIndent, statement); }

  static constexpr std::size_t kIndent = 4;

  const Plan& plan_;
  const Speed& speed_;
  std::string code_;
  std::map<ActionId, std::size_t> numbers_;  // places in c[]
  std::map<ActionId, std::string> gates_;
  std::vector<const Action*> pending_;
  std::uint32_t spin_argument_ = 0;
};

std::string queue_setup(const Plan& plan, std::size_t index) {
  const char* order =
      plan.queues[index].in_order ? "" : " | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE";
  return c_line(2, fmt::format("cl_command_queue {} = CREATE(clCreateCommandQueue(context, device, "
                               "CL_QUEUE_PROFILING_ENABLE{}, &error));",
                               queue_name(plan, index), order));
}

std::string memory_setup(const Plan& plan, std::size_t index) {
  const PlanMemory& memory = plan.memory[index];
  const std::string name = memory_name(plan, index);
  const std::string flags = c_flags(memory.flags, kMemoryFlags);
  if (memory.kind == PlanMemory::Kind::kShared) {
    return c_line(
        2, fmt::format("void *{} = clSVMAlloc(context, {}, {}, 0);", name, flags, memory.bytes()));
  }
  const std::string host = takes_host_pointer(memory) ? name + "_host" : "NULL";
  const std::string declaration =
      takes_host_pointer(memory)
          ? fmt::format("  static _Alignas(4096) char {}[{}];\n", host, memory.bytes())
          : "";
  if (memory.kind == PlanMemory::Kind::kBuffer) {
    return declaration +
           c_line(2, fmt::format("cl_mem {} = CREATE(clCreateBuffer(context, {}, {}, {}, &error));",
                                 name, flags, memory.bytes(), host));
  }
  const auto [width, height, depth] = memory.extent;
  return declaration +
         c_line(2, fmt::format("cl_mem {} = CREATE(clCreateImage(context, {}, &(cl_image_format){{"
                               "CL_RGBA, CL_UNSIGNED_INT{}}}, &(cl_image_desc){{.image_type = "
                               "CL_MEM_OBJECT_IMAGE{}D, {}, {}, {}}}, {}, &error));",
                               name, flags, memory.pixel_bytes * 2, depth > 1 ? 3 : 2, width,
                               height, depth, host));
}

std::string kernel_setup(std::string_view round) {
  constexpr std::pair<const char*, std::string_view> kKernels[] = {
      {"empty", kEmptyKernelSource},
      {"spin", kSpinKernelSource},
      {"handshake", kHandshakeKernelSource}};
  std::string source;
  for (const auto& [name, kernel] : kKernels) {
    if (mentions(round, name)) source.append(kernel).append("\n");
  }
  if (source.empty()) return "";

  std::string code = "  const char *source =";
  for (std::size_t start = 0, end = 0; start < source.size(); start = end) {
    end = source.find('\n', start) + 1;
    code += (start == 0 ? " " : "\n      ") + c_string(source.substr(start, end - start));
  }
  code += R"(;
  cl_program program = CREATE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
  CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
)";
  for (const auto& [name, kernel] : kKernels) {
    if (!mentions(round, name)) continue;
    code +=
        fmt::format("  cl_kernel {0} = CREATE(clCreateKernel(program, \"{0}\", &error));\n", name);
  }
  if (!mentions(round, "spin")) return code;
  return code +
         R"(  cl_mem out = CREATE(clCreateBuffer(context, CL_MEM_READ_WRITE, 4, NULL, &error));
  CHECK(clSetKernelArg(spin, 0, sizeof out, &out));
)";
}

// The kernel's bound is found on the spot, since the reproducer may run on a slower device.
std::string handshake_setup(const Plan& plan, const HandshakeSetup& setup) {
  const SharedMemory& memory = shared_memory(setup);
  const std::string queue = queue_name(plan, 0);
  std::string code(memory.c_attach);
  if (memory.mapped) {
    code +=
        c_line(2, fmt::format("shared = CREATE(clEnqueueMapBuffer({}, page, CL_TRUE, CL_MAP_READ | "
                              "CL_MAP_WRITE, 0, 4096, 0, NULL, NULL, &error));",
                              queue));
  }
  if (mentions(code, "page"))
    code += "  CHECK(clSetKernelArg(handshake, 0, sizeof page, &page));\n";
  Nanoseconds longest = 0;
  for (const Action& action : plan.actions) {
    if (action.handshake) longest = std::max(longest, action.duration);
  }
  return code +
         fmt::format(
             R"(  for (long long n = 64, t = 0; n < 1024 || (now() - t < {0} && n < 1LL << 32); n *= 2) {{
    CHECK(clSetKernelArg(handshake, 1, 4, &(cl_uint){{n}})), new_ticket(handshake);
    t = now(), CHECK(clEnqueueTask({1}, handshake, 0, NULL, NULL)), CHECK(clFinish({1}));
  }} /* The kernel now waits long enough for an answer, but not for ever. */
)",
             handshake_patience(longest), queue);
}

}  // namespace

CCalls c_calls(const Plan& plan, const LiveDevice& device, const Speed& speed) {
  CCalls calls = {.round = RoundWriter(plan, speed).run()};
  const auto declare = [&](std::string_view name, std::string_view declaration) {
    if (mentions(calls.round, name)) calls.setup += c_line(2, declaration);
  };
  for (std::size_t i = 0; i < plan.queues.size(); ++i) calls.setup += queue_setup(plan, i);
  calls.setup += kernel_setup(calls.round);
  if (plan.has_handshakes()) calls.setup += handshake_setup(plan, device.handshake);
  for (std::size_t i = 0; i < plan.memory.size(); ++i) {
    calls.setup += memory_setup(plan, i);
    const std::string mapped = memory_name(plan, i) + "_mapped";
    declare(mapped, fmt::format("void *{};", mapped));
  }
  declare("host", fmt::format("static _Alignas(4096) char host[{}];", plan.host_bytes()));
  declare("origin", "const size_t origin[3] = {0};");
  declare("pattern", "const cl_uint pattern[4] = {0};");
  declare("pitch", "size_t pitch[2];");
  return calls;
}

}  // namespace clwitness::live
