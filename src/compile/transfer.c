// Hands a finished compilation to another process of the same gpulua, which needs no compile and no
// cache to use it. The bytes are never stored, so they have no version.
#include "compile/choice/choice.h"
#include "fpguard/nvidia/jit.h"
#include "fpguard/nvidia/ptx.h"

static void encode_inputs(Text *out, const CompileInputs *inputs) {
  const Screening *screening = &inputs->screening;
  wire_put_string(out, inputs->name);
  policy_encode(out, &inputs->policy);
  wire_put_strings(out, &screening->effective);
  wire_put_strings(out, &screening->passed);
  wire_put_strings(out, &screening->warnings);
  wire_put_string(out, text_string(&screening->prelude));
  wire_put_pairs(out, &screening->environment);
  wire_put_optional(out, screening->uncacheable);
  wire_put_u32(out, screening->disproved);
  wire_put_u32(out, screening->unprobed);
  unit_encode(out, &inputs->unit);
  wire_put_f64(out, inputs->timeout);
  wire_put_u32(out, inputs->use_cache);
  wire_put_u32(out, inputs->is_foreign);
  wire_put_optional(out, inputs->replaced);
}

static CompileInputs *decode_inputs(Reader *in) {
  CompileInputs *inputs = mem_zeroed(sizeof *inputs);
  Screening *screening = &inputs->screening;
  inputs->name = wire_get_string(in);
  policy_decode(in, &inputs->policy);
  wire_get_strings(in, &screening->effective);
  wire_get_strings(in, &screening->passed);
  wire_get_strings(in, &screening->warnings);
  wire_get_bytes(in, &screening->prelude);
  wire_get_pairs(in, &screening->environment);
  screening->uncacheable = wire_get_optional(in);
  screening->disproved = wire_get_u32(in);
  screening->unprobed = wire_get_u32(in);
  unit_decode(in, &inputs->unit);
  inputs->timeout = wire_get_f64(in);
  inputs->use_cache = wire_get_u32(in);
  inputs->is_foreign = wire_get_u32(in);
  inputs->replaced = wire_get_optional(in);
  return inputs;
}

void compilation_export(const Compilation *compilation, Text *out) {
  size_t start = out->size;
  wire_put_optional(out, compilation->device->target.companion);
  encode_inputs(out, compilation->inputs);
  wire_put_strings(out, &compilation->kernels);
  text_add_bytes(out, &compilation->request.digest, sizeof(Digest));
  artifact_encode(out, compilation->artifact);
  manifest_encode(out, &compilation->manifest);
  wire_put_u32(out, compilation->cached);
  wire_put_u32(out, compilation->level);
  Digest checksum = digest_of(out->data + start, out->size - start);
  text_add_bytes(out, &checksum, sizeof checksum);
}

static bool is_whole(const char *bytes, size_t size) {
  if (size < sizeof(Digest))
    return false;
  Digest checksum = digest_of(bytes, size - sizeof(Digest));
  return digest_equal(&checksum, (const Digest *)(bytes + size - sizeof(Digest)));
}

Compilation *compilation_import(Session *session, const Device *device, const char *bytes,
                                size_t size, Error *error) {
  if (!is_whole(bytes, size)) {
    error_format(error, ERROR_USAGE, "these bytes are not an exported build");
    return NULL;
  }
  Reader in = wire_reader(bytes, size - sizeof(Digest));
  char *companion = wire_get_optional(&in);
  Compilation *compilation = compilation_new(session, device, decode_inputs(&in), false);
  if (companion && device->target.backend->offline) {
    Strings host_options = {0};
    strings_adopt(&host_options, mem_format("-ccbin=%s", companion));
    compilation->device = choice_offline_device(session, device, &host_options, error);
    strings_free(&host_options);
  }
  free(companion);
  if (!compilation->device) {
    compilation_free(compilation);
    return NULL;
  }
  wire_get_strings(&in, &compilation->kernels);
  key_seal(compilation);

  Digest exported;
  Manifest manifest = {0};
  wire_get_raw(&in, &exported, sizeof exported);
  Artifact *artifact = artifact_decode(&in);
  manifest_decode(&in, &manifest);
  compilation->cached = wire_get_u32(&in);
  compilation_settle(compilation, artifact, &manifest, (CacheLevel)wire_get_u32(&in));
  if (digest_equal(&exported, &compilation->request.digest))
    return compilation;
  error_format(error, ERROR_USAGE, "%s was built for another device or compiler than %s",
               compilation->inputs->name, compilation->device->id);
  compilation_free(compilation);
  return NULL;
}

void compilation_replace_binary(Compilation *imported, const char *bytes, size_t size) {
  Artifact *artifact = imported->artifact;
  text_truncate(&artifact->binary, 0);
  text_add_bytes(&artifact->binary, bytes, size);
  if (ptx_is_text(&artifact->binary))
    jit_forbid_contraction(&imported->inputs->policy, &artifact->binary, &artifact->caveats);
  imported->inputs->is_foreign = true;
}
