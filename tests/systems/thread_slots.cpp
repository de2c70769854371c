// A thread that ends must give each slot's value to that slot's handler. Prints what each one got.

#include <cstdio>
#include <thread>

#include "layer/os/process.h"

namespace {

const char* got_by_first = "nothing";
const char* got_by_second = "nothing";

void on_first(void* value) { got_by_first = static_cast<const char*>(value); }
void on_second(void* value) { got_by_second = static_cast<const char*>(value); }

}  // namespace

int main() {
  clwitness::layer::os::ThreadSlot first;
  clwitness::layer::os::ThreadSlot second;
  if (!first.create<on_first>() || !second.create<on_second>()) return 1;
  char one[] = "one";
  char two[] = "two";
  std::thread([&] {
    first.set(one);
    second.set(two);
  }).join();
  std::printf("%s %s\n", got_by_first, got_by_second);
}
