// The one table of the element types of arrays, buffers and kernel parameters. C and Lua derive all
// that they know of a type from its row.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each row has the rest of a SCALAR_ name, and a ScalarRow. Cache entries and saved results store
// the position of a row, so new ones go last. Kernels call a type gpu_NAME, which either gpulua.h
// or kernels/types/NAME.h defines.
#define SCALAR_ROWS(X)                                                                             \
  X(F16, "f16", 2, KIND_FLOAT, .dtype = "f2", .fraction_bits = 10, .opencl = {"half"},             \
    .cpp = {"__half", "half"}, .cpp_vectors = {"__half"})                                          \
  X(F32, "f32", 4, KIND_FLOAT, .dtype = "f4", .fraction_bits = 23, .opencl = {"float"},            \
    .cpp = {"float"}, .cpp_vectors = {"float"})                                                    \
  X(F64, "f64", 8, KIND_FLOAT, .dtype = "f8", .fraction_bits = 52, .opencl = {"double"},           \
    .cpp = {"double"}, .cpp_vectors = {"double"})                                                  \
  X(I8, "i8", 1, KIND_SIGNED, .dtype = "i1", .opencl = {"char"},                                   \
    .cpp = {"signed char", CHAR_MIN < 0 ? "char" : NULL}, .cpp_vectors = {"char"})                 \
  X(I16, "i16", 2, KIND_SIGNED, .dtype = "i2", .opencl = {"short"}, .cpp = {"short"},              \
    .cpp_vectors = {"short"})                                                                      \
  X(I32, "i32", 4, KIND_SIGNED, .dtype = "i4", .opencl = {"int"}, .cpp = {"int"},                  \
    .cpp_vectors = {"int"})                                                                        \
  X(I64, "i64", 8, KIND_SIGNED, .dtype = "i8", .opencl = {"long"}, .cpp = {"long", "long long"},   \
    .cpp_vectors = {"long", "longlong"})                                                           \
  X(U8, "u8", 1, KIND_UNSIGNED, .dtype = "u1", .opencl = {"uchar", "unsigned char"},               \
    .cpp = {"unsigned char", "bool", CHAR_MIN < 0 ? NULL : "char"}, .cpp_vectors = {"uchar"})      \
  X(U16, "u16", 2, KIND_UNSIGNED, .dtype = "u2", .opencl = {"ushort", "unsigned short"},           \
    .cpp = {"unsigned short"}, .cpp_vectors = {"ushort"})                                          \
  X(U32, "u32", 4, KIND_UNSIGNED, .dtype = "u4", .opencl = {"uint", "unsigned int"},               \
    .cpp = {"unsigned int"}, .cpp_vectors = {"uint"})                                              \
  X(U64, "u64", 8, KIND_UNSIGNED, .dtype = "u8", .opencl = {"ulong", "unsigned long"},             \
    .cpp = {"unsigned long", "unsigned long long"}, .cpp_vectors = {"ulong", "ulonglong"})         \
  X(BF16, "bf16", 2, KIND_FLOAT, .dtype = "V2", .fraction_bits = 7, .is_struct = true,             \
    .opencl = {"gpu_bf16"},                                                                        \
    .cpp = {"gpu_bf16", "__nv_bfloat16", "__hip_bfloat16", "hip_bfloat16"},                        \
    .cpp_vectors = {"__nv_bfloat16", "__hip_bfloat16"})                                            \
  X(BOOL, "bool", 1, KIND_BOOLEAN, .dtype = "b1", .opencl = {NULL})                                \
  X(C64, "c64", 8, KIND_FLOAT, .dtype = "c8", .part = SCALAR_F32, .is_struct = true,               \
    .opencl = {"gpu_c64"}, .cpp = {"gpu_c64"})                                                     \
  X(C128, "c128", 16, KIND_FLOAT, .dtype = "c16", .part = SCALAR_F64, .is_struct = true,           \
    .opencl = {"gpu_c128"}, .cpp = {"gpu_c128"})

#define SCALAR_CONSTANT(id, ...) SCALAR_##id,
typedef enum {
  SCALAR_NONE,
  SCALAR_ROWS(SCALAR_CONSTANT) SCALAR_COUNT,
  SCALAR_FIRST = SCALAR_NONE + 1,
} ScalarType;

typedef enum {
  KIND_UNSIGNED,
  KIND_SIGNED,
  KIND_FLOAT,   // Laid out as IEEE 754's binary formats are, with any width of fraction.
  KIND_BOOLEAN, // A byte that is 0 or 1. Any other counts as 1.
} ScalarKind;

#define SCALAR_SPELLINGS 4

typedef struct {
  const char *name;
  size_t size; // 1, 2, 4, 8 or 16
  ScalarKind kind;
  bool is_struct;    // Kernels have it only as a struct.
  const char *dtype; // In a .npy file, without the byte order.
  int fraction_bits; // Of a float.
  ScalarType part;   // Of a complex type: what its real and imaginary parts are.
  // How a kernel's parameter spells it. A vector's name is a stem and a count of lanes, and in
  // OpenCL every spelling is a stem. In C++, `char` has the sign that it has on the host.
  const char *opencl[SCALAR_SPELLINGS], *cpp[SCALAR_SPELLINGS], *cpp_vectors[SCALAR_SPELLINGS];
} ScalarRow;

extern const ScalarRow scalar_rows[SCALAR_COUNT];

static inline const char *scalar_name(ScalarType type) {
  return scalar_rows[type].name;
}

static inline size_t scalar_size(ScalarType type) {
  return scalar_rows[type].size;
}

// An element is made of parts: two if it is complex, and otherwise just itself.
static inline ScalarType scalar_part(ScalarType type) {
  return scalar_rows[type].part ? scalar_rows[type].part : type;
}

static inline size_t scalar_parts(ScalarType type) {
  return scalar_rows[type].part ? 2 : 1;
}

static inline bool scalar_is_float(ScalarType type) {
  return scalar_rows[type].kind == KIND_FLOAT;
}

static inline bool scalar_is_signed(ScalarType type) {
  return scalar_rows[type].kind == KIND_SIGNED;
}

// Of a real float type: the exponent of its greatest finite value. That of its least normal value
// is 1 minus this.
static inline int scalar_most_exponent(ScalarType type) {
  return (1 << (8 * (int)scalar_size(type) - scalar_rows[type].fraction_bits - 2)) - 1;
}
