#define XXH_INLINE_ALL
#include <xxhash.h>

#include <protozero/pbf_writer.hpp>

#include "layer/opencl/capture/launch.h"

namespace clwitness::layer::capture {
namespace {

using protozero::pbf_writer;

template <typename Numbers>
void add_numbers(pbf_writer& out, int field, const Numbers& numbers) {
  out.add_packed_uint64(field, numbers.begin(), numbers.end());
}

void add_memory_entry(pbf_writer out, const SavedMemory& memory, const std::string& before,
                      const std::string& after) {
  out.add_enum(1, static_cast<int>(memory.kind));
  out.add_uint64(2, memory.flags);
  out.add_uint64(3, memory.size);
  out.add_uint32(4, memory.parent);
  out.add_uint64(5, memory.offset);
  out.add_bytes(6, before);
  if (after != before) out.add_bytes(7, after);
  if (memory.kind != SavedMemory::Kind::kImage) return;
  out.add_uint32(8, memory.type);
  out.add_uint32(9, memory.format.image_channel_order);
  out.add_uint32(10, memory.format.image_channel_data_type);
  add_numbers(out, 11, memory.region);
  out.add_uint64(12, memory.row_pitch);
}

void add_what_runs(pbf_writer& out, const Launch& launch) {
  for (const Unit& unit : launch.recipe.units) {
    pbf_writer entry(out, 11);
    entry.add_enum(1, static_cast<int>(unit.form));
    entry.add_bytes(2, *unit.code);
    entry.add_bytes(3, unit.options);
  }
  if (launch.recipe.link_options) out.add_bytes(12, *launch.recipe.link_options);
  for (std::size_t i = 0; i < launch.memory.size(); ++i) {
    add_memory_entry({out, 13}, launch.memory[i], launch.before[i], launch.after[i]);
  }
  for (const SavedArgument& argument : launch.arguments) {
    pbf_writer entry(out, 14);
    entry.add_uint64(1, argument.size);
    entry.add_bytes(2, argument.value);
    entry.add_uint32(3, argument.memory);
    entry.add_uint64(4, argument.offset);
    add_numbers(entry, 5, argument.sampler);
  }
  out.add_uint64(16, launch.wait);
}

void add_checksum(std::string& bytes) {
  pbf_writer(bytes).add_fixed64(15, 0);
  const std::size_t summed = bytes.size() - sizeof(std::uint64_t);
  store<std::uint64_t>(&bytes[summed], XXH3_64bits(bytes.data(), summed));
}

}  // namespace

std::string encode_capture(const Launch& launch) {
  std::string bytes;
  pbf_writer out(bytes);
  out.add_string(1, "clwitness capture");
  out.add_uint32(2, 1);
  out.add_bytes(3, launch.kernel);
  out.add_fixed64(4, launch.program);
  add_numbers(out, 5, launch.global_offset);
  add_numbers(out, 6, launch.global_size);
  add_numbers(out, 7, launch.local_size);
  out.add_bytes(8, launch.queue->device->record.name);
  out.add_bytes(9, launch.queue->device->record.platform_name);
  out.add_bytes(10, launch.refusal);
  if (launch.refusal.empty()) add_what_runs(out, launch);
  add_checksum(bytes);
  return bytes;
}

std::string marked_as_repeated(std::string capture) {
  capture.resize(capture.size() - 1 - sizeof(std::uint64_t));
  pbf_writer(capture).add_bool(17, true);
  add_checksum(capture);
  return capture;
}

std::uint64_t hash_of_outcome(const Launch& launch) {
  std::uint64_t hash = 0;
  const auto add = [&](const auto& list) {
    hash = XXH3_64bits_withSeed(list.data(), list.size() * sizeof list[0], hash);
  };
  add(launch.global_offset);
  for (const SavedArgument& argument : launch.arguments) add(argument.value);
  for (const std::string& contents : launch.after) add(contents);
  return hash;
}

}  // namespace clwitness::layer::capture
