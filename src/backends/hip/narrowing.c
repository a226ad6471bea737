#include "backends/hip/narrowing.h"

#include "backends/hip/code_object.h"
#include "backends/hip/disassemble.h"
#include "fpguard/audit/audit.h"

#include <string.h>

#define NARROWING " = fptrunc "

// One step of comgr's, from one file to another.
typedef struct {
  int action, input_kind, output_kind;
  const char *input_name; // Its extension tells Clang what it holds.
  const char *options[5]; // They follow the build's, and end with NULL.
} Step;

static const Step optimize = {COMGR_GENERATE,
                              COMGR_BITCODE,
                              COMGR_RELOCATABLE,
                              "program.bc",
                              {"-mllvm", "-amdgpu-internalize-symbols", "-Xclang", "-emit-llvm"}};
static const Step generate = {COMGR_GENERATE,
                              COMGR_BITCODE,
                              COMGR_RELOCATABLE,
                              "program.ll",
                              {"-Xclang", "-disable-llvm-passes"}};
static const Step link_code = {COMGR_LINK, COMGR_RELOCATABLE, COMGR_EXECUTABLE, "program.o", {0}};

// hiprtc 5 embeds code that lacks the device libraries, so it cannot be generated again. But 5.2
// fuses only an fma into the narrowing, which the rule allows.
static bool is_fused(const Comgr *comgr, const CompileInput *input, const Text *binary) {
  Narrowing least = input->target->fp.version < 6 ? NARROWING_WITH_PRODUCT : NARROWING_WITH_FMA;
  Text text = {0};
  Listing listing = {0};
  Error ignored = {0};
  bool fused = !hip_disassemble(comgr, binary, &text, &ignored);
  listing_parse(text_string(&text), &listing);
  for (size_t f = 0; f < listing.functions.count; f++) {
    const Pairs *statements = &listing.functions.items[f].statements;
    for (size_t i = 0; i < statements->count; i++)
      fused |= audit_narrowing(&statements->items[i]) >= least;
  }
  error_free(&ignored);
  listing_free(&listing);
  text_free(&text);
  return fused;
}

static bool set_action(const Comgr *comgr, ComgrHandle action, const Step *step,
                       const CompileInput *input) {
  Strings options = {0};
  if (step->action == COMGR_GENERATE) {
    strings_add(&options, "-O3"); // As hiprtc does.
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
            comgr->do_action(kind, action, inputs, outputs) == COMGR_OK &&
            take_output(comgr, outputs, step->output_kind, code);
  comgr->destroy_action(action);
  comgr->destroy_set(outputs);
  comgr->destroy_set(inputs);
  comgr->release_data(data);
  return ok;
}

// Compiles again, with the code that the optimizer starts from embedded in the binary.
static bool get_bitcode(const Rtc *rtc, const CompileInput *input, Text *bitcode) {
  Strings options = {0};
  strings_add_all(&options, input->options);
  strings_add(&options, "-Xclang");
  strings_add(&options, "-fembed-bitcode=bitcode");
  Policy policy = *input->policy;
  policy.waived |= RULE_BIT(RULE_KNOWN_OPTIONS);
  CompileInput embedding = *input;
  embedding.options = &options;
  embedding.policy = &policy;
  Artifact *artifact = artifact_new();
  Error ignored = {0};
  Elf elf;
  ElfSection section;
  bool ok = rtc_compile(rtc, &embedding, artifact, &ignored) &&
            elf_open(&elf, artifact->binary.data, artifact->binary.size) &&
            elf_section_named(&elf, ".llvmbc", &section);
  if (ok)
    text_add_bytes(bitcode, section.bytes.next, section.bytes.left);
  error_free(&ignored);
  artifact_release(artifact);
  strings_free(&options);
  return ok;
}

// Rewrites "%r = fptrunc [FLAGS] TYPE VALUE to HALVES", where TYPE is float or a vector of them.
// The fence is empty assembly, since the back end crashes on llvm.arithmetic.fence.
static void add_fenced(Text *out, const char *line) {
  const char *start = starts_with(line, "  %") ? strstr(line, NARROWING) : NULL;
  const char *element = start ? strstr(start, "float") : NULL;
  const char *to = element ? strstr(element, " to ") : NULL;
  if (!to || !strstr(to, "half")) {
    text_format(out, "%s\n", line);
    return;
  }
  const char *vector = memchr(start, '<', (size_t)(element - start));
  const char *type = vector ? vector : element;
  const char *value = element + strlen("float") + (vector != NULL);
  int type_size = (int)(value - type);
  size_t number = out->size;
  text_format(out, "  %%gpulua.%zu = call %.*s asm \"\", \"=v,0\"(%.*s) nounwind readnone\n",
              number, type_size, type, (int)(to - type), type);
  text_format(out, "%.*s %%gpulua.%zu%s\n", (int)(value - line), line, number, to);
}

static void add_fences(Text *code) {
  char *lines = text_take(code);
  for (char *rest = lines; rest;)
    add_fenced(code, strsep(&rest, "\n"));
  free(lines);
}

static bool regenerate(const Rtc *rtc, const Comgr *comgr, const CompileInput *input, Text *code) {
  if (!get_bitcode(rtc, input, code) || !run(comgr, &optimize, input, code))
    return false;
  add_fences(code);
  return run(comgr, &generate, input, code) && run(comgr, &link_code, input, code) &&
         !is_fused(comgr, input, code);
}

// Takes the binary and its kernels' resources, provided that it has the same kernels.
static bool adopt(Artifact *artifact, Artifact *fenced) {
  Error ignored = {0};
  bool same = code_object_read_symbols(fenced, &ignored) &&
              fenced->symbols.count == artifact->symbols.count;
  error_free(&ignored);
  for (size_t i = 0; same && i < artifact->symbols.count; i++)
    same = artifact_find_symbol(fenced, artifact->symbols.items[i].lowered) != NULL;
  if (!same)
    return false;
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    Symbol *symbol = &artifact->symbols.items[i];
    symbol->resources = artifact_find_symbol(fenced, symbol->lowered)->resources;
  }
  Text fused = artifact->binary;
  artifact->binary = fenced->binary;
  fenced->binary = fused;
  return true;
}

void narrowing_unfuse(const Rtc *rtc, const Comgr *comgr, const CompileInput *input,
                      Artifact *artifact) {
  if (!is_fused(comgr, input, &artifact->binary))
    return;
  Artifact *fenced = artifact_new();
  if (!regenerate(rtc, comgr, input, &fenced->binary) || !adopt(artifact, fenced)) {
    artifact->unverified |= RULE_BIT(RULE_CONTRACTION);
    strings_add(&artifact->warnings,
                "the code narrows to f16 with v_fma_mixlo_f16 or v_fma_mixhi_f16, which skip the "
                "rounding to f32, and gpulua could not remove them");
  }
  artifact_release(fenced);
}
