#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <span>

#include "tools/base/text.h"
#include "tools/live/driver/handshake.h"
#include "tools/live/driver/operations.h"
#include "tools/live/reproducer/c_source.h"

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
  return fmt::format("(size_t[]){{{}}}", fmt::join(std::span(extent).first(count), ", "));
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
    for (const auto& [id, name] : gates_) line("CHECK(clReleaseEvent({}));", name);
    return std::move(code_);
  }

 private:
  void write(const Action& action) {
    switch (action.kind) {
      case Action::Kind::kCommand:
        return enqueue(action);
      case Action::Kind::kFlush:
        return line("CHECK(clFlush({}));", queue_name(plan_, action.queue));
      case Action::Kind::kFinish:
        line("CHECK(clFinish({}));", queue_name(plan_, action.queue));
        return mark_done([&](const Action& command) { return command.queue == action.queue; });
      case Action::Kind::kWait:
        line("CHECK(clWaitForEvents({}));", wait_list(action));
        return mark_done([&](const Action& command) { return names(action, command.id); });
      case Action::Kind::kPause:
        return line("usleep({});", action.duration / kMicrosecond);
      case Action::Kind::kCreateUserEvent:
        gates_[action.id] = fmt::format("gate{}", gates_.size() + 1);
        return line("cl_event {} = CREATE(clCreateUserEvent(context, &error));", gates_[action.id]);
      case Action::Kind::kSetUserEvent:
        stamp("ready", [&](const Action& command) { return names(command, action.events[0]); });
        return line("CHECK(clSetUserEventStatus({}, CL_COMPLETE));", gates_[action.events[0]]);
    }
  }

  void enqueue(const Action& action) {
    const Operation& operation = operation_for(action.type);
    const std::uint32_t iterations =
        operation.uses("kernel") && !action.handshake ? speed_.iterations(action) : 0;
    if (iterations != 0 && iterations != spin_argument_) {
      line("CHECK(clSetKernelArg(spin, 1, 4, &(cl_uint){{{}}})); /* about {} */", iterations,
           duration_text(action.duration));
      spin_argument_ = iterations;
    }
    if (action.handshake) line("new_ticket(handshake);");
    const std::size_t number = numbers_.size();
    const auto object = [&](std::size_t i) {
      return i < action.memory.size() ? memory_name(plan_, action.memory[i]) : "";
    };
    const bool has_local_size = action.local_size[0] != 0;
    const Values operands = {
        {"queue", queue_name(plan_, action.queue)},
        {"kernel", action.handshake  ? "handshake"
                   : iterations != 0 ? "spin"
                                     : "empty"},
        {"first", object(0)},
        {"second", object(1)},
        {"first_svm", object(0)},
        {"second_svm", object(1)},
        {"svm_list", "(const void *[]){" + object(0) + "}"},
        {"mapped", object(0) + "_mapped"},
        {"blocking", action.blocking ? "CL_TRUE" : "CL_FALSE"},
        {"map_flags", c_flags(action.flags, kMapFlags)},
        {"migration_flags", c_flags(action.flags, kMigrationFlags)},
        {"bytes", std::to_string(action.extent[0])},
        {"dimensions", std::to_string(action.dimensions())},
        {"region", c_sizes(action.extent, 3)},
        {"global_size", c_sizes(action.extent, action.dimensions())},
        {"local_size", has_local_size ? c_sizes(action.local_size, action.dimensions()) : "NULL"},
        {"host_memory", "host"},
        {"pitch", "pitch"},
        {"origin", "origin"},
        {"pattern", "pattern"},
        {"events", fmt::format("{}, &c[{}].event", wait_list(action), number)}};
    const std::string call =
        boost::replace_all_copy(filled(operation.text, operands, "o."), "nullptr", "NULL");
    line("ENQUEUE(c[{}], \"{}\", {});", number, short_type_name(action.type), call);
    if (action.handshake) {
      line("hold(&c[{}], {}, {});", number, queue_name(plan_, action.queue),
           action.duration / kMicrosecond);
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

  template <typename... Parts>
  void line(fmt::format_string<Parts...> statement, Parts&&... parts) {
    code_ += c_line(kIndent, fmt::format(statement, std::forward<Parts>(parts)...));
  }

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

}  // namespace

void spell_calls(const Plan& plan, CFilling& filling) {
  const std::string& round = filling.values["round"] =
      RoundWriter(plan, filling.device.speed).run();
  const auto if_used = [&](std::string_view name, std::string_view text) {
    return mentions(round, name) ? std::string(text) + '\n' : "";
  };
  std::string& objects = filling.values["objects"];
  for (std::size_t i = 0; i < plan.queues.size(); ++i) objects += queue_setup(plan, i);
  for (std::size_t i = 0; i < plan.memory.size(); ++i) {
    const std::string mapped = memory_name(plan, i) + "_mapped";
    objects += memory_setup(plan, i) + if_used(mapped, "  void *" + mapped + ";");
  }
  objects +=
      if_used("host", fmt::format("  static _Alignas(4096) char host[{}];", plan.host_bytes()));
  objects += if_used("origin", "  const size_t origin[3] = {0};");
  objects += if_used("pattern", "  const cl_uint pattern[4] = {0};");
  objects += if_used("pitch", "  size_t pitch[2];");
  filling.values["source"] =
      c_string_lines(if_used("empty", kEmptyKernelSource) + if_used("spin", kSpinKernelSource) +
                     if_used("handshake", kHandshakeKernelSource));

  constexpr const char* kShares[] = {"SHARES_host_pointer", "SHARES_allocated", "SHARES_nv_buffer",
                                     "SHARES_svm"};
  const auto hold = [](const Action& action) { return action.handshake ? action.duration : 0; };
  const Nanoseconds longest = hold(std::ranges::max(plan.actions, {}, hold));
  filling.defined.insert(kShares[static_cast<int>(filling.device.handshake.memory)]);
  filling.values["patience"] = std::to_string(handshake_patience(longest));
  filling.values["queue"] = queue_name(plan, 0);
}

}  // namespace clwitness::live
