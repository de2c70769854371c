#include "layer/opencl/hooks/hook_table.h"

#include <cstring>

#include "layer/core/log.h"
#include "layer/opencl/capture/stage.h"
#include "layer/opencl/collect/collection_points.h"
#include "layer/opencl/hooks/hook.h"
#include "layer/opencl/state/objects.h"

namespace clwitness::layer {
namespace {

struct HookTable {
  Driver driver;
  cl_icd_dispatch hooks{};
};

Lock tables_lock;  // for the tables and all routes
std::array<HookTable, kMaxDrivers> tables;
std::size_t table_count = 0;

template <typename Table>
auto* slot_in(Table& table, std::size_t slot) {
  return reinterpret_cast<decltype(&table.clGetPlatformIDs)>(&table) + slot;
}

std::uint16_t number_of(const HookedFunction& function) {
  return &function - hooked_functions().data() + 1;
}

void describe_opencl(ProcessRecord& process) {
  for (const HookedFunction& function : hooked_functions()) {
    process.functions.push_back({number_of(function), function.name});
  }
  process.loader = os::loaded_library("libOpenCL");
}

void forget_opencl_events() {
  event_table.clear();
  disown_queues();
}

[[maybe_unused]] const RecordedApi& kOpenCl =
    recorded_apis.add(describe_opencl, collect_at_close, forget_opencl_events);

// The entry point that leads to `real`; null when the function has none left.
void* entry_point_for(const HookedFunction& function, const Driver& driver, void* real) {
  for (std::size_t i = 0; i < function.routes.size(); ++i) {
    Route& route = function.routes[i];
    if (route.real == nullptr) {
      route = {&function, number_of(function), &driver, real, repair::stage_for(function)};
    }
    if (route.real == real && route.driver == &driver) return function.entry_point(i);
  }
  return nullptr;
}

bool is_entry_point(const HookedFunction& function, const void* address) {
  for (std::size_t i = 0; i < function.routes.size(); ++i) {
    if (function.entry_point(i) == address) return true;
  }
  return false;
}

const cl_icd_dispatch* find_or_add_table(Driver driver) {
  // A loader that is closed and opened again usually comes back at the same address.
  for (const HookTable& table : std::span(tables).first(table_count)) {
    if (table.driver.source == driver.source &&
        std::memcmp(&table.driver.next, &driver.next, sizeof driver.next) == 0) {
      return &table.hooks;
    }
  }
  if (table_count == tables.size()) return nullptr;

  driver.mark = 1U << table_count | (driver.source == Source::kLayer ? kLayerMark : 0);
  HookTable& table = tables[table_count++];
  table.driver = driver;
  for (const HookedFunction& function : hooked_functions()) {
    void* real = function.slot ? load<void*>(slot_in(driver.next, *function.slot)) : nullptr;
    if (real == nullptr) continue;
    store(slot_in(table.hooks, *function.slot), entry_point_for(function, table.driver, real));
  }
  capture::add_stage(table_count - 1, table.driver, table.hooks);
  return &table.hooks;
}

}  // namespace

const cl_icd_dispatch* make_hook_table(const cl_icd_dispatch* next, std::size_t slots,
                                       Source source,
                                       const std::vector<std::string>& other_layers) noexcept try {
  const os::ErrnoKeeper errno_keeper;
  const Locked locked(tables_lock);
  if (!allocate_object_tables() || !start_recorder(other_layers)) return nullptr;
  Driver driver{.source = source};
  std::memcpy(&driver.next, next, std::min(slots, kDispatchSlots) * sizeof(void*));
  return find_or_add_table(driver);
} catch (const std::bad_alloc&) {
  return nullptr;
}

cl_icd_dispatch with_hooks(cl_icd_dispatch real, Source source) noexcept {
  const cl_icd_dispatch* hooks = make_hook_table(&real, kDispatchSlots, source);
  for (std::size_t slot = 0; hooks != nullptr && slot < kDispatchSlots; ++slot) {
    if (void* hook = load<void*>(slot_in(*hooks, slot))) store(slot_in(real, slot), hook);
  }
  return real;
}

void finish_recording() noexcept {
  close_trace_now();
  if (os::other_threads_were_killed()) return;
  // The loader's table is about to go, and with it the way to the events still held.
  all_queues.for_each([](Queue& queue) { queue.pending.forget_all(); });
}

void* wrap_extension(const Driver& driver, const char* name, void* real) {
  if (name == nullptr || real == nullptr) return real;
  for (const HookedFunction& function : hooked_functions()) {
    if (function.slot || std::strcmp(function.name, name) != 0) continue;
    if (is_entry_point(function, real)) return real;
    const Locked locked(tables_lock);
    if (void* entry_point = entry_point_for(function, driver, real)) return entry_point;
    log_warning("{} is not recorded: too many drivers offer it", name);
  }
  return real;
}

}  // namespace clwitness::layer
