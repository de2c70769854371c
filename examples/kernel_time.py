"""Recipe 1: "My summed kernel time makes no sense."

Times the same loop in two usual ways: by adding up its kernels' events, and between two markers.
"""

import time

import pyopencl as cl
from spin import Spinner, milliseconds, profiled_queue


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = profiled_queue(context)
    blur, sharpen = Spinner(context, "blur"), Spinner(context, "sharpen")

    by_kernels = by_markers = 0.0
    for _ in range(20):
        blur.write(queue, blocking=True)
        before = cl.enqueue_marker(queue)
        kernels = [blur.launch(queue, 3_000_000), sharpen.launch(queue, 1_000_000)]
        after = cl.enqueue_marker(queue)
        sharpen.read(queue)
        queue.finish()
        by_kernels += sum(map(milliseconds, kernels))
        by_markers += (after.profile.end - before.profile.end) / 1e6
        time.sleep(0.002)
    print(f"kernels added up: {by_kernels:.6f} ms; between markers: {by_markers:.6f} ms")


if __name__ == "__main__":
    main()
