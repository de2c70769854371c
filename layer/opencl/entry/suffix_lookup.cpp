#include "layer/opencl/entry/suffix_lookup.h"

#include <atomic>
#include <string_view>

namespace clwitness::layer {
namespace {

// A list that only grows, so that it needs no lock.
struct SuffixEntry {
  std::string suffix;
  FunctionLookup lookup;
  const SuffixEntry* earlier;
};

std::atomic<const SuffixEntry*> latest_suffix{nullptr};

}  // namespace

void add_suffix_lookup(std::string suffix, FunctionLookup lookup) {
  auto* entry = new SuffixEntry{std::move(suffix), lookup, latest_suffix};
  while (!latest_suffix.compare_exchange_weak(entry->earlier, entry)) {
  }
}

FunctionLookup suffix_lookup_for(const char* name) {
  FunctionLookup first = nullptr;
  for (const SuffixEntry* entry = latest_suffix; entry != nullptr; entry = entry->earlier) {
    if (std::string_view(name).ends_with(entry->suffix)) first = entry->lookup;
  }
  return first;
}

}  // namespace clwitness::layer
