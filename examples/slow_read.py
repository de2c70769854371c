"""Recipe 2: "Why does clEnqueueReadBuffer sometimes take ten times longer?"

Every read moves the same bytes, but one in ten has a long kernel ahead of it in the queue.
"""

import time

import pyopencl as cl
from spin import Spinner


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    slow = Spinner(context, "slow")

    times = []
    for step in range(30):
        if step % 10 == 9:
            slow.launch(queue, 100_000_000)
        started = time.perf_counter()
        slow.read(queue)
        times.append((time.perf_counter() - started) * 1e3)
    print(f"fastest read: {min(times):.2f} ms; slowest read: {max(times):.2f} ms")


if __name__ == "__main__":
    main()
