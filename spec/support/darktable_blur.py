"""Runs darktable's sharpen_hblur through PyOpenCL, built strictly.

Usage: darktable_blur.py KERNELS DEVICE_NAME DIRECTORY [OPTION...]
Reads pixels.npy and weights.npy in DIRECTORY, and writes peer.npy there.
"""

import pathlib
import sys

import numpy
import pyopencl as cl

kernels, directory = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[3])
device = next(
    device
    for platform in cl.get_platforms()
    for device in platform.get_devices()
    if device.name.strip() == sys.argv[2]
)
context = cl.Context([device])
queue = cl.CommandQueue(context)

# PyOpenCL cannot cancel the header's pragma, so it gets the header's text with that turned off.
header = (kernels / "common.h").read_text().replace("FP_CONTRACT ON", "FP_CONTRACT OFF")
source = (kernels / "sharpen.cl").read_text().replace('#include "common.h"', header)
source = "#pragma OPENCL FP_CONTRACT OFF\n" + source
program = cl.Program(context, source).build(sys.argv[4:], cache_dir=False)

pixels, weights = numpy.load(directory / "pixels.npy"), numpy.load(directory / "weights.npy")
height, width, _ = pixels.shape
radius, group = len(weights) // 2, 16
output = cl.image_from_array(context, numpy.zeros_like(pixels), 4, mode="w")
program.sharpen_hblur(
    queue,
    (width, height),
    (group, 1),
    cl.image_from_array(context, pixels, 4),
    output,
    cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=weights),
    *map(numpy.int32, (radius, width, height, group)),
    cl.LocalMemory(4 * (group + 2 * radius)),
)
result = numpy.empty_like(pixels)
cl.enqueue_copy(queue, result, output, origin=(0, 0), region=(width, height))
numpy.save(directory / "peer.npy", result)
