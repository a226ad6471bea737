"""CuPy's side of reduce.lua: prints the seconds that one sum takes, in each of several trials."""

import sys
import time

import cupy

count, calls, trials = (int(word) for word in sys.argv[1:4])
values = cupy.ones(count, dtype=cupy.float32)
cupy.cumsum(values, out=values)
cupy.sin(values, out=values)

for _ in range(calls):
    values.sum()
for _ in range(trials):
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        values.sum()
    cupy.cuda.Device().synchronize()
    print((time.perf_counter() - start) / calls)
