#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "clwitness/v1/trace.pb.h"
#include "tools/model/call.h"
#include "tools/model/trace_info.h"

namespace clwitness {

// Valid UTF-8 of bounded length. Long texts that differ stay different.
std::string model_text(const std::string& bytes);

// What a kernel slot holds.
struct KernelSlot {
  std::string name;
  std::uint64_t program = 0;
  std::uint64_t build = 0;
};

// The things that records refer to by number: functions, clocks, devices and queues.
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

  Shape shape(const v1::Shape& record, const KernelSlot& kernel);
  Shape shape(const v1::TableRow& row);
  std::optional<KernelFacts> facts(const v1::KernelFacts& record) const;
  // With its times left for the caller.
  ClockSnapshot snapshot(const v1::ClockSnapshot& record) const;

 private:
  TraceInfo& info_;
  std::map<std::uint32_t, std::string> functions_;
  std::map<std::uint32_t, std::uint32_t> devices_;
  std::map<std::uint32_t, v1::Clock> clocks_;
  std::unordered_map<std::uint32_t, Queue> queues_;
  std::uint64_t queue_generation_ = 0;
  bool order_unknown_ = false;
};

}  // namespace clwitness
