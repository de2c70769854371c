// Commands that move memory. Every copy is a box of bytes from one Place to another.

#include <algorithm>
#include <cstdlib>

#include "tests/sim/api.h"

namespace clwitness::sim {
namespace {

using Box = std::array<std::size_t, 3>;  // bytes a row, rows, slices

constexpr Number kTransferBase = 1000;

struct Place {
  std::shared_ptr<char[]> data;  // null when the handle or the pointer was
  std::size_t size = SIZE_MAX;
  std::size_t offset = 0;
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;

  Place rectangle(const std::size_t* origin, const Box& box, std::size_t row,
                  std::size_t slice) const {
    if (row == 0) row = box[0];
    if (slice == 0) slice = row * box[1];
    const std::size_t start = origin ? origin[0] + origin[1] * row + origin[2] * slice : offset;
    return {data, size, start, row, slice};
  }
  bool holds(const Box& box) const {
    return data && offset + (box[2] - 1) * slice_pitch + (box[1] - 1) * row_pitch + box[0] <= size;
  }
  char* row(std::size_t y, std::size_t z) const {
    return data.get() + offset + y * row_pitch + z * slice_pitch;
  }
};

Place at(const void* pointer) {
  return {{std::shared_ptr<char[]>(), static_cast<char*>(const_cast<void*>(pointer))}};
}

Place at(cl_mem memory, std::size_t offset = 0) {
  return memory ? Place{memory->data, memory->size, offset} : Place{};
}

Box line(std::size_t bytes) { return {bytes, 1, 1}; }

Box box_of(const std::size_t* region, std::size_t pixel_bytes = 1) {
  return {region[0] * pixel_bytes, region[1], region[2]};
}

Place in_image(cl_mem image, const std::size_t* origin) {
  const Box whole = box_of(image->extent.data(), image->pixel_bytes);
  return at(image).rectangle(box_of(origin, image->pixel_bytes).data(), whole, 0, 0);
}

cl_int transfer(cl_command_type type, cl_command_queue queue, cl_bool blocking, const Box& box,
                const Events& events, std::function<void(std::size_t, std::size_t)> move_row) {
  const Number bytes = box[0] * box[1] * box[2];
  auto effect = [box, move_row = std::move(move_row)] {
    for (std::size_t row = 0; row < box[1] * box[2]; ++row) move_row(row % box[1], row / box[1]);
  };
  return enqueue(queue,
                 {.type = type,
                  .duration = kTransferBase + bytes / queue->device->state.script.bytes_per_ns,
                  .effect = std::move(effect)},
                 events, blocking);
}

cl_int copy(cl_command_type type, cl_command_queue queue, cl_bool blocking, const Place& source,
            const Place& target, const Box& box, const Events& events) {
  if (!source.holds(box) || !target.holds(box)) return CL_INVALID_VALUE;
  return transfer(type, queue, blocking, box, events, [=](std::size_t y, std::size_t z) {
    std::memmove(target.row(y, z), source.row(y, z), box[0]);
  });
}

cl_int fill(cl_command_type type, cl_command_queue queue, const Place& target, const void* pattern,
            std::size_t pattern_size, const Box& box, const Events& events) {
  if (!target.holds(box) || !pattern || pattern_size == 0 || box[0] % pattern_size != 0) {
    return CL_INVALID_VALUE;
  }
  const std::string bytes(static_cast<const char*>(pattern), pattern_size);
  return transfer(type, queue, CL_FALSE, box, events, [=](std::size_t y, std::size_t z) {
    char* row = target.row(y, z);
    bytes.copy(row, box[0]);
    for (std::size_t done = bytes.size(); done < box[0]; done *= 2) {
      std::memcpy(row + done, row, std::min(done, box[0] - done));
    }
  });
}

// Memory is shared with the host, so mapping and migrating move nothing.
cl_int bookkeep(cl_command_type type, cl_command_queue queue, const Events& events,
                cl_bool blocking = CL_FALSE) {
  return enqueue(queue, {.type = type, .duration = kTransferBase}, events, blocking);
}

void* map(cl_command_type type, cl_command_queue queue, cl_bool blocking, const Place& place,
          const Box& box, const Events& events, cl_int* error) {
  const cl_int result =
      place.holds(box) ? bookkeep(type, queue, events, blocking) : CL_INVALID_VALUE;
  return result == CL_SUCCESS ? created(place.row(0, 0), error) : refused(result, error);
}

void add_buffer_transfers(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer = [](auto queue, auto buffer, auto blocking, auto offset, auto size,
                                 auto host, auto... events) {
    return copy(CL_COMMAND_READ_BUFFER, queue, blocking, at(buffer, offset), at(host), line(size),
                {events...});
  };
  table.clEnqueueWriteBuffer = [](auto queue, auto buffer, auto blocking, auto offset, auto size,
                                  auto host, auto... events) {
    return copy(CL_COMMAND_WRITE_BUFFER, queue, blocking, at(host), at(buffer, offset), line(size),
                {events...});
  };
  table.clEnqueueCopyBuffer = [](auto queue, auto source, auto target, auto from, auto to,
                                 auto size, auto... events) {
    return copy(CL_COMMAND_COPY_BUFFER, queue, CL_FALSE, at(source, from), at(target, to),
                line(size), {events...});
  };
  table.clEnqueueFillBuffer = [](auto queue, auto buffer, auto pattern, auto pattern_size,
                                 auto offset, auto size, auto... events) {
    return fill(CL_COMMAND_FILL_BUFFER, queue, at(buffer, offset), pattern, pattern_size,
                line(size), {events...});
  };
  table.clEnqueueMapBuffer = [](auto queue, auto buffer, auto blocking, auto, auto offset,
                                auto size, auto count, auto wait_list, auto event, auto error) {
    return map(CL_COMMAND_MAP_BUFFER, queue, blocking, at(buffer, offset), line(size),
               {count, wait_list, event}, error);
  };
  table.clEnqueueUnmapMemObject = [](auto queue, auto, auto, auto... events) {
    return bookkeep(CL_COMMAND_UNMAP_MEM_OBJECT, queue, {events...});
  };
  table.clEnqueueMigrateMemObjects = [](auto queue, auto, auto, auto, auto... events) {
    return bookkeep(CL_COMMAND_MIGRATE_MEM_OBJECTS, queue, {events...});
  };
}

template <cl_command_type type, typename Pointer>
cl_int host_rectangle(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                      const std::size_t* origin, const std::size_t* host_origin,
                      const std::size_t* region, std::size_t row, std::size_t slice,
                      std::size_t host_row, std::size_t host_slice, Pointer host, cl_uint count,
                      const cl_event* wait_list, cl_event* event) {
  const Box box = box_of(region);
  Place source = at(buffer).rectangle(origin, box, row, slice);
  Place target = at(host).rectangle(host_origin, box, host_row, host_slice);
  if (type == CL_COMMAND_WRITE_BUFFER_RECT) std::swap(source, target);
  return copy(type, queue, blocking, source, target, box, {count, wait_list, event});
}

template <cl_command_type type, typename Pointer>
cl_int host_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const std::size_t* origin,
                  const std::size_t* region, std::size_t row, std::size_t slice, Pointer host,
                  cl_uint count, const cl_event* wait_list, cl_event* event) {
  const Box box = box_of(region, image->pixel_bytes);
  Place source = in_image(image, origin);
  Place target = at(host).rectangle(nullptr, box, row, slice);
  if (type == CL_COMMAND_WRITE_IMAGE) std::swap(source, target);
  return copy(type, queue, blocking, source, target, box, {count, wait_list, event});
}

void add_rectangle_transfers(cl_icd_dispatch& table) {
  table.clEnqueueReadBufferRect = host_rectangle<CL_COMMAND_READ_BUFFER_RECT>;
  table.clEnqueueWriteBufferRect = host_rectangle<CL_COMMAND_WRITE_BUFFER_RECT>;
  table.clEnqueueCopyBufferRect = [](auto queue, auto source, auto target, auto from, auto to,
                                     auto region, auto from_row, auto from_slice, auto to_row,
                                     auto to_slice, auto... events) {
    const Box box = box_of(region);
    return copy(CL_COMMAND_COPY_BUFFER_RECT, queue, CL_FALSE,
                at(source).rectangle(from, box, from_row, from_slice),
                at(target).rectangle(to, box, to_row, to_slice), box, {events...});
  };
}

void add_image_transfers(cl_icd_dispatch& table) {
  table.clEnqueueReadImage = host_image<CL_COMMAND_READ_IMAGE>;
  table.clEnqueueWriteImage = host_image<CL_COMMAND_WRITE_IMAGE>;
  table.clEnqueueCopyImage = [](auto queue, auto source, auto target, auto from, auto to,
                                auto region, auto... events) {
    return copy(CL_COMMAND_COPY_IMAGE, queue, CL_FALSE, in_image(source, from),
                in_image(target, to), box_of(region, source->pixel_bytes), {events...});
  };
  table.clEnqueueCopyImageToBuffer = [](auto queue, auto image, auto buffer, auto origin,
                                        auto region, auto offset, auto... events) {
    const Box box = box_of(region, image->pixel_bytes);
    return copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, queue, CL_FALSE, in_image(image, origin),
                at(buffer, offset).rectangle(nullptr, box, 0, 0), box, {events...});
  };
  table.clEnqueueCopyBufferToImage = [](auto queue, auto buffer, auto image, auto offset,
                                        auto origin, auto region, auto... events) {
    const Box box = box_of(region, image->pixel_bytes);
    return copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, queue, CL_FALSE,
                at(buffer, offset).rectangle(nullptr, box, 0, 0), in_image(image, origin), box,
                {events...});
  };
  // The colour's first bytes serve as the pixel, unconverted.
  table.clEnqueueFillImage = [](auto queue, auto image, auto colour, auto origin, auto region,
                                auto... events) {
    return fill(CL_COMMAND_FILL_IMAGE, queue, in_image(image, origin), colour, image->pixel_bytes,
                box_of(region, image->pixel_bytes), {events...});
  };
  table.clEnqueueMapImage = [](auto queue, auto image, auto blocking, auto, auto origin,
                               auto region, auto row, auto slice, auto count, auto wait_list,
                               auto event, auto error) {
    const Place place = in_image(image, origin);
    if (row) *row = place.row_pitch;
    if (slice) *slice = place.slice_pitch;
    return map(CL_COMMAND_MAP_IMAGE, queue, blocking, place, box_of(region, image->pixel_bytes),
               {count, wait_list, event}, error);
  };
}

void add_svm_transfers(cl_icd_dispatch& table) {
  table.clEnqueueSVMMemcpy = [](auto queue, auto blocking, auto target, auto source, auto size,
                                auto... events) {
    return enqueue_memcpy(CL_COMMAND_SVM_MEMCPY, queue, blocking, target, source, size,
                          {events...});
  };
  table.clEnqueueSVMMemFill = [](auto queue, auto target, auto pattern, auto pattern_size,
                                 auto size, auto... events) {
    return fill(CL_COMMAND_SVM_MEMFILL, queue, at(target), pattern, pattern_size, line(size),
                {events...});
  };
  table.clEnqueueSVMMap = [](auto queue, auto blocking, auto, auto, auto, auto... events) {
    return bookkeep(CL_COMMAND_SVM_MAP, queue, {events...}, blocking);
  };
  table.clEnqueueSVMUnmap = [](auto queue, auto, auto... events) {
    return bookkeep(CL_COMMAND_SVM_UNMAP, queue, {events...});
  };
  table.clEnqueueSVMMigrateMem = [](auto queue, auto, auto, auto, auto, auto... events) {
    return bookkeep(CL_COMMAND_SVM_MIGRATE_MEM, queue, {events...});
  };
  table.clEnqueueSVMFree = [](auto queue, auto count, auto pointers, auto callback, auto,
                              auto... events) {
    if (callback) return CL_INVALID_OPERATION;
    auto free_all = [blocks = std::vector<void*>(pointers, pointers + count)] {
      for (void* block : blocks) std::free(block);
    };
    return enqueue(queue, {.type = CL_COMMAND_SVM_FREE, .effect = free_all}, {events...});
  };
}

}  // namespace

cl_int enqueue_memcpy(cl_command_type type, cl_command_queue queue, cl_bool blocking, void* target,
                      const void* source, std::size_t size, const Events& events) {
  return copy(type, queue, blocking, at(source), at(target), line(size), events);
}

void add_transfer_api(cl_icd_dispatch& table) {
  add_buffer_transfers(table);
  add_rectangle_transfers(table);
  add_image_transfers(table);
  add_svm_transfers(table);
}

}  // namespace clwitness::sim
