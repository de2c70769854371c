"""Reads what the layer wrote with protobuf's own parser, and nothing of clwitness."""

import functools
import importlib.util
import tempfile
from collections import Counter

from harness import BUILD, ROOT, run, vendor_directory

NO_WORK = BUILD / "tests" / "lib" / "libclwitness_no_work.so"


@functools.cache
def schema():
    with tempfile.TemporaryDirectory() as directory:
        run("protoc", "-I", ROOT / "proto", "--python_out", directory, "clwitness/v1/trace.proto")
        spec = importlib.util.spec_from_file_location(
            "trace_pb2", f"{directory}/clwitness/v1/trace_pb2.py"
        )
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


def no_work(tmp_path):
    """The environment that selects the driver that runs nothing."""
    return {"OCL_ICD_VENDORS": vendor_directory(tmp_path / "no-work-icd", NO_WORK)}


def require_no_proof(report):
    """That driver's kernels take 1 ns, which is rightly suspect."""
    assert [one["rule"] for one in report["findings"] if one["level"] == "proven"] == []


def parse(path):
    trace = schema().Trace()
    data = path.read_bytes()
    assert trace.ParseFromString(data) == len(data)
    return trace


def only_trace(directory):
    (path,) = directory.iterdir()
    assert path.suffix == ".clwt"
    return parse(path)


def records(trace, kind):
    """The bodies of one kind, in file order."""
    every = (record for chunk in trace.chunks for record in chunk.records)
    return [getattr(record, kind) for record in every if record.HasField(kind)]


def tally(trace):
    return Counter(record.WhichOneof("body") for chunk in trace.chunks for record in chunk.records)


def commands(trace):
    """Each Enqueue record, with its Shape and its kernel's name."""
    for chunk in trace.chunks:
        kernels, shapes = {0: ""}, {}
        for record in chunk.records:
            if record.HasField("kernel"):
                kernels[record.kernel.slot] = record.kernel.name.decode()
            elif record.HasField("shape"):
                shapes[record.shape.slot] = (record.shape, kernels[record.shape.kernel])
            elif record.HasField("enqueue"):
                yield record.enqueue, *shapes[record.enqueue.shape]


def function_names(trace):
    (process,) = records(trace, "process")
    return {function.number: function.name for function in process.functions}
