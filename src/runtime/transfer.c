#include "runtime/transfer.h"

static void encode_inputs(Text *out, const BuildInputs *inputs) {
  const Screening *screening = &inputs->screening;
  policy_encode(out, &inputs->policy);
  wire_put_strings(out, &screening->effective);
  wire_put_strings(out, &screening->passed);
  wire_put_strings(out, &screening->warnings);
  wire_put_string(out, text_string(&screening->prelude));
  wire_put_pairs(out, &screening->environment);
  wire_put_optional(out, screening->uncacheable);
  unit_encode(out, &inputs->unit);
  wire_put_f64(out, inputs->timeout);
  wire_put_u32(out, inputs->use_cache);
}

static BuildInputs *decode_inputs(Reader *in) {
  BuildInputs *inputs = mem_zeroed(sizeof *inputs);
  Screening *screening = &inputs->screening;
  policy_decode(in, &inputs->policy);
  wire_get_strings(in, &screening->effective);
  wire_get_strings(in, &screening->passed);
  wire_get_strings(in, &screening->warnings);
  wire_get_bytes(in, &screening->prelude);
  wire_get_pairs(in, &screening->environment);
  screening->uncacheable = wire_get_optional(in);
  unit_decode(in, &inputs->unit);
  inputs->timeout = wire_get_f64(in);
  inputs->use_cache = wire_get_u32(in);
  return inputs;
}

void build_export(const Build *build, Text *out) {
  size_t start = out->size;
  wire_put_string(out, build->program->source.name);
  encode_inputs(out, build->inputs);
  wire_put_strings(out, &build->kernels);
  text_add_bytes(out, &build->request.digest, sizeof(Digest));
  artifact_encode(out, build->artifact);
  manifest_encode(out, &build->manifest);
  wire_put_u32(out, build->program->binaries != NULL);
  wire_put_u32(out, build->cached);
  wire_put_u32(out, build->level);
  Digest checksum = digest_of(out->data + start, out->size - start);
  text_add_bytes(out, &checksum, sizeof checksum);
}

static bool is_whole(const char *bytes, size_t size) {
  if (size < sizeof(Digest))
    return false;
  Digest checksum = digest_of(bytes, size - sizeof(Digest));
  return digest_equal(&checksum, (const Digest *)(bytes + size - sizeof(Digest)));
}

Build *build_import(Context *context, const char *bytes, size_t size, Error *error) {
  if (!is_whole(bytes, size)) {
    error_format(error, ERROR_USAGE, "these bytes are not an exported build");
    return NULL;
  }
  Reader in = wire_reader(bytes, size - sizeof(Digest));
  Program *program = program_from_source(context, &(Source){.name = wire_get_string(&in)});
  Build *build = build_new(program, 0, decode_inputs(&in), false);
  program_release(program);
  wire_get_strings(&in, &build->kernels);
  build_seal(build);

  Digest exported;
  Manifest manifest = {0};
  wire_get_raw(&in, &exported, sizeof exported);
  Artifact *artifact = artifact_decode(&in);
  manifest_decode(&in, &manifest);
  if (wire_get_u32(&in)) {
    program->binaries = mem_zeroed(context->lane_count * sizeof(Artifact *));
    program->binaries[0] = artifact_retain(artifact);
  }
  build->cached = wire_get_u32(&in);
  build_settle(build, artifact, &manifest, (CacheLevel)wire_get_u32(&in));
  if (digest_equal(&exported, &build->request.digest))
    return build;
  error_format(error, ERROR_USAGE, "%s was built for another device or compiler than %s",
               program->source.name, build->device->id);
  build_release(build);
  return NULL;
}
