#include "runtime/launch/value.h"

static size_t round_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static size_t stored_bytes(ValueKind kind, size_t size) {
  return kind == VALUE_SHARED ? 0 : size;
}

Value *value_of_size(ValueKind kind, size_t size) {
  Value *value = mem_zeroed(sizeof *value + stored_bytes(kind, size));
  value->references = 1;
  value->kind = kind;
  value->size = value->alignment = size;
  return value;
}

Value *value_of_elements(ScalarType type, const Element *elements, size_t lanes) {
  size_t size = scalar_size(type);
  Value *value =
      value_of_size(lanes == 1 ? VALUE_SCALAR : VALUE_VEC, size * (lanes + (lanes == 3)));
  value->type = type;
  value->lanes = lanes;
  for (size_t i = 0; i < lanes; i++)
    element_store(value->bytes, size, i, elements[i]);
  return value;
}

Value *value_retain(Value *value) {
  value->references++;
  return value;
}

void value_release(Value *value) {
  if (value && --value->references == 0)
    free(value);
}

bool struct_add(StructLayout *layout, const void *member, size_t size, size_t alignment,
                Error *error) {
  size_t padding = round_up(layout->bytes.size, alignment) - layout->bytes.size;
  if (layout->bytes.size + padding + size > VALUE_MAX_BYTES)
    return FAIL(error, ERROR_LIMIT, "a struct may have at most %zu bytes; pass a buffer",
                VALUE_MAX_BYTES);
  memset(text_extend(&layout->bytes, padding), 0, padding);
  text_add_bytes(&layout->bytes, member, size);
  if (alignment > layout->alignment)
    layout->alignment = alignment;
  return true;
}

Value *value_of_struct(const StructLayout *layout) {
  Value *value = value_of_size(VALUE_STRUCT, round_up(layout->bytes.size, layout->alignment));
  value->alignment = layout->alignment;
  memcpy(value->bytes, layout->bytes.data, layout->bytes.size);
  return value;
}

bool value_equal(const Value *a, const Value *b) {
  return a->kind == b->kind && a->type == b->type && a->lanes == b->lanes && a->size == b->size &&
         memcmp(a->bytes, b->bytes, stored_bytes(a->kind, a->size)) == 0;
}

void value_describe_type(const Value *value, Text *out) {
  if (value->kind == VALUE_SCALAR)
    text_add(out, scalar_name(value->type));
  else if (value->kind == VALUE_VEC)
    text_format(out, "vec of %zu %s", value->lanes, scalar_name(value->type));
  else if (value->kind == VALUE_NULL)
    text_add(out, "null");
  else
    text_format(out, "%s of %zu bytes", value->kind == VALUE_STRUCT ? "struct" : "shared memory",
                value->size);
}
