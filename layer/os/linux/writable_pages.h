#pragma once

#include <cstddef>
#include <vector>

namespace clwitness::layer::os {

// Makes the pages around some memory writable for as long as it lives.
class WritablePages {
 public:
  WritablePages(const void* memory, std::size_t size);
  WritablePages(const WritablePages&) = delete;
  WritablePages& operator=(const WritablePages&) = delete;
  ~WritablePages();

  bool writable() const { return writable_; }

 private:
  struct Page {
    void* address;
    int protection;
  };

  std::vector<Page> pages_;
  bool writable_ = true;
};

}  // namespace clwitness::layer::os
