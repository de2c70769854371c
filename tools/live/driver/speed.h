#pragma once

#include <functional>

#include "tools/live/driver/session.h"
#include "tools/live/driver/synthetic_kernels.h"

// Timing by the host's clock, since the device's is under suspicion. All of it calls OpenCL.
namespace clwitness::live {

// With one work-item.
cl_event launch(cl_command_queue queue, cl_kernel kernel);

void launch_untimed(cl_command_queue queue, cl_kernel kernel, std::size_t work_items = 1,
                    std::size_t group = 1);
DeviceTime read_counter(cl_event event, cl_profiling_info name);

// Nanoseconds from the launch until the wait for it returns.
double run_alone(cl_command_queue queue, cl_kernel kernel, std::size_t work_items = 1,
                 std::size_t group = 1);

// The cost of one unit of work, given a way to time any amount of it.
double unit_cost(const std::function<double(std::uint32_t amount)>& time_of);

// Of the spinning kernel.
double iteration_time(Session& session, cl_command_queue queue);

Speed measure_speed(Session& session, cl_command_queue queue, const LiveDevice& device);

}  // namespace clwitness::live
