#pragma once

#include "tests/sim/objects.h"

namespace clwitness::sim {

// Each fills its part of the dispatch table.
void add_platform_api(cl_icd_dispatch& table);
void add_queue_api(cl_icd_dispatch& table);
void add_memory_api(cl_icd_dispatch& table);
void add_program_api(cl_icd_dispatch& table);
void add_transfer_api(cl_icd_dispatch& table);

// Empties the dispatch table, but for the tag of an ICD-2 driver.
void leave_dispatch_to_loader();

cl_platform_id the_platform();

// Null for a name that the driver does not know.
void* extension_function(std::string_view name);

// The last three parameters of a clEnqueue* function.
struct Events {
  cl_uint count;
  const cl_event* wait_list;
  cl_event* event;
};

cl_int enqueue(cl_command_queue queue, Command command, const Events& events,
               cl_bool blocking = CL_FALSE);

Number kernel_duration(cl_device_id device, cl_kernel kernel);

// A copy between plain pointers, as SVM and USM make.
cl_int enqueue_memcpy(cl_command_type type, cl_command_queue queue, cl_bool blocking, void* target,
                      const void* source, std::size_t size, const Events& events);

}  // namespace clwitness::sim
