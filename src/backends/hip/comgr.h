// The calls of AMD's code object manager that gpulua makes, declared as in backends/stream/api.h
// and checked alike.
#ifndef GPULUA_BACKENDS_HIP_COMGR_H
#define GPULUA_BACKENDS_HIP_COMGR_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t handle;
} ComgrHandle;

// Each row has our name, comgr's, and the parameters. Every call returns a status.
#define COMGR_FUNCTIONS(X)                                                                         \
  X(isa_count, amd_comgr_get_isa_count, (size_t *))                                                \
  X(isa_name, amd_comgr_get_isa_name, (size_t, const char **))                                     \
  X(isa_metadata, amd_comgr_get_isa_metadata, (const char *, ComgrHandle *))                       \
  X(destroy_metadata, amd_comgr_destroy_metadata, (ComgrHandle))                                   \
  X(create_disassembler, amd_comgr_create_disassembly_info,                                        \
    (const char *, uint64_t (*)(uint64_t, char *, uint64_t, void *),                               \
     void (*)(const char *, void *), void (*)(uint64_t, void *), ComgrHandle *))                   \
  X(disassemble, amd_comgr_disassemble_instruction, (ComgrHandle, uint64_t, void *, uint64_t *))   \
  X(destroy_disassembler, amd_comgr_destroy_disassembly_info, (ComgrHandle))

#define COMGR_OK 0

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COMGR_MEMBER(name, symbol, parameters) int(*name) parameters;
// NOLINTEND(bugprone-macro-parentheses)
typedef struct {
  COMGR_FUNCTIONS(COMGR_MEMBER)
} Comgr;

#endif
