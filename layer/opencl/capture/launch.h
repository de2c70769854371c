#pragma once

#include <array>
#include <span>
#include <stdexcept>

#include "layer/opencl/capture/objects.h"
#include "layer/opencl/capture/recipes.h"
#include "layer/opencl/stage/own_work.h"
#include "layer/opencl/state/queues.h"

namespace clwitness::layer::capture {

// Why a launch cannot be captured, for the user to read.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// These follow the messages of capture.proto.
struct SavedMemory {
  enum class Kind : std::uint8_t { kBuffer, kImage, kSvm };

  void* handle = nullptr;
  bool is_argument = false;
  Kind kind = Kind::kBuffer;
  cl_mem_flags flags = 0;
  std::size_t size = 0;
  std::uint32_t parent = 0;
  std::size_t offset = 0;
  cl_mem_object_type type = 0;
  cl_image_format format{};
  std::array<std::size_t, 3> region{};
  std::size_t row_pitch = 0;
};

struct SavedArgument {
  std::size_t size = 0;
  std::string value;
  std::uint32_t memory = 0;
  std::size_t offset = 0;
  std::vector<cl_uint> sampler;
};

// By the index of the memory.
using Contents = std::vector<std::string>;

struct Launch {
  const Queue* queue = nullptr;
  std::string kernel;
  std::uint64_t program = 0;
  std::vector<std::size_t> global_offset;
  std::vector<std::size_t> global_size;
  std::vector<std::size_t> local_size;

  std::string refusal;
  Recipe recipe;
  std::vector<SavedMemory> memory;
  std::vector<SavedArgument> arguments;
  Contents before;
  Contents after;
  HostTime wait = 0;
};

// Fills in the recipe, the arguments and the memory, without its contents. All of these may throw
// a Refusal.
void describe_launch(Launch& launch, cl_kernel kernel, std::span<const Argument> arguments);

// Refuses data that holds the address of SVM, which no other process could use.
void require_no_pointers(const Launch& launch);

// Waits for the events and for all on the launch's queue, notes how long that took in `wait`, and
// then reads the arguments. A thread of our own does both, and the caller waits for it only so
// long: whatever that work may be waiting for, the program goes on.
Contents take_snapshot(Launch& launch, std::span<const cl_event> events);

// As a clwitness.v1.Capture.
std::string encode_capture(const Launch& launch);
std::string marked_as_repeated(std::string capture);

// Equal for launches that had the same values as arguments, and left the same contents.
std::uint64_t hash_of_outcome(const Launch& launch);

}  // namespace clwitness::layer::capture
