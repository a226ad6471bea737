#pragma once
#if !__has_include(<cuda/std/type_traits>)
#error "<type_traits> needs libcu++: install conda-forge's cuda-cccl or pip's nvidia-cuda-cccl"
#endif
#include <cuda/std/type_traits>
#include "../c/stddef.h"

#define GPULUA_FORWARD(name) using ::cuda::std::name;
#if __cplusplus >= 201402L
#define GPULUA_VALUE(name) GPULUA_FORWARD(name) GPULUA_FORWARD(name##_v)
#define GPULUA_TYPE(name) GPULUA_FORWARD(name) GPULUA_FORWARD(name##_t)
#else
#define GPULUA_VALUE GPULUA_FORWARD
#define GPULUA_TYPE GPULUA_FORWARD
#endif

namespace std {
GPULUA_FORWARD(integral_constant) GPULUA_FORWARD(true_type) GPULUA_FORWARD(false_type)
GPULUA_VALUE(is_void) GPULUA_VALUE(is_null_pointer) GPULUA_VALUE(is_array) GPULUA_VALUE(is_pointer)
GPULUA_VALUE(is_enum) GPULUA_VALUE(is_union) GPULUA_VALUE(is_class) GPULUA_VALUE(is_function)
GPULUA_VALUE(is_reference) GPULUA_VALUE(is_lvalue_reference) GPULUA_VALUE(is_rvalue_reference)
GPULUA_VALUE(is_fundamental) GPULUA_VALUE(is_object) GPULUA_VALUE(is_const)
GPULUA_VALUE(is_volatile) GPULUA_VALUE(is_unsigned) GPULUA_VALUE(is_trivial)
GPULUA_VALUE(is_trivially_copyable) GPULUA_VALUE(is_standard_layout) GPULUA_VALUE(is_empty)
GPULUA_VALUE(is_integral) GPULUA_VALUE(is_floating_point) GPULUA_VALUE(is_arithmetic)
GPULUA_VALUE(is_scalar) GPULUA_VALUE(is_signed) GPULUA_VALUE(is_same) GPULUA_VALUE(is_base_of)
GPULUA_VALUE(is_convertible) GPULUA_VALUE(is_constructible) GPULUA_VALUE(is_default_constructible)
GPULUA_VALUE(is_copy_constructible) GPULUA_VALUE(is_move_constructible) GPULUA_VALUE(is_assignable)
GPULUA_VALUE(is_trivially_destructible) GPULUA_VALUE(alignment_of) GPULUA_VALUE(rank)
GPULUA_VALUE(extent)
GPULUA_TYPE(enable_if) GPULUA_TYPE(conditional) GPULUA_TYPE(remove_const)
GPULUA_TYPE(remove_volatile) GPULUA_TYPE(remove_cv) GPULUA_TYPE(remove_reference)
GPULUA_TYPE(remove_pointer) GPULUA_TYPE(remove_extent) GPULUA_TYPE(add_const)
GPULUA_TYPE(add_pointer) GPULUA_TYPE(add_lvalue_reference) GPULUA_TYPE(add_rvalue_reference)
GPULUA_TYPE(make_signed) GPULUA_TYPE(make_unsigned) GPULUA_TYPE(decay) GPULUA_TYPE(common_type)
GPULUA_TYPE(underlying_type)
#if __cplusplus >= 201402L
GPULUA_FORWARD(bool_constant) GPULUA_FORWARD(void_t)
GPULUA_VALUE(conjunction) GPULUA_VALUE(disjunction) GPULUA_VALUE(negation)
#endif
#if __cplusplus >= 201703L
GPULUA_VALUE(is_invocable) GPULUA_TYPE(invoke_result)
#endif
#if __cplusplus >= 202002L
GPULUA_TYPE(remove_cvref) GPULUA_TYPE(type_identity)
#endif
}
