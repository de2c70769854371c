#pragma once

#include <functional>

#include "tools/live/driver/session.h"

// Timing by the host's clock, since the device's is under suspicion.
namespace clwitness::live {

// Nanoseconds from the launch until the wait for it returns.
double run_alone(Session& session, cl_kernel kernel, std::size_t work_items = 1,
                 std::size_t group = 1);

// The cost of one unit of work, given a way to time any amount of it.
double unit_cost(const std::function<double(std::uint32_t amount)>& time_of);

// Of the spinning kernel.
double iteration_time(Session& session);

Speed measure_speed(Session& session);

}  // namespace clwitness::live
