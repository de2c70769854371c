#include "layer/opencl/capture/launch.h"

#include <algorithm>

namespace clwitness::layer::capture {
namespace {

std::string device_binary(const OwnCalls& cl, cl_program program, cl_device_id device) {
  const auto count = query_value<cl_uint>(cl->clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
  const auto list = [&]<typename Item>(cl_program_info name, std::vector<Item> items) {
    items.resize(count);
    if (cl->clGetProgramInfo(program, name, count * sizeof(Item), items.data(), nullptr) != 0) {
      throw Refusal("the driver does not give its program's binary");
    }
    return items;
  };
  const auto devices = list(CL_PROGRAM_DEVICES, std::vector<cl_device_id>());
  // Some drivers write to each, though a null pointer should be skipped.
  std::vector<std::string> binaries;
  std::vector<char*> places;
  binaries.reserve(count);
  for (const std::size_t size : list(CL_PROGRAM_BINARY_SIZES, std::vector<std::size_t>())) {
    places.push_back(binaries.emplace_back(size, '\0').data());
  }
  list(CL_PROGRAM_BINARIES, places);
  // A sub-device is not listed, and runs its parent's.
  const std::size_t index = std::ranges::find(devices, device) - devices.begin();
  if (count == 0 || binaries[index % count].empty()) throw Refusal("its program has no binary");
  return binaries[index % count];
}

void describe_image(const OwnCalls& cl, cl_mem image, SavedMemory& saved) {
  const auto number = [&](cl_image_info name) {
    return query_value<std::size_t>(cl->clGetImageInfo, image, name);
  };
  saved.kind = SavedMemory::Kind::kImage;
  saved.format = query_value<cl_image_format>(cl->clGetImageInfo, image, CL_IMAGE_FORMAT);
  saved.region = {number(CL_IMAGE_WIDTH), std::max<std::size_t>(number(CL_IMAGE_HEIGHT), 1),
                  std::max<std::size_t>(number(CL_IMAGE_DEPTH), 1)};
  if (saved.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) saved.region[1] = number(CL_IMAGE_ARRAY_SIZE);
  if (saved.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) saved.region[2] = number(CL_IMAGE_ARRAY_SIZE);
  saved.size = number(CL_IMAGE_ELEMENT_SIZE) * saved.region[0] * saved.region[1] * saved.region[2];
  // No other image may be made with a pitch and without host memory.
  if (saved.parent != 0 && saved.type == CL_MEM_OBJECT_IMAGE2D)
    saved.row_pitch = number(CL_IMAGE_ROW_PITCH);
}

// Returns its number. Arguments that share an object share the entry.
std::uint32_t add_memory(Launch& launch, const SavedMemory& saved) {
  const auto known = std::ranges::find(launch.memory, saved.handle, &SavedMemory::handle);
  if (known != launch.memory.end()) return known - launch.memory.begin() + 1;
  launch.memory.push_back(saved);
  return launch.memory.size();
}

std::uint32_t add_object(const OwnCalls& cl, Launch& launch, cl_mem memory) {
  const auto query = cl->clGetMemObjectInfo;
  SavedMemory saved{.handle = memory,
                    .flags = query_value<cl_mem_flags>(query, memory, CL_MEM_FLAGS),
                    .size = query_value<std::size_t>(query, memory, CL_MEM_SIZE),
                    .type = query_value<cl_mem_object_type>(query, memory, CL_MEM_TYPE)};
  if (saved.type < CL_MEM_OBJECT_BUFFER || saved.type > CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    throw Refusal("an argument is a pipe, or other memory that cannot be read");
  }
  if (cl_mem parent = query_value<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    saved.parent = add_object(cl, launch, parent);
    saved.offset = query_value<std::size_t>(query, memory, CL_MEM_OFFSET);
  }
  if (saved.type != CL_MEM_OBJECT_BUFFER) describe_image(cl, memory, saved);
  return add_memory(launch, saved);
}

const SvmAllocations::value_type* svm_at(const SvmAllocations& svm, std::uintptr_t address) {
  auto found = svm.upper_bound(address);
  if (found == svm.begin()) return nullptr;
  --found;
  return address - found->first < found->second.size ? &*found : nullptr;
}

SavedArgument describe_argument(const OwnCalls& cl, Launch& launch, const Argument& argument) {
  const char* value = argument.value.data();
  if (argument.kind == Argument::Kind::kMemory || argument.kind == Argument::Kind::kSampler) {
    const Locked locked(objects->lock);
    const auto held = objects->handles.find(load<void*>(value));
    if (held == objects->handles.end() || held->second.kind != argument.kind) {
      throw Refusal("the program had released an argument");
    }
  }
  switch (argument.kind) {
    case Argument::Kind::kValue:
      return {argument.size, argument.value};
    case Argument::Kind::kMemory:
      return {.memory = add_object(cl, launch, load<cl_mem>(value))};
    case Argument::Kind::kSampler: {
      const auto number = [&](cl_sampler_info name) {
        return query_value<cl_uint>(cl->clGetSamplerInfo, load<cl_sampler>(value), name);
      };
      return {.sampler = {number(CL_SAMPLER_NORMALIZED_COORDS), number(CL_SAMPLER_ADDRESSING_MODE),
                          number(CL_SAMPLER_FILTER_MODE)}};
    }
    case Argument::Kind::kSvm: {
      const auto address = load<std::uintptr_t>(value);
      if (address == 0) return {argument.size, argument.value};
      const Locked locked(objects->lock);
      const auto* block = svm_at(objects->svm, address);
      if (block == nullptr) throw Refusal("an argument points to memory of unknown size");
      return {.memory = add_memory(launch, {.handle = reinterpret_cast<void*>(block->first),
                                            .kind = SavedMemory::Kind::kSvm,
                                            .flags = block->second.flags,
                                            .size = block->second.size}),
              .offset = address - block->first};
    }
    case Argument::Kind::kQueue:
      throw Refusal("an argument is a queue");
    default:
      throw Refusal("an argument was set through an extension, such as a USM pointer");
  }
}

}  // namespace

void describe_launch(Launch& launch, cl_kernel kernel, std::span<const Argument> arguments) {
  const OwnCalls cl(*launch.queue->driver);
  for (const Argument& argument : arguments) {
    const SavedArgument& saved =
        launch.arguments.emplace_back(describe_argument(cl, launch, argument));
    if (saved.memory != 0) launch.memory[saved.memory - 1].is_argument = true;
  }
  cl_program program = query_value<cl_program>(cl->clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  launch.recipe = recipe_of(program);
  const std::vector<Unit>& units = launch.recipe.units;
  if (units.empty() || !std::ranges::all_of(units, [](const Unit& unit) { return !!unit.code; })) {
    std::string binary = device_binary(cl, program, launch.queue->device->handle);
    launch.recipe = {.units = {{Form::kBinary, std::make_shared<std::string>(std::move(binary)),
                                units.size() == 1 ? units[0].options : ""}}};
  }
}

void require_no_pointers(const Launch& launch) {
  const SvmAllocations svm = (Locked(objects->lock), SvmAllocations(objects->svm));
  const auto scan = [&](std::string_view bytes) {
    for (; !svm.empty() && bytes.size() >= sizeof(void*); bytes.remove_prefix(sizeof(void*))) {
      if (svm_at(svm, load<std::uintptr_t>(bytes.data())) != nullptr) {
        throw Refusal("its data holds pointers into SVM");
      }
    }
  };
  for (const std::string& bytes : launch.before) scan(bytes);
  for (const SavedArgument& argument : launch.arguments) scan(argument.value);
}

}  // namespace clwitness::layer::capture
