// Compiles with hiprtc, and lets the repairs generate the code again from edited LLVM IR.
#include "backends/hip/hip.h"
#include "fpguard/repairs/amd.h"
#include "fpguard/repairs/halves.h"

// What the operations of an AmdCompile work on.
typedef struct {
  const Rtc *rtc;
  const Comgr *comgr;
  const CompileInput *input;
  Artifact *artifact;
  Error *ignored; // A repair says only that it failed.
  Strings added;  // Options that followed those of `input`.
} Compiled;

// One step of comgr's, from one file to another.
typedef struct {
  int action, input_kind, output_kind;
  const char *input_name; // Its extension tells Clang what it holds.
  const char *options[5]; // They follow the build's, and end with NULL.
} Step;

// hiprtc 5 optimizes a program alone, then links the device libraries and optimizes again.
static const Step optimize_alone = {COMGR_GENERATE,
                                    COMGR_BITCODE,
                                    COMGR_RELOCATABLE,
                                    "program.bc",
                                    {"-mllvm", "-amdgpu-prelink", "-Xclang", "-emit-llvm-bc"}};
static const Step link_libraries = {
    COMGR_LINK_BITCODE, COMGR_BITCODE, COMGR_BITCODE, "program.bc", {0}};
static const Step optimize_whole = {
    COMGR_GENERATE,
    COMGR_BITCODE,
    COMGR_RELOCATABLE,
    "program.bc",
    {"-mllvm", "-amdgpu-internalize-symbols", "-Xclang", "-emit-llvm"}};
static const Step generate_code = {COMGR_GENERATE,
                                   COMGR_BITCODE,
                                   COMGR_RELOCATABLE,
                                   "program.ll",
                                   {"-Xclang", "-disable-llvm-passes"}};
static const Step link_code = {COMGR_LINK, COMGR_RELOCATABLE, COMGR_EXECUTABLE, "program.o", {0}};

static bool set_action(const Comgr *comgr, ComgrHandle action, const Step *step,
                       const CompileInput *input) {
  Strings options = {0};
  if (step->action == COMGR_GENERATE) {
    strings_add(&options, "-O3"); // As hiprtc does.
    if (input->target->fp.version < 6)
      strings_add(&options, "-mcumode");
    if (input->target->fp.version >= 6 || step == &optimize_alone)
      strings_add_all(&options, input->options);
    strings_add(&options, "-w");
  }
  for (const char *const *option = step->options; *option; option++)
    strings_add(&options, *option);
  char *isa = mem_format(AMD_TARGET_PREFIX "%s", input->target->fp.arch);
  bool ok = comgr->set_isa(action, isa) == COMGR_OK &&
            comgr->set_options(action, (const char **)options.items, options.count) == COMGR_OK;
  free(isa);
  strings_free(&options);
  return ok;
}

static bool take_output(const Comgr *comgr, ComgrHandle outputs, int kind, Text *code) {
  ComgrHandle data;
  if (comgr->get_from_set(outputs, kind, 0, &data) != COMGR_OK)
    return false;
  size_t size = 0;
  text_truncate(code, 0);
  bool ok = comgr->get_data(data, &size, NULL) == COMGR_OK &&
            comgr->get_data(data, &size, text_extend(code, size)) == COMGR_OK;
  comgr->release_data(data);
  return ok;
}

static bool add_libraries(const Comgr *comgr, ComgrHandle action, ComgrHandle *inputs) {
  ComgrHandle all = {0};
  bool ok = comgr->set_language(action, COMGR_HIP) == COMGR_OK &&
            comgr->create_set(&all) == COMGR_OK &&
            comgr->do_action(COMGR_ADD_LIBRARIES, action, *inputs, all) == COMGR_OK;
  comgr->destroy_set(*inputs);
  *inputs = all;
  return ok;
}

// Replaces `code` with the step's output. comgr refuses to release a handle that is still zero.
static bool run(const Comgr *comgr, const Step *step, const CompileInput *input, Text *code) {
  size_t major, minor;
  comgr->version(&major, &minor);
  int kind = step->action - (major >= 3 ? COMGR_3_ACTION_SHIFT : 0);
  ComgrHandle data = {0}, inputs = {0}, outputs = {0}, action = {0};
  bool ok = comgr->create_data(step->input_kind, &data) == COMGR_OK &&
            comgr->set_data(data, code->size, code->data) == COMGR_OK &&
            comgr->name_data(data, step->input_name) == COMGR_OK &&
            comgr->create_set(&inputs) == COMGR_OK && comgr->add_to_set(inputs, data) == COMGR_OK &&
            comgr->create_set(&outputs) == COMGR_OK && comgr->create_action(&action) == COMGR_OK &&
            set_action(comgr, action, step, input) &&
            (step != &link_libraries || add_libraries(comgr, action, &inputs)) &&
            comgr->do_action(kind, action, inputs, outputs) == COMGR_OK &&
            take_output(comgr, outputs, step->output_kind, code);
  comgr->destroy_action(action);
  comgr->destroy_set(outputs);
  comgr->destroy_set(inputs);
  comgr->release_data(data);
  return ok;
}

// Compiles with more options, which are gpulua's own.
static bool compile_with(const Rtc *rtc, const CompileInput *input, const Strings *more,
                         Artifact *out, Error *error) {
  Strings options = {0};
  strings_add_all(&options, input->options);
  strings_add_all(&options, more);
  Policy policy = {0};
  policy_copy(&policy, input->policy);
  strings_add_all(&policy.trusted, more);
  CompileInput longer = *input;
  longer.options = &options;
  longer.policy = &policy;
  bool ok = rtc_compile(rtc, &longer, out, error);
  policy_free(&policy);
  strings_free(&options);
  return ok;
}

// Compiles again, with the code that the optimizer starts from embedded in the binary.
static bool get_bitcode(const Compiled *compiled, Text *bitcode) {
  Strings options = {0};
  strings_add_all(&options, &compiled->added);
  strings_add(&options, "-Xclang");
  strings_add(&options, "-fembed-bitcode=bitcode");
  Artifact *artifact = artifact_new();
  Elf *elf = compile_with(compiled->rtc, compiled->input, &options, artifact, compiled->ignored)
                 ? object_open(&artifact->binary, EM_AMDGPU)
                 : NULL;
  Reader section = object_section_bytes(elf, ".llvmbc");
  text_add_bytes(bitcode, section.next, section.left);
  elf_end(elf);
  artifact_release(artifact);
  strings_free(&options);
  return bitcode->size > 0;
}

static bool optimize(void *context, Text *ir) {
  const Compiled *compiled = context;
  const Comgr *comgr = compiled->comgr;
  const CompileInput *input = compiled->input;
  return get_bitcode(compiled, ir) &&
         (input->target->fp.version >= 6 ||
          (run(comgr, &optimize_alone, input, ir) && run(comgr, &link_libraries, input, ir))) &&
         run(comgr, &optimize_whole, input, ir);
}

static bool generate(void *context, Text *code) {
  const Compiled *compiled = context;
  return run(compiled->comgr, &generate_code, compiled->input, code) &&
         run(compiled->comgr, &link_code, compiled->input, code);
}

bool hip_adopt_binary(const Comgr *comgr, const Text *binary, Artifact *artifact) {
  Artifact *repaired = artifact_new();
  Error ignored = {0};
  text_add_bytes(&repaired->binary, binary->data, binary->size);
  bool same = code_object_read_symbols(comgr, repaired, &ignored) &&
              repaired->symbols.count == artifact->symbols.count;
  for (size_t i = 0; same && i < artifact->symbols.count; i++)
    same = artifact_find_lowered(repaired, artifact->symbols.items[i].lowered) != NULL;
  for (size_t i = 0; same && i < artifact->symbols.count; i++) {
    Symbol *symbol = &artifact->symbols.items[i];
    symbol->resources = artifact_find_lowered(repaired, symbol->lowered)->resources;
  }
  if (same) {
    text_truncate(&artifact->binary, 0);
    text_add_bytes(&artifact->binary, binary->data, binary->size);
  }
  artifact_release(repaired);
  error_free(&ignored);
  return same;
}

static bool adopt(void *context, const Text *binary) {
  const Compiled *compiled = context;
  return hip_adopt_binary(compiled->comgr, binary, compiled->artifact);
}

static bool disassemble(void *context, const Text *binary, Text *listing) {
  const Compiled *compiled = context;
  return hip_disassemble(compiled->comgr, binary, listing, compiled->ignored);
}

bool hip_compile(const Rtc *rtc, const Comgr *comgr, const CompileInput *input, Artifact *out,
                 Error *error) {
  // hiprtc does not tell which Clang it has, so a worker learns that from its first compile.
  static bool is_old;
  Error ignored = {0};
  Compiled compiled = {rtc, comgr, input, out, &ignored, {0}};
  if (!is_old)
    halves_options(input->policy, &input->target->fp, &compiled.added);
  bool ok = compile_with(rtc, input, &compiled.added, out, error);
  if (!ok && input->target->fp.version < 6 && halves_options_unknown(text_string(&out->log))) {
    is_old = true;
    strings_free(&compiled.added);
    text_truncate(&out->log, 0);
    error_free(error);
    ok = rtc_compile(rtc, input, out, error);
  }
  if (ok && halves_amd_may_round(&out->binary)) {
    Text bitcode = {0};
    get_bitcode(&compiled, &bitcode);
    halves_check_conversions(input->policy, &bitcode, &out->caveats);
    text_free(&bitcode);
  }
  if (ok)
    amd_repair(input->policy, &(AmdCompile){&compiled, disassemble, optimize, generate, adopt},
               &out->binary, &out->caveats);
  strings_free(&compiled.added);
  error_free(&ignored);
  return ok;
}
