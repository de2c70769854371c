// An ordinary SYCL program that knows nothing of clwitness. tests/e2e/test_sycl.py compiles it.
//
//   program SCENARIO [in-order] [profiling]
//
// Results go to standard output, and are the same on every run. Times go to standard error.
#include <chrono>
#include <cstdio>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <sycl/sycl.hpp>
#include <thread>
#include <vector>

namespace demo {

template <typename Number>
class Stir;
class Count;
class Scale;

namespace {

namespace profiling = sycl::info::event_profiling;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kItems = 1024;
constexpr std::size_t kBytes = kItems * sizeof(unsigned);

// About a millisecond on a CPU.
sycl::event stir(sycl::queue& queue, unsigned* data, const std::vector<sycl::event>& after = {}) {
  return queue.parallel_for<Stir<unsigned>>(sycl::nd_range<1>(kItems, 64), after,
                                            [=](sycl::nd_item<1> item) {
                                              unsigned& value = data[item.get_global_id(0)];
                                              for (int i = 0; i < 8000; ++i)
                                                value = (value ^ value >> 7) * 2654435761U + 1;
                                            });
}

void print_times(const char* what, const sycl::event& event) {
  try {
    const auto submit = event.get_profiling_info<profiling::command_submit>();
    const auto start = event.get_profiling_info<profiling::command_start>();
    const auto end = event.get_profiling_info<profiling::command_end>();
    std::fprintf(stderr, "times %s %lu %lu %lu\n", what, submit, start, end);
  } catch (const sycl::exception& error) {
    std::printf("%s: %s\n", what, error.what());
  }
}

// 10 kernels and 2 transfers, as in every scenario, with what `launch` adds.
template <typename Launch>
void with_data(sycl::queue& queue, Launch launch) {
  std::vector<unsigned> host(kItems);
  auto* data = sycl::malloc_device<unsigned>(kItems, queue);
  queue.memset(data, 1, kBytes).wait();
  for (int i = 0; i < 10; ++i) launch(data);
  queue.wait();
  queue.memcpy(host.data(), data, kBytes).wait();
  std::printf("sum %u\n", std::accumulate(host.begin(), host.end(), 0U));
  sycl::free(data, queue);
}

void usm(sycl::queue& queue) {
  std::vector<sycl::event> events;
  with_data(queue, [&](unsigned* data) { events.push_back(stir(queue, data, events)); });
  for (const sycl::event& event : events) print_times("kernel", event);
}

void idle(sycl::queue& queue) {
  with_data(queue, [&](unsigned* data) {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    sycl::event event = stir(queue, data);
    event.wait();
    print_times("kernel", event);
  });
}

void polling(sycl::queue& queue) {
  with_data(queue, [&](unsigned* data) {
    const sycl::event event = stir(queue, data);
    while (event.get_info<sycl::info::event::command_execution_status>() !=
           sycl::info::event_command_status::complete) {
      std::this_thread::yield();
    }
  });
}

void barriers(sycl::queue& queue) {
  std::vector<sycl::event> events;
  with_data(queue, [&](unsigned* data) {
    stir(queue, data);
    events.push_back(queue.ext_oneapi_submit_barrier());
  });
  for (const sycl::event& event : events) print_times("barrier", event);
}

void tags(sycl::queue& queue) {
  std::vector<sycl::event> events;
  with_data(queue, [&](unsigned* data) {
    stir(queue, data);
    events.push_back(sycl::ext::oneapi::experimental::submit_profiling_tag(queue));
  });
  for (const sycl::event& event : events) print_times("tag", event);
}

// A kernel behind a host task reaches the driver later, from one of the runtime's threads.
void host_tasks(sycl::queue& queue) {
  std::vector<sycl::event> events;
  with_data(queue, [&](unsigned* data) {
    const sycl::event task = queue.submit([&](sycl::handler& handler) {
      handler.depends_on(events);
      handler.host_task([] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
    });
    events.push_back(stir(queue, data, {task}));
  });
  for (const sycl::event& event : events) print_times("kernel", event);
}

void buffers(sycl::queue& queue) {
  std::vector<unsigned> host(kItems, 1);
  {
    sycl::buffer<unsigned, 2> buffer(host.data(), sycl::range<2>(64, kItems / 64));
    for (int i = 0; i < 10; ++i) {
      print_times("kernel", queue.submit([&](sycl::handler& handler) {
        const sycl::accessor data(buffer, handler);
        handler.parallel_for<Scale>(
            sycl::nd_range<2>(buffer.get_range(), {4, 8}),
            [=](sycl::nd_item<2> item) { data[item.get_global_id()] *= 3; });
      }));
      if (i == 4) std::printf("halfway %u\n", sycl::host_accessor(buffer)[0][0]);
    }
  }
  std::printf("sum %u\n", std::accumulate(host.begin(), host.end(), 0U));
}

// Launches that ask for no event.
void count(sycl::queue& queue, unsigned* total, int launches) {
  for (int i = 0; i < launches; ++i) {
    sycl::ext::oneapi::experimental::single_task<Count>(queue, [=] { ++*total; });
  }
  queue.wait();
}

void threads(sycl::queue& queue) {
  auto* totals = sycl::malloc_shared<unsigned>(4, queue);
  std::vector<std::thread> workers;
  for (unsigned* total = totals; total != totals + 4; ++total) {
    *total = 0;
    workers.emplace_back([&, total] {
      sycl::queue own(queue.get_context(), queue.get_device(), sycl::property::queue::in_order());
      count(own, total, 500);
    });
  }
  for (std::thread& worker : workers) worker.join();
  std::printf("sum %u\n", std::accumulate(totals, totals + 4, 0U));
  sycl::free(totals, queue);
}

// Prints the least time a launch of 20 batches.
void cost(sycl::queue& queue) {
  constexpr int kLaunches = 1000;
  auto* total = sycl::malloc_shared<unsigned>(1, queue);
  auto least = Clock::duration::max();
  for (int batch = 0; batch < 20; ++batch) {
    const Clock::time_point start = Clock::now();
    count(queue, total, kLaunches);
    least = std::min(least, Clock::now() - start);
  }
  std::printf("%ld\n", std::chrono::nanoseconds(least).count() / kLaunches);
  sycl::free(total, queue);
}

}  // namespace
}  // namespace demo

int main(int count, char** arguments) {
  using namespace demo;
  const std::map<std::string, void (*)(sycl::queue&)> scenarios = {
      {"usm", usm},           {"idle", idle},       {"polling", polling},
      {"barriers", barriers}, {"tags", tags},       {"host-tasks", host_tasks},
      {"buffers", buffers},   {"threads", threads}, {"cost", cost}};
  const std::set<std::string> words(arguments + 2, arguments + count);
  const sycl::property::queue::in_order in_order;
  const sycl::property::queue::enable_profiling timed;
  const sycl::property_list properties[2][2] = {{{}, {timed}}, {{in_order}, {in_order, timed}}};
  sycl::queue queue(properties[words.count("in-order")][words.count("profiling")]);
  scenarios.at(arguments[1])(queue);
}
