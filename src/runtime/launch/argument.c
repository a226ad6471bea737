#include "runtime/launch/argument.h"

#include "fpguard/math/names.h"

void argument_retain(const Argument *argument) {
  if (argument->kind == ARGUMENT_VALUE)
    value_retain(argument->value);
  else if (argument->kind == ARGUMENT_BUFFER)
    buffer_retain(argument->buffer);
  else if (argument->kind == ARGUMENT_IMAGE)
    argument->image->on.references++;
  else if (argument->kind == ARGUMENT_SAMPLER)
    argument->sampler->on.references++;
}

void argument_release(const Argument *argument) {
  if (argument->kind == ARGUMENT_VALUE)
    value_release(argument->value);
  else if (argument->kind == ARGUMENT_BUFFER)
    buffer_release(argument->buffer);
  else if (argument->kind == ARGUMENT_IMAGE)
    image_release(argument->image);
  else if (argument->kind == ARGUMENT_SAMPLER)
    sampler_release(argument->sampler);
}

bool argument_equal(const Argument *a, const Argument *b) {
  if (a->kind != b->kind)
    return false;
  switch (a->kind) {
  case ARGUMENT_NUMBER:
  case ARGUMENT_BOOLEAN:
    return a->number.kind == b->number.kind && a->number.natural == b->number.natural;
  case ARGUMENT_VALUE:
    return value_equal(a->value, b->value);
  case ARGUMENT_BUFFER:
    return a->buffer == b->buffer;
  case ARGUMENT_IMAGE:
    return a->image == b->image;
  case ARGUMENT_SAMPLER:
    return a->sampler == b->sampler;
  default:
    return false;
  }
}

static const Param *param_of(const Destination *to) {
  return &to->symbol->params.items[to->position];
}

void destination_describe(const Destination *to, Text *out) {
  const Param *param = param_of(to);
  text_format(out, "argument %zu", to->position + 1);
  if (param->type_name || param->name)
    text_format(out, " (%s%s%s)", param->type_name ? param->type_name : "",
                param->type_name && param->name ? " " : "", param->name ? param->name : "");
  text_format(out, " of kernel %s", to->symbol->name);
}

// Puts the parameter's name before the message of `error`.
static bool name_parameter(const Destination *to, Error *error) {
  Text name = {0};
  destination_describe(to, &name);
  error_prefix(error, "%s", text_string(&name));
  text_free(&name);
  return false;
}

#define REFUSE(to, error, ...)                                                                     \
  (error_format(error, ERROR_USAGE, " " __VA_ARGS__), name_parameter(to, error))

static void describe_value_param(const Param *param, Text *out) {
  const char *type = scalar_name(param->scalar);
  if (param->scalar != SCALAR_NONE && param->lanes > 1) {
    text_format(out, "a gpu.vec of %u %s", param->lanes, type);
  } else if (param->scalar != SCALAR_NONE) {
    text_format(out, "a number or gpu.%s(x)", type);
  } else {
    text_add(out, param->kind == PARAM_UNKNOWN ? "a buffer, " : "");
    text_add(out, "a typed scalar such as gpu.f32(x) or gpu.i32(n), a gpu.vec or a gpu.struct");
    if (param->size)
      text_format(out, ", of %u bytes", param->size);
  }
}

static void describe_wanted(const Param *param, Text *out) {
  if (param->kind == PARAM_BUFFER && param->scalar != SCALAR_NONE)
    text_format(out, "a buffer of %s", scalar_name(param->scalar));
  else if (param->kind == PARAM_BUFFER)
    text_add(out, "a buffer");
  else if (param->kind == PARAM_LOCAL)
    text_add(out, "gpu.shared(bytes)");
  else if (param->kind == PARAM_IMAGE)
    text_add(out, "an image");
  else if (param->kind == PARAM_SAMPLER)
    text_add(out, "a sampler");
  else
    describe_value_param(param, out);
}

static void describe_given(const Argument *argument, Text *out) {
  static const char *const names[] = {[ARGUMENT_NUMBER] = "a bare number",
                                      [ARGUMENT_BOOLEAN] = "a boolean",
                                      [ARGUMENT_IMAGE] = "an image",
                                      [ARGUMENT_SAMPLER] = "a sampler"};
  if (argument->kind == ARGUMENT_VALUE)
    value_describe_type(argument->value, out);
  else if (argument->kind == ARGUMENT_BUFFER)
    text_format(out, "a buffer of %s", layout_type_name(&argument->buffer->layout));
  else
    text_add(out, argument->kind == ARGUMENT_OTHER ? argument->type_name : names[argument->kind]);
}

static void describe_typedef(const Param *param, Text *out) {
  const char *name = param->type_name;
  if (!name || param->resolved.scalar == SCALAR_NONE)
    return;
  int size = (int)strcspn(name, "*");
  text_format(out, "; %.*s stands for %s", size, name,
              param->resolved.is_pointer && !name[size] ? "a pointer to " : "");
  if (param->lanes > 1)
    text_format(out, "a vector of %u ", param->lanes);
  text_add(out, scalar_name(param->scalar));
}

static bool mismatch(const Destination *to, const Argument *argument, Error *error) {
  const Param param = param_with_resolved(param_of(to));
  Text message = {0};
  describe_wanted(&param, &message);
  text_add(&message, ", not ");
  describe_given(argument, &message);
  describe_typedef(&param, &message);
  if (param.type_name && starts_with(param.type_name, MATH_ACCUMULATORS))
    text_add(&message, "; it takes what ctx:accumulators(type, count) gives");
  else if (argument->kind == ARGUMENT_BUFFER && param.kind == PARAM_BUFFER)
    text_add(&message, "; buffer:view(type) reads the same bytes as another type");
  error_format(error, ERROR_USAGE, " must be %s", text_string(&message));
  text_free(&message);
  return name_parameter(to, error);
}

static bool bind_number(const Destination *to, const Argument *argument, Arg *arg, Element *bits,
                        Error *error) {
  const Param whole = param_with_resolved(param_of(to)), *param = &whole;
  if (param->kind != PARAM_VALUE || param->scalar == SCALAR_NONE || param->lanes > 1)
    return mismatch(to, argument, error);
  // A parameter of type bool counts as u8, and OpenCL has none.
  if (argument->kind == ARGUMENT_BOOLEAN && param->scalar != SCALAR_U8)
    return mismatch(to, argument, error);
  *arg = (Arg){.kind = ARG_VALUE, .size = scalar_size(param->scalar), .value = bits};
  if (element_encode(param->scalar, argument->number, bits))
    return true;
  element_misfit(param->scalar, argument->number, "", error);
  return name_parameter(to, error);
}

static bool takes_pointer(const Param *param) {
  return param->kind == PARAM_BUFFER ||
         (param->kind == PARAM_UNKNOWN && (param->size == 0 || param->size == sizeof(void *)));
}

// A vector of two parts, such as double2, is how many kernels spell a complex number.
static bool is_complex_of(const Param *param, ScalarType type) {
  return param->lanes == 2 && param->scalar == scalar_rows[type].part;
}

// Kernels often hold bf16 and bool as integers, since OpenCL has no such parameters.
static bool named_type_takes(ScalarType wanted, ScalarType given) {
  return wanted == given || ((given == SCALAR_BF16 || given == SCALAR_BOOL) &&
                             !scalar_is_float(wanted) && scalar_size(wanted) == scalar_size(given));
}

// A resolved type is held to less than a named one, so that calls with the right bits pass as they
// did before compilers were asked: an integer of the other sign, and one for a 16-bit float.
static bool has_same_bits(ScalarType wanted, ScalarType given) {
  wanted = scalar_part(wanted), given = scalar_part(given);
  int floats = scalar_is_float(wanted) + scalar_is_float(given);
  return wanted == given || (scalar_size(wanted) == scalar_size(given) &&
                             (floats == 0 || (floats == 1 && scalar_size(wanted) == 2)));
}

// HIP and CUDA pass an address as they pass a 64-bit integer, and a struct is just bytes.
static bool resolved_takes_value(const ResolvedType *type, const Value *value, size_t size) {
  ScalarType wanted = type->is_pointer ? SCALAR_U64 : type->scalar;
  return (type->is_pointer || type->size == 0 || type->size == size) &&
         (wanted == SCALAR_NONE || value->kind == VALUE_STRUCT ||
          has_same_bits(wanted, value->type));
}

static bool resolved_takes_address(const ResolvedType *type) {
  return type->is_pointer || type->scalar == SCALAR_NONE || has_same_bits(type->scalar, SCALAR_U64);
}

static bool resolved_takes_buffer(const ResolvedType *type, ScalarType element) {
  if (!type->is_pointer)
    return resolved_takes_address(type);
  // As in C, a pointer to bytes may lead to anything.
  return type->scalar == SCALAR_NONE || type->size == 1 || element == SCALAR_U8 ||
         has_same_bits(type->scalar, element);
}

// The size in which a scalar, vector or struct is passed to the parameter; 0 if it does not fit.
static size_t size_by_value(const Param *param, const Value *value) {
  if (param->kind != PARAM_VALUE && param->kind != PARAM_UNKNOWN)
    return 0;
  if (param->scalar != SCALAR_NONE && !(value->lanes == 1 && is_complex_of(param, value->type)) &&
      (!named_type_takes(param->scalar, value->type) ||
       value->lanes != (param->lanes ? param->lanes : 1)))
    return 0;
  // HIP and CUDA do not pad a vector of three, and nothing pads a struct of three.
  size_t wanted = param_with_resolved(param).size;
  if (value->lanes == 3 && wanted == 3 * scalar_size(value->type))
    return wanted;
  return param->size == 0 || param->size == value->size ? value->size : 0;
}

static bool bind_value(const Destination *to, const Argument *argument, Arg *arg, Error *error) {
  const Param *param = param_of(to);
  const Value *value = argument->value;
  bool fits;
  if (value->kind == VALUE_NULL) {
    *arg = (Arg){.kind = ARG_MEMORY};
    fits = takes_pointer(param) && resolved_takes_address(&param->resolved);
  } else if (value->kind == VALUE_SHARED) {
    // OpenCL has no local memory of no bytes.
    *arg = (Arg){.kind = ARG_LOCAL, .size = value->size ? value->size : 1};
    fits = to->lane->runtime->has_local_arguments &&
           (param->kind == PARAM_LOCAL || param->kind == PARAM_UNKNOWN);
  } else {
    *arg = (Arg){.kind = ARG_VALUE, .size = size_by_value(param, value), .value = value->bytes};
    fits = arg->size != 0 && resolved_takes_value(&param->resolved, value, arg->size);
  }
  return fits || mismatch(to, argument, error);
}

static bool check_context(const Destination *to, const Context *context, Error *error) {
  return context == to->context || REFUSE(to, error, "belongs to another context");
}

// A kernel that reads vectors from an address that is not a multiple of their size faults.
static bool check_alignment(const Destination *to, const Buffer *buffer, Error *error) {
  const Param *param = param_of(to);
  size_t alignment = to->lane->device->slice_alignment;
  size_t natural = scalar_size(param->scalar) * (param->lanes == 3 ? 1 : param->lanes);
  if (natural > alignment)
    alignment = natural;
  return alignment == 0 || buffer->layout.count == 0 || buffer->offset % alignment == 0 ||
         REFUSE(to, error,
                "is a slice that starts at byte %zu; on %s that must be a multiple of %zu",
                buffer->offset, to->lane->device->id, alignment);
}

// A size of 0 is unknown, and a pointer to bytes may lead to anything.
static bool check_record(const Destination *to, const Record *record, Error *error) {
  const ResolvedType *type = &param_of(to)->resolved;
  return !type->is_pointer || type->size <= 1 || type->size == record->size ||
         REFUSE(to, error, "points to structs of %u bytes on %s, but the buffer holds %s",
                type->size, to->lane->device->id, record->name);
}

static bool check_elements(const Destination *to, const Argument *argument, Error *error) {
  const Param *param = param_of(to);
  const Layout *layout = &argument->buffer->layout;
  if (!takes_pointer(param) || !resolved_takes_buffer(&param->resolved, layout->type) ||
      (param->scalar != SCALAR_NONE && !named_type_takes(param->scalar, layout->type) &&
       !is_complex_of(param, layout->type)))
    return mismatch(to, argument, error);
  return !layout->record || check_record(to, layout->record, error);
}

static bool bind_buffer(const Destination *to, const Argument *argument, Arg *arg, Error *error) {
  const Param *param = param_of(to);
  const Buffer *buffer = argument->buffer;
  bool is_plain =
      param->kind == PARAM_BUFFER && param->scalar == buffer->layout.type && !buffer->layout.record;
  if (!is_plain && !check_elements(to, argument, error))
    return false;
  *arg = (Arg){.kind = ARG_MEMORY};
  return check_context(to, buffer->context, error) &&
         (buffer->offset == 0 || check_alignment(to, buffer, error));
}

// PoCL knows an image by the name of its type, and hands most others the wrong memory. A kernel
// that does not touch the image is right all the same, so this is no error.
static void warn_of_image_typedef(const Destination *to, const Param *param) {
  if (param->type_name && !param_names_image(param) &&
      starts_with(to->lane->device->toolchain, "PoCL"))
    warn_once(&to->context->session->warnings,
              "argument %zu of kernel %s is an image behind the typedef %s, so PoCL may read or "
              "write the wrong memory; spell out its type, or use a macro",
              to->position + 1, to->symbol->name, param->type_name);
}

static bool bind_object(const Destination *to, const Argument *argument, Arg *arg, Error *error) {
  const Param *param = param_of(to);
  bool is_image = argument->kind == ARGUMENT_IMAGE;
  if (param->kind != (is_image ? PARAM_IMAGE : PARAM_SAMPLER) &&
      (param->kind != PARAM_UNKNOWN || !to->lane->runtime->make_image))
    return mismatch(to, argument, error);
  static const char *const types[] = {"image1d_t", "image2d_t", "image3d_t"};
  unsigned dimensions = is_image ? argument->image->format.dimensions : 0;
  if (is_image && param_names_image(param) && strcmp(param->type_name, types[dimensions - 1]) != 0)
    return REFUSE(to, error, "cannot take a %u-D image, which is an %s", dimensions,
                  types[dimensions - 1]);
  if (is_image)
    warn_of_image_typedef(to, param);
  *arg = (Arg){.kind = ARG_OBJECT};
  return check_context(to, is_image ? argument->image->on.context : argument->sampler->on.context,
                       error);
}

bool argument_bind(const Destination *to, const Argument *argument, Arg *arg, Element *bits,
                   Error *error) {
  switch (argument->kind) {
  case ARGUMENT_NUMBER:
  case ARGUMENT_BOOLEAN:
    return bind_number(to, argument, arg, bits, error);
  case ARGUMENT_VALUE:
    return bind_value(to, argument, arg, error);
  case ARGUMENT_BUFFER:
    return bind_buffer(to, argument, arg, error);
  case ARGUMENT_IMAGE:
  case ARGUMENT_SAMPLER:
    return bind_object(to, argument, arg, error);
  default:
    return mismatch(to, argument, error);
  }
}

void argument_note_fit(const Argument *argument, const Destination *to, Fit *fit) {
  if (argument->kind == ARGUMENT_NUMBER)
    fit->number = param_with_resolved(param_of(to)).scalar;
  else if (argument->kind == ARGUMENT_VALUE && argument->value->kind == VALUE_SCALAR)
    fit->scalar = argument->value->type;
  else if (argument->kind == ARGUMENT_BUFFER)
    fit->buffer = argument->buffer->layout.type;
}
