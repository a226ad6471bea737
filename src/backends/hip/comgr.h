// The calls of AMD's code object manager that gpulua makes, declared as in backends/stream/api.h
// and checked alike.
#pragma once

#include <stdbool.h>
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
  X(data_metadata, amd_comgr_get_data_metadata, (ComgrHandle, ComgrHandle *))                      \
  X(lookup, amd_comgr_metadata_lookup, (ComgrHandle, const char *, ComgrHandle *))                 \
  X(list_item, amd_comgr_index_list_metadata, (ComgrHandle, size_t, ComgrHandle *))                \
  X(metadata_string, amd_comgr_get_metadata_string, (ComgrHandle, size_t *, char *))               \
  X(destroy_metadata, amd_comgr_destroy_metadata, (ComgrHandle))                                   \
  X(create_disassembler, amd_comgr_create_disassembly_info,                                        \
    (const char *, uint64_t (*)(uint64_t, char *, uint64_t, void *),                               \
     void (*)(const char *, void *), void (*)(uint64_t, void *), ComgrHandle *))                   \
  X(disassemble, amd_comgr_disassemble_instruction, (ComgrHandle, uint64_t, void *, uint64_t *))   \
  X(destroy_disassembler, amd_comgr_destroy_disassembly_info, (ComgrHandle))                       \
  X(create_symbolizer, amd_comgr_create_symbolizer_info,                                           \
    (ComgrHandle, void (*)(const char *, void *), ComgrHandle *))                                  \
  X(symbolize, amd_comgr_symbolize, (ComgrHandle, uint64_t, bool, void *))                         \
  X(destroy_symbolizer, amd_comgr_destroy_symbolizer_info, (ComgrHandle))                          \
  X(create_data, amd_comgr_create_data, (int, ComgrHandle *))                                      \
  X(set_data, amd_comgr_set_data, (ComgrHandle, size_t, const char *))                             \
  X(name_data, amd_comgr_set_data_name, (ComgrHandle, const char *))                               \
  X(get_data, amd_comgr_get_data, (ComgrHandle, size_t *, char *))                                 \
  X(release_data, amd_comgr_release_data, (ComgrHandle))                                           \
  X(create_set, amd_comgr_create_data_set, (ComgrHandle *))                                        \
  X(add_to_set, amd_comgr_data_set_add, (ComgrHandle, ComgrHandle))                                \
  X(get_from_set, amd_comgr_action_data_get_data, (ComgrHandle, int, size_t, ComgrHandle *))       \
  X(destroy_set, amd_comgr_destroy_data_set, (ComgrHandle))                                        \
  X(create_action, amd_comgr_create_action_info, (ComgrHandle *))                                  \
  X(set_isa, amd_comgr_action_info_set_isa_name, (ComgrHandle, const char *))                      \
  X(set_language, amd_comgr_action_info_set_language, (ComgrHandle, int))                          \
  X(set_options, amd_comgr_action_info_set_option_list, (ComgrHandle, const char **, size_t))      \
  X(do_action, amd_comgr_do_action, (int, ComgrHandle, ComgrHandle, ComgrHandle))                  \
  X(destroy_action, amd_comgr_destroy_action_info, (ComgrHandle))

// Each row has our name, the value in comgr 2, and comgr's name.
#define COMGR_CONSTANTS(X)                                                                         \
  X(COMGR_OK, 0, AMD_COMGR_STATUS_SUCCESS)                                                         \
  X(COMGR_BITCODE, 6, AMD_COMGR_DATA_KIND_BC)                                                      \
  X(COMGR_RELOCATABLE, 7, AMD_COMGR_DATA_KIND_RELOCATABLE)                                         \
  X(COMGR_EXECUTABLE, 8, AMD_COMGR_DATA_KIND_EXECUTABLE)                                           \
  X(COMGR_HIP, 4, AMD_COMGR_LANGUAGE_HIP)                                                          \
  X(COMGR_ADD_LIBRARIES, 3, AMD_COMGR_ACTION_ADD_DEVICE_LIBRARIES)                                 \
  X(COMGR_LINK_BITCODE, 4, AMD_COMGR_ACTION_LINK_BC_TO_BC)                                         \
  X(COMGR_GENERATE, 6, AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE)                                 \
  X(COMGR_LINK, 9, AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE)

// comgr 3 dropped two of the actions that came before the last two. Only comgr 2 gets the others.
#define COMGR_3_ACTION_SHIFT 2

#define COMGR_CONSTANT(name, value, theirs) name = (value),
enum {
  COMGR_CONSTANTS(COMGR_CONSTANT)
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COMGR_MEMBER(name, symbol, parameters) int(*name) parameters;
// NOLINTEND(bugprone-macro-parentheses)
typedef struct {
  COMGR_FUNCTIONS(COMGR_MEMBER)
  void (*version)(size_t *, size_t *);
} Comgr;
