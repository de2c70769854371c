#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "layer/opencl/hooks/call.h"

// The stage behind CLWITNESS_SERIALIZE and CLWITNESS_REPAIR. It handles extensions too, so each
// hook hands its call over.
namespace clwitness::layer::repair {

// An argument or a result of any OpenCL function.
using Word = std::uint64_t;

template <typename Value>
Word to_word(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<Word>(value);
  }
}

template <typename Value>
Value from_word(Word word) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<Value>(static_cast<std::uintptr_t>(word));
  } else {
    return static_cast<Value>(word);
  }
}

// One call of the program's, in a form that serves every signature. Like Call, it has no
// destructor, and nor may anything that is alive during forward().
struct ProgramCall {
  Route route;  // leads past the stage
  Word* words;
  bool returns_pointer;
  Word (*invoke)(const Route& route, const Word* words);

  template <typename Value>
  Value argument(std::size_t index) const {
    return from_word<Value>(words[index]);
  }
  template <typename Value>
  void replace(std::size_t index, Value value) {
    words[index] = to_word(value);
  }
  // Through the recorder to the driver.
  Word forward() const { return invoke(route, words); }
};

// Null when both options are off, and for a function that the stage leaves alone.
Stage stage_for(const HookedFunction& function);

Word enter_stage(Stage stage, ProgramCall& call);

// Hands a call to `route.stage`. `Recorder::run` is the hook that called this.
template <typename Recorder, typename Result, typename... Arguments>
[[gnu::noinline, gnu::cold]] Result run_staged(Arguments... arguments, const Route& route) {
  std::array<Word, sizeof...(Arguments)> words = {to_word(arguments)...};
  const auto invoke = [](const Route& onward, const Word* given) {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return to_word(Recorder::run(from_word<Arguments>(given[kIndex])..., onward));
    }
    (std::index_sequence_for<Arguments...>());
  };
  ProgramCall call{route, words.data(), std::is_pointer_v<Result>, invoke};
  call.route.stage = nullptr;
  return from_word<Result>(enter_stage(route.stage, call));
}

}  // namespace clwitness::layer::repair
