#include "layer/opencl/entry/self_layering.h"

#include <atomic>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "layer/opencl/entry/loader.h"
#include "layer/opencl/entry/suffix_lookup.h"

namespace clwitness::layer {
namespace {

struct LayeringRequest {
  std::optional<std::string> users_layers;
};

thread_local LayeringRequest* layering_request = nullptr;

// Every copy of these loaders gives the same answers for names without a driver's suffix.
std::atomic<FunctionLookup> loaders_lookup{nullptr};

void* look_up_around_loader(const char* name) {
  const FunctionLookup driver = name != nullptr ? suffix_lookup_for(name) : nullptr;
  return driver != nullptr ? driver(name) : loaders_lookup.load()(name);
}

}  // namespace

void request_layering() {
  if (layering_request != nullptr) return;
  layering_request = new LayeringRequest;
  std::string layers = own_path();
  if (const char* users = std::getenv("OPENCL_LAYERS")) {
    layering_request->users_layers = users;
    layers.append(":").append(users);
  }
  setenv("OPENCL_LAYERS", layers.c_str(), 1);
}

bool complete_layering(cl_icd_dispatch& next) {
  const std::unique_ptr<LayeringRequest> request(std::exchange(layering_request, nullptr));
  if (!request) return false;
  if (request->users_layers) {
    setenv("OPENCL_LAYERS", request->users_layers->c_str(), 1);
  } else {
    unsetenv("OPENCL_LAYERS");
  }
  loaders_lookup = std::exchange(next.clGetExtensionFunctionAddress, look_up_around_loader);
  return true;
}

}  // namespace clwitness::layer
