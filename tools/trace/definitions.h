#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "clwitness/v1/trace.pb.h"
#include "tools/model/trace_info.h"

namespace clwitness {

// Valid UTF-8 of bounded length. Long texts that differ stay different.
std::string model_text(const std::string& bytes);

// The things that records refer to by number: functions, devices and queues.
class Definitions {
 public:
  explicit Definitions(TraceInfo& info) : info_(info) {}

  void define(const v1::Process& process);
  void define(const v1::Device& device);
  void define(const v1::Queue& queue);
  void define(const v1::Thread& thread);

  const std::string& function(std::uint32_t number) const;
  std::string_view function(const v1::Call& call) const;
  std::optional<std::uint32_t> device(std::uint32_t id) const;
  Queue queue(std::uint32_t id) const;
  // Changes whenever what queue() returns may have.
  std::uint64_t queue_generation() const { return queue_generation_; }

  Shape shape(const v1::Shape& record, const std::string& kernel_name) const;
  Shape shape(const v1::TableRow& row) const;

 private:
  TraceInfo& info_;
  std::map<std::uint32_t, std::string> functions_;
  std::map<std::uint32_t, std::uint32_t> devices_;
  std::unordered_map<std::uint32_t, Queue> queues_;
  std::uint64_t queue_generation_ = 0;
};

}  // namespace clwitness
