#include "layer/sycl/hooks.h"

namespace clwitness::layer::sycl {
namespace {

template <CallKind kKind>
void record_unless_seen(Call& call) {
  // The OpenCL recorder has written its own record of the same work.
  if (call.has_inner_records) return;
  // The runtime tries the newer function first.
  if (call.result != kSuccess && runtime().vocabulary().name_of("urPrintResult", call.result) ==
                                     "UR_RESULT_ERROR_UNSUPPORTED_FEATURE") {
    return;
  }
  call.write({.kind = kKind, .result = call.result, .bytes = call.or_zero(kBytes)});
}

}  // namespace

const Hook kBuild{.after = record_unless_seen<CallKind::kBuild>};
const Hook kAllocate{.after = record_unless_seen<CallKind::kAllocate>};

}  // namespace clwitness::layer::sycl
