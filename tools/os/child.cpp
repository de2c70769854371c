#include "tools/os/child.h"

#include "tools/os/interruption.h"
#include "tools/os/libuv.h"
#include "tools/os/system.h"

namespace clwitness::os {
namespace {

// One child process, with an event loop of its own.
class RunningChild {
 public:
  RunningChild() {
    checked(uv_loop_init(&loop_));
    loop_.data = this;
    uv_pipe_init(&loop_, &input_, 0);
    uv_pipe_init(&loop_, &output_, 0);
    uv_timer_init(&loop_, &timer_);
  }
  RunningChild(const RunningChild&) = delete;
  RunningChild& operator=(const RunningChild&) = delete;
  ~RunningChild() {
    uv_walk(
        &loop_, [](uv_handle_t* handle, void* /*unused*/) { uv_close(handle, nullptr); }, nullptr);
    uv_run(&loop_, UV_RUN_DEFAULT);
    uv_loop_close(&loop_);
    if (childs_input_ >= 0) close_descriptor(childs_input_);
  }

  // `request` must outlive this object.
  ChildResult run(const ChildRequest& request) {
    start(request);
    send(request.input);
    checked(uv_read_start(stream(output_), lend_buffer, on_output));
    deadline_ = std::chrono::steady_clock::now() + request.time_limit;
    uv_timer_start(&timer_, on_tick, kTickMs, kTickMs);
    uv_run(&loop_, UV_RUN_DEFAULT);
    return result_;
  }

 private:
  static constexpr std::uint64_t kTickMs = 20;
  // A driver's helper process may hold the output open after the child has gone.
  static constexpr std::uint64_t kLingerMs = 1000;
  static constexpr std::size_t kEndBytes = 2000;

  template <typename Handle>
  static RunningChild& of(Handle* handle) {
    return *static_cast<RunningChild*>(handle->loop->data);
  }
  static uv_stream_t* stream(uv_pipe_t& pipe) { return reinterpret_cast<uv_stream_t*>(&pipe); }

  void start(const ChildRequest& request) {
    // Keeping the child's end open here spares a SIGPIPE when the child dies without reading.
    std::array<uv_file, 2> ends{};
    checked(uv_pipe(ends.data(), 0, UV_NONBLOCK_PIPE));
    childs_input_ = ends[0];
    checked(uv_pipe_open(&input_, ends[1]));
    checked(uv_pipe(ends.data(), UV_NONBLOCK_PIPE, 0));
    checked(uv_pipe_open(&output_, ends[0]));
    foreign_ = request.is_foreign;
    // On Windows, libuv's job does what a group does.
    own_group_ = foreign_ && kSystem != System::kWindows;
    const uv_file errors = foreign_ ? ends[1] : request.shows_errors ? 2 : -1;
    const int result = spawn(&loop_, &process_, request.command, request.environment,
                             {childs_input_, ends[1], errors}, on_exit,
                             own_group_ ? unsigned{UV_PROCESS_DETACHED} : 0);
    close_descriptor(ends[1]);
    checked(result);
  }

  void send(const std::string& input) {
    const uv_buf_t bytes = uv_buf_init(const_cast<char*>(input.data()), input.size());
    const auto close_input = [](uv_write_t* write, int /*status*/) {
      auto* pipe = reinterpret_cast<uv_handle_t*>(write->handle);
      if (uv_is_closing(pipe) == 0) uv_close(pipe, nullptr);
    };
    checked(uv_write(&write_, stream(input_), &bytes, 1, close_input));
  }

  static void lend_buffer(uv_handle_t* pipe, std::size_t /*wanted*/, uv_buf_t* buffer) {
    *buffer = uv_buf_init(of(pipe).block_.data(), of(pipe).block_.size());
  }

  static void on_output(uv_stream_t* pipe, ssize_t size, const uv_buf_t* buffer) {
    RunningChild& child = of(pipe);
    if (size >= 0) {
      std::string& output = child.result_.output.append(buffer->base, size);
      if (child.foreign_ && output.size() > kEndBytes) output.erase(0, output.size() - kEndBytes);
    } else {
      uv_read_stop(pipe);
      child.stop_after_output_and_exit();
    }
  }

  static void on_exit(uv_process_t* process, std::int64_t exit_code, int signal) {
    RunningChild& child = of(process);
    child.result_.end = {static_cast<int>(exit_code), signal, child.killed_ && signal == SIGKILL};
    uv_timer_start(
        &child.timer_, [](uv_timer_t* timer) { uv_stop(timer->loop); }, kLingerMs, 0);
    child.stop_after_output_and_exit();
  }

  static void on_tick(uv_timer_t* timer) {
    RunningChild& child = of(timer);
    if (std::chrono::steady_clock::now() > child.deadline_ || DeferredInterruption::pending()) {
      child.killed_ |= (child.own_group_ ? uv_kill(-child.process_.pid, SIGKILL)
                                         : uv_process_kill(&child.process_, SIGKILL)) == 0;
    }
  }

  void stop_after_output_and_exit() {
    if (--awaited_ == 0) uv_stop(&loop_);
  }

  uv_loop_t loop_{};
  uv_process_t process_{};
  uv_pipe_t input_{};
  uv_pipe_t output_{};
  uv_timer_t timer_{};
  uv_write_t write_{};
  uv_file childs_input_ = -1;
  std::array<char, 65536> block_{};
  std::chrono::steady_clock::time_point deadline_;
  int awaited_ = 2;
  bool killed_ = false;
  bool foreign_ = false;
  bool own_group_ = false;
  ChildResult result_;
};

}  // namespace

ChildResult run_child(const ChildRequest& request) {
  ChildResult result = RunningChild().run(request);
  if (DeferredInterruption::pending()) throw Error("interrupted");
  return result;
}

}  // namespace clwitness::os
