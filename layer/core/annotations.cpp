#include "layer/core/annotations.h"

#include <functional>
#include <utility>

namespace clwitness::layer {
namespace {

std::size_t call_site_bound(const CallSite& site) {
  return site.function.size() + site.file.size() + site.module.size() + 6 * kNumberBytes;
}

}  // namespace

void Annotations::enter_region(ChunkWriter& writer, HostTime time, std::string_view name) {
  // An empty name would not be encoded at all.
  if (depth_ < kMaxDepth) regions_.emplace_back(name.empty() ? "?" : name.substr(0, kMaxNameBytes));
  if (++depth_ <= kMaxDepth) write_regions(writer, time);
}

void Annotations::leave_region(ChunkWriter& writer, HostTime time) {
  if (depth_ == 0 || --depth_ >= kMaxDepth) return;
  regions_.pop_back();
  write_regions(writer, time);
}

void Annotations::leave_all_regions(ChunkWriter& writer) {
  next_site_ = nullptr;
  if (std::exchange(depth_, 0) == 0) return;
  regions_.clear();
  write_regions(writer, os::now());
}

void Annotations::set_call_site(const CallSite& site) {
  slots_.resize(kSlots);
  Slot& slot = slots_[(std::hash<std::string>()(site.file) + site.line + site.address) % kSlots];
  if (slot.site != site) slot = {site};
  next_site_ = &slot;
  any_ = true;
}

std::size_t Annotations::regions_bound() const {
  std::size_t bytes = 0;
  for (const std::string& name : regions_) bytes += kHeadBytes + name.size();
  return bytes;
}

std::size_t Annotations::bound() const {
  return ChunkWriter::record_bound(regions_bound()) +
         ChunkWriter::record_bound(next_site_ != nullptr ? call_site_bound(next_site_->site) : 0);
}

void Annotations::write(ChunkWriter& writer, HostTime time) {
  // The chunk that told of the regions may be damaged, or overwritten in a ring.
  if (depth_ != 0 && regions_chunk_ != writer.chunks()) write_regions(writer, time);
  if (next_site_ != nullptr) write_call_site(writer, time);
  next_site_ = nullptr;
  any_ = depth_ != 0;
}

void Annotations::write_regions(ChunkWriter& writer, HostTime time) {
  writer.append(field::Record::kRegions, time, regions_bound(), [&](Encoder& out) {
    for (const std::string& name : regions_) out.text(field::Regions::kNames, name);
  });
  regions_chunk_ = writer.chunks();
  any_ = depth_ != 0 || next_site_ != nullptr;
}

void Annotations::write_call_site(ChunkWriter& writer, HostTime time) {
  using Field = field::CallSite;
  const CallSite& site = next_site_->site;
  writer.append(field::Record::kCallSite, time, call_site_bound(site), [&](Encoder& out) {
    out.number(Field::kSlot, next_site_ - slots_.data());
    if (std::exchange(next_site_->chunk, writer.chunks()) == writer.chunks()) return;
    out.text(Field::kFunction, site.function);
    out.text(Field::kFile, site.file);
    out.number(Field::kLine, site.line);
    out.text(Field::kModule, site.module);
    out.number(Field::kAddress, site.address);
  });
}

}  // namespace clwitness::layer
