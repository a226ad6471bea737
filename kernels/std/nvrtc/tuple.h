#pragma once
#include "utility.h"
#if !__has_include(<cuda/std/tuple>)
#error "<tuple> needs libcu++: install conda-forge's cuda-cccl or pip's nvidia-cuda-cccl"
#endif
#include <cuda/std/tuple>

namespace std {
GPULUA_FORWARD(tuple) GPULUA_FORWARD(make_tuple) GPULUA_FORWARD(tie)
GPULUA_FORWARD(forward_as_tuple) GPULUA_FORWARD(tuple_cat) GPULUA_FORWARD(ignore)
GPULUA_FORWARD(get) GPULUA_FORWARD(swap)
#if __cplusplus >= 201703L
GPULUA_FORWARD(apply) GPULUA_FORWARD(tuple_size_v) GPULUA_FORWARD(tuple_element_t)
#endif
}
