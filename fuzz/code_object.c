// The input is read as a cubin, an AMD or Intel binary, bitcode, LLVM IR, PTX and a listing.
#include "backends/cuda/cuda.h"
#include "backends/hip/hip.h"
#include "fpguard/audit/audit.h"
#include "fpguard/nvidia/ptx.h"
#include "fpguard/nvidia/ptxas.h"
#include "fpguard/repairs/amd.h"
#include "fpguard/repairs/amd_ir.h"
#include "fpguard/repairs/halves.h"
#include "fpguard/repairs/intel_casts.h"
#include "fuzz.h"

#include <string.h>

static void read_symbols(const Text *input) {
  Artifact *artifact = artifact_new();
  Error error = {0};
  text_add_bytes(&artifact->binary, input->data, input->size);
  bool ok = cubin_read_symbols(artifact, &error);
  FUZZ_REQUIRE(ok == (error.kind == ERROR_NONE));
  // A launch copies as many bytes as a parameter has, so each must have a size.
  for (size_t i = 0; ok && i < artifact->symbols.count; i++)
    for (size_t p = 0; p < artifact->symbols.items[i].params.count; p++)
      FUZZ_REQUIRE(artifact->symbols.items[i].params.items[p].size > 0);
  error_free(&error);
  artifact_release(artifact);
}

static void audit_all(const char *text) {
  Listing listing = {0};
  listing_parse(text, &listing);
  for (size_t i = 0; i < listing.functions.count; i++) {
    Audit audit = {0};
    audit_kernel(&listing, &listing.functions.items[i], (AuditSource){0}, &audit);
    for (size_t t = 1; t < audit.tallies.count; t++)
      FUZZ_REQUIRE(strcmp(audit.tallies.items[t - 1].opcode, audit.tallies.items[t].opcode) < 0);
    audit_free(&audit);
  }
  listing_free(&listing);
}

static void edit_ir(const char *text, const Policy *policy) {
  Text ir = {0};
  text_add(&ir, text);
  amd_ir_fence_narrowings(&ir, policy);
  amd_ir_widen_divides(&ir, policy);
  amd_ir_widen_roots(&ir, policy);
  text_free(&ir);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Text input = {0};
  text_add_bytes(&input, data, size);
  free(cubin_arch(&input));
  free(code_object_arch(&input));
  free(code_object_find_lowered(&input, 0));
  read_symbols(&input);
  audit_all(input.data);
  amd_suspects(&(FpTarget){.kind = TOOLCHAIN_HIPRTC}, &input);
  halves_suspects(&(FpTarget){.kind = TOOLCHAIN_POCL}, &input);
  intel_casts_suspect(&(Policy){0}, &(FpTarget){.kind = TOOLCHAIN_INTEL_CPU}, &input);
  edit_ir(input.data, &(Policy){.waived = size % 2 ? RULE_BIT(RULE_DIV_SQRT) : 0});
  ptx_may_contract(input.data);
  ptx_loses_halves(input.data);
  ptxas_find_limits(input.data);
  Caveats caveats = {0};
  ptxas_check(&(CompiledProgram){&(Policy){0}, &(FpTarget){0}, .listing = input.data}, &caveats);
  ptx_repair(&(Policy){0}, &input, &caveats);
  FUZZ_REQUIRE(!caveats.unverified == !caveats.warnings.count);
  strings_free(&caveats.warnings);
  text_free(&input);
  return 0;
}
