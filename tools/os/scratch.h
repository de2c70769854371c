#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

// Memory for data that may be larger than the machine's. Failures throw Error.
namespace clwitness::os {

// The least of the machine's memory and of the limits on this process.
std::uint64_t usable_memory();

// Zeroed memory that a nameless temporary file backs.
std::shared_ptr<std::byte> map_temporary_file(std::size_t size);

}  // namespace clwitness::os
