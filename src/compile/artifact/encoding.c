// An artifact as bytes. Cache entries hold these, so a change here is a new entry format.
#include "compile/artifact/artifact.h"

#include <string.h>

#define TYPES_VERSION 1

static void encode_param(Text *out, const Param *param) {
  wire_put_optional(out, param->name);
  wire_put_optional(out, param->type_name);
  wire_put_u32(out, param->kind);
  wire_put_u32(out, param->scalar);
  wire_put_u32(out, param->lanes);
  wire_put_u32(out, param->size);
  wire_put_u32(out, param->read_only);
}

static void decode_param(Reader *in, Param *param) {
  param->name = wire_get_optional(in);
  param->type_name = wire_get_optional(in);
  param->kind = (ParamKind)wire_get_below(in, PARAM_KIND_COUNT);
  param->scalar = (ScalarType)wire_get_below(in, SCALAR_COUNT);
  param->lanes = wire_get_u32(in);
  param->size = wire_get_u32(in);
  param->read_only = wire_get_below(in, 2);
}

static const size_t resource_fields[] = {
    offsetof(Resources, registers),
    offsetof(Resources, scalar_registers),
    offsetof(Resources, spills),
    offsetof(Resources, private_bytes),
    offsetof(Resources, shared_bytes),
    offsetof(Resources, denormal_mode_f32),
    offsetof(Resources, denormal_mode_f64),
};

static void encode_symbol(Text *out, const Symbol *symbol) {
  wire_put_string(out, symbol->name);
  wire_put_string(out, symbol->lowered);
  for (size_t i = 0; i < COUNT_OF(resource_fields); i++)
    wire_put_u32(out, *(const uint32_t *)((const char *)&symbol->resources + resource_fields[i]));
  wire_put_u32(out, (uint32_t)symbol->params.count);
  for (size_t i = 0; i < symbol->params.count; i++)
    encode_param(out, &symbol->params.items[i]);
}

static void decode_symbol(Reader *in, Symbol *symbol) {
  symbol->name = wire_get_string(in);
  symbol->lowered = wire_get_string(in);
  for (size_t i = 0; i < COUNT_OF(resource_fields); i++)
    *(uint32_t *)((char *)&symbol->resources + resource_fields[i]) = wire_get_u32(in);
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--)
    decode_param(in, LIST_ADD(&symbol->params));
}

static void encode_intrinsic(Text *out, const Intrinsic *intrinsic) {
  wire_put_string(out, intrinsic->name);
  wire_put_string(out, intrinsic->file);
  wire_put_u32(out, intrinsic->line);
  wire_put_u32(out, intrinsic->approximate);
}

// Differences are in the list of intrinsics, with this for `approximate`, so that the entries that
// have none keep their form.
#define IS_DIFFERENCE 2

static void encode_difference(Text *out, const Difference *difference) {
  wire_put_string(out, difference->name);
  wire_put_string(out, difference->file ? difference->file : "");
  wire_put_u32(out, difference->line);
  wire_put_u32(out, IS_DIFFERENCE);
  wire_put_string(out, difference->why);
}

static void decode_finding(Reader *in, Artifact *artifact) {
  char *name = wire_get_string(in);
  char *file = wire_get_string(in);
  uint32_t line = wire_get_u32(in);
  uint32_t kind = wire_get_below(in, IS_DIFFERENCE + 1);
  if (kind != IS_DIFFERENCE) {
    *LIST_ADD(&artifact->intrinsics) = (Intrinsic){name, file, line, kind};
    return;
  }
  char *why = wire_get_string(in);
  differences_add(&artifact->differences, name, why, file[0] ? file : NULL, line);
  free(name);
  free(file);
  free(why);
}

// The resolved types follow the log and a NUL. The first release stops reading there, so it can
// share a cache with later ones.
static void encode_log_and_types(Text *out, const Artifact *artifact) {
  Text both = {0};
  text_add(&both, text_string(&artifact->log));
  if (artifact->types_asked) {
    text_add_bytes(&both, "", 1);
    wire_put_u32(&both, TYPES_VERSION);
  }
  for (size_t i = 0; artifact->types_asked && i < artifact->symbols.count; i++)
    for (size_t k = 0; k < artifact->symbols.items[i].params.count; k++) {
      const Param *param = &artifact->symbols.items[i].params.items[k];
      if (param->scalar != SCALAR_NONE)
        continue;
      wire_put_u32(&both, param->resolved.is_pointer);
      wire_put_u32(&both, param->resolved.scalar);
      wire_put_u32(&both, param->resolved.lanes);
      wire_put_u32(&both, param->resolved.size);
    }
  wire_put_bytes(out, both.data, both.size);
  text_free(&both);
}

// Moves the types from the end of the log to the parameters. Returns false if they are malformed.
static bool decode_types(Artifact *artifact) {
  Text *log = &artifact->log;
  size_t log_size = strlen(text_string(log));
  if (log_size == log->size)
    return true;
  Reader in = wire_reader(log->data + log_size + 1, log->size - log_size - 1);
  artifact->types_asked = wire_get_u32(&in) == TYPES_VERSION;
  for (size_t i = 0; artifact->types_asked && i < artifact->symbols.count; i++)
    for (size_t k = 0; k < artifact->symbols.items[i].params.count; k++) {
      Param *param = &artifact->symbols.items[i].params.items[k];
      if (param->scalar != SCALAR_NONE)
        continue;
      param->resolved.is_pointer = wire_get_below(&in, 2);
      param->resolved.scalar = (ScalarType)wire_get_below(&in, SCALAR_COUNT);
      param->resolved.lanes = wire_get_u32(&in);
      param->resolved.size = wire_get_u32(&in);
    }
  text_truncate(log, log_size);
  return !artifact->types_asked || wire_finished(&in);
}

void artifact_encode(Text *out, const Artifact *artifact) {
  wire_put_bytes(out, artifact->binary.data, artifact->binary.size);
  wire_put_bytes(out, artifact->listing.data, artifact->listing.size);
  encode_log_and_types(out, artifact);
  wire_put_strings(out, &artifact->caveats.warnings);
  wire_put_u32(out, (uint32_t)artifact->symbols.count);
  for (size_t i = 0; i < artifact->symbols.count; i++)
    encode_symbol(out, &artifact->symbols.items[i]);
  wire_put_u32(out, (uint32_t)(artifact->intrinsics.count + artifact->differences.count));
  for (size_t i = 0; i < artifact->intrinsics.count; i++)
    encode_intrinsic(out, &artifact->intrinsics.items[i]);
  for (size_t i = 0; i < artifact->differences.count; i++)
    encode_difference(out, &artifact->differences.items[i]);
  wire_put_u32(out, artifact->caveats.unverified);
  wire_put_f64(out, artifact->compile_seconds);
}

Artifact *artifact_decode(Reader *in) {
  Artifact *artifact = artifact_new();
  wire_get_bytes(in, &artifact->binary);
  wire_get_bytes(in, &artifact->listing);
  wire_get_bytes(in, &artifact->log);
  wire_get_strings(in, &artifact->caveats.warnings);
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--)
    decode_symbol(in, LIST_ADD(&artifact->symbols));
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--)
    decode_finding(in, artifact);
  artifact->caveats.unverified = wire_get_u32(in);
  artifact->compile_seconds = wire_get_f64(in);
  in->failed |= !decode_types(artifact);
  return artifact;
}
