"""PyOpenCL's side of each comparison. BENCH_DEVICE and BENCH_OPTIONS are as for the bare programs.

darktable DIRECTORY FILE...   builds each file
hits COUNT TRIALS             builds one source again and again
"""

import os
import sys
import time

import pyopencl as cl

device = next(
    device
    for platform in cl.get_platforms()
    for device in platform.get_devices()
    if os.environ["BENCH_DEVICE"] in device.name
)
context = cl.Context([device])
options = os.environ["BENCH_OPTIONS"].split()


def strict_source(path):
    with open(path, encoding="utf-8") as file:
        return "#pragma OPENCL FP_CONTRACT OFF\n" + file.read()


def darktable(directory, *paths):
    return [
        cl.Program(context, strict_source(path)).build(options + ["-I", directory])
        for path in paths
    ]


def hits(count, trials):
    source = strict_source("bench/kernels/axpy.cl")
    cl.Program(context, source).build(options)
    for _ in range(int(trials)):
        started = time.perf_counter()
        for _ in range(int(count)):
            cl.Program(context, source).build(options)
        print("build", (time.perf_counter() - started) / int(count))


{"darktable": darktable, "hits": hits}[sys.argv[1]](*sys.argv[2:])
