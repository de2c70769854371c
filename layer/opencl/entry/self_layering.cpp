#include "layer/opencl/entry/self_layering.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "layer/opencl/entry/list_variable.h"
#include "layer/opencl/entry/suffix_lookup.h"
#include "layer/os/environment.h"
#include "layer/os/library.h"

namespace clwitness::layer {
namespace {

struct LayeringRequest {
  std::optional<std::string> users_layers;
};

thread_local LayeringRequest* layering_request = nullptr;

// Every copy of these loaders gives the same answers for names without a driver's suffix.
std::atomic<FunctionLookup> loaders_lookup{nullptr};

void* CL_API_CALL look_up_around_loader(const char* name) {
  const FunctionLookup driver = name != nullptr ? suffix_lookup_for(name) : nullptr;
  return driver != nullptr ? driver(name) : loaders_lookup.load()(name);
}

}  // namespace

void request_layering() {
  if (layering_request != nullptr) return;
  const auto users_layers = os::environment_value("OPENCL_LAYERS");
  layering_request = new LayeringRequest{users_layers};
  const bool has_layers = users_layers && !users_layers->empty();
  if (std::ranges::none_of(libraries_in_variable("OPENCL_LAYERS"), os::names_own_library)) {
    os::publish_variable("OPENCL_LAYERS",
                         (has_layers ? *users_layers + ":" : "") + os::own_library_path());
  }
}

bool complete_layering(cl_icd_dispatch& next) {
  const std::unique_ptr<LayeringRequest> request(std::exchange(layering_request, nullptr));
  if (!request) return false;
  // As the loader would have left it: these cut the list after its first entry.
  const auto& layers = request->users_layers;
  os::publish_variable("OPENCL_LAYERS",
                       layers ? std::optional(layers->substr(0, layers->find(':'))) : layers);
  loaders_lookup = std::exchange(next.clGetExtensionFunctionAddress, look_up_around_loader);
  return true;
}

}  // namespace clwitness::layer
