#pragma once

#include "tools/bench/capture_reader.h"
#include "tools/bench/local_sizes.h"
#include "tools/bench/outputs.h"
#include "tools/live/driver/session.h"

namespace clwitness::bench {

// Vendors name their own options so, and every other compiler refuses them.
std::string without_vendor_options(std::string options);

// Builds the capture's program. A failure throws, with the compiler's first error.
cl_program build_captured(const Capture& capture, live::Session& session);

// Local memory grows with the work-group, as the program would make it.
std::uint64_t local_bytes(const Capture& capture, const Capture::Argument& argument,
                          const Sizes& local);

// The flags that a copy of this memory is made with. It needs no host pointer but for USE_HOST_PTR.
cl_mem_flags replay_flags(const Capture::Memory& memory);

// A captured launch, ready to run on a device. Failures throw.
class LoadedLaunch {
 public:
  LoadedLaunch(const Capture& capture, live::Session& session, const Sizes& local);

  cl_kernel kernel() const { return kernel_; }

  // Runs it once from the captured contents, and compares what it leaves with the captured output.
  Output run_from_capture();
  // After that: learns what a launch changes of its own inputs.
  void prepare_to_repeat();
  std::size_t restore_count() const { return restores_.size(); }

  // The first two only enqueue.
  void restore() const;
  void launch(cl_event* event = nullptr) const;
  void finish() const { live::require(CLWITNESS_CL(clFinish)(queue_), "run it"); }

  // Of the contents now.
  Output output() const;

 private:
  struct Object {
    const Capture::Memory* saved = nullptr;
    cl_mem mem = nullptr;
    void* svm = nullptr;
    Element element = Element::kUnknown;
    bool may_be_read = false;
  };
  // Puts back the part of one object that a launch changes.
  struct Restore {
    const Object* object;
    cl_mem original;
    cl_kernel copy;  // null for an image
    std::size_t items;
  };

  void create_object(const Capture::Memory& saved);
  void pass(const Object& object, cl_kernel kernel, cl_uint index, std::size_t offset = 0) const;
  void pass_argument(cl_uint index);
  std::string contents(const Object& object) const;
  void write(const Object& object, const std::string& bytes) const;
  void add_restore(const Object& object, std::string_view wanted, std::string_view changed);

  const Capture& capture_;
  live::Session& session_;
  cl_command_queue queue_ = session_.queue();
  std::vector<std::size_t> offset_;
  std::vector<std::size_t> global_;
  std::vector<std::size_t> local_;
  cl_kernel kernel_;
  cl_program copier_ = nullptr;
  std::vector<Object> objects_;
  std::vector<Restore> restores_;
};

}  // namespace clwitness::bench
