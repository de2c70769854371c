"""Recipe 3: "Write plus kernel plus read is more than my wall time."

Two queues each write, compute and read. A device that can run both at once does.
"""

import time

import pyopencl as cl
from spin import Spinner, milliseconds, profiled_queue


def main() -> None:
    context = cl.create_some_context(interactive=False)
    streams = [(profiled_queue(context), Spinner(context, name)) for name in ("left", "right")]
    for queue, work in streams:
        work.launch(queue, 0).wait()

    events = []
    started = time.perf_counter()
    for _ in range(10):
        for queue, work in streams:
            events += [work.write(queue), work.launch(queue, 20_000_000), work.read(queue, False)]
            queue.flush()
    for queue, _ in streams:
        queue.finish()
    wall = (time.perf_counter() - started) * 1e3
    print(f"write + kernel + read: {sum(map(milliseconds, events)):.1f} ms; wall: {wall:.1f} ms")


if __name__ == "__main__":
    main()
