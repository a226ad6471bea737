#pragma once
#include "type_traits.h"
#if !__has_include(<cuda/std/utility>)
#error "<utility> needs libcu++: install conda-forge's cuda-cccl or pip's nvidia-cuda-cccl"
#endif
#include <cuda/std/utility>

// NVRTC has std::move and std::forward built in. libcu++ puts tuple_size and tuple_element into std.
namespace std {
GPULUA_FORWARD(declval) GPULUA_FORWARD(swap) GPULUA_FORWARD(pair) GPULUA_FORWARD(make_pair)
GPULUA_FORWARD(get)
#if __cplusplus >= 201402L
GPULUA_FORWARD(exchange) GPULUA_FORWARD(integer_sequence) GPULUA_FORWARD(index_sequence)
GPULUA_FORWARD(make_integer_sequence) GPULUA_FORWARD(make_index_sequence)
GPULUA_FORWARD(index_sequence_for)
#endif
}
