"""Recipe 4: "What is the launch latency?"

Launches a kernel that does nothing onto an idle queue, and waits for it, many times.
"""

import time

import pyopencl as cl
from spin import Spinner


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    empty = Spinner(context, "empty", floats=1)
    empty.launch(queue, 0).wait()

    launches = 1000
    started = time.perf_counter()
    for _ in range(launches):
        empty.launch(queue, 0)
        queue.finish()
    print(f"{(time.perf_counter() - started) / launches * 1e6:.1f} us a launch, Python included")


if __name__ == "__main__":
    main()
