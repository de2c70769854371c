#pragma once

#include <map>
#include <string>

#include "clwitness/v1/trace.pb.h"
#include "tools/table/table.h"

namespace clwitness {

// Valid UTF-8 of bounded length. Long texts that differ stay different.
std::string model_text(std::string_view bytes);

// The things that records refer to by number: functions, clocks, devices and queues.
class Definitions {
 public:
  explicit Definitions(Table& table) : table_(table), info_(table.info) {}

  void define(const v1::Process& process);
  void define(const v1::Device& device);
  void define(const v1::Queue& queue);
  void define(const v1::Thread& thread);
  void define(const v1::KernelFacts& facts);

  std::string_view function(std::uint32_t number, Call::Kind kind = Call::Kind::kOther) const;
  std::optional<std::uint32_t> device(std::uint32_t id) const;
  // The reference follows the queue through later definitions.
  const Queue& queue(std::uint32_t id) { return queues_[id]; }

  const Shape& shape(const v1::Shape& record, const v1::Kernel& kernel);
  const Shape& shape(const v1::TableRow& row);
  ClockSnapshot snapshot(HostTime before, HostTime after, const v1::ClockSnapshot& record) const;

 private:
  Table& table_;
  TraceInfo& info_;
  std::map<std::uint32_t, std::string> functions_;
  std::map<std::uint32_t, std::uint32_t> devices_;
  std::map<std::uint32_t, v1::Clock> clocks_;
  std::map<std::uint32_t, Queue> queues_;
  const Shape* last_row_shape_ = nullptr;
  bool order_unknown_ = false;
};

}  // namespace clwitness
