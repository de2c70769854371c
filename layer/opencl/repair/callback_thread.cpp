#include "layer/opencl/repair/callback_thread.h"

namespace clwitness::layer::repair {

std::uint64_t CallbackThread::post(std::function<void()> callback) {
  const std::lock_guard guard(mutex_);
  if (thread_ == std::thread::id()) {
    std::thread thread([this] { deliver(); });
    thread_ = thread.get_id();
    thread.detach();
  }
  due_.push_back(std::move(callback));
  return ++posted_;
}

void CallbackThread::deliver() {
  std::unique_lock lock(mutex_);
  while (!due_.empty()) {
    std::function<void()> callback = std::move(due_.front());
    due_.pop_front();
    lock.unlock();
    callback();
    callback = nullptr;
    lock.lock();
    ++delivered_;
    changed_.notify_all();
  }
  thread_ = {};
}

void CallbackThread::catch_up(std::uint64_t posted) {
  std::unique_lock lock(mutex_);
  if (thread_ == std::this_thread::get_id()) return;
  // A callback that waits for this very thread would otherwise cost as much at every wait.
  if (!changed_.wait_for(lock, patience_, [&] { return delivered_ >= posted; })) patience_ /= 2;
}

}  // namespace clwitness::layer::repair
