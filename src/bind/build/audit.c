// build:audit(): the code's facts, the code object's resources, and the source's intrinsics.
#include "fpguard/audit/audit.h"
#include "bind/types.h"
#include "compile/reproducible.h"

typedef struct {
  Text text;
  Listing listing;
  Audit audit;
  Error error;
} Scope;

static void free_scope(void *pointer) {
  Scope *scope = pointer;
  text_free(&scope->text);
  listing_free(&scope->listing);
  audit_free(&scope->audit);
  error_free(&scope->error);
}

static void set_resource(lua_State *L, const char *key, int32_t value) {
  if (value != RESOURCE_UNKNOWN)
    bind_set_integer(L, key, value);
}

static void set_resources(lua_State *L, const Resources *resources) {
  set_resource(L, "registers", resources->registers);
  set_resource(L, "scalar_registers", resources->scalar_registers);
  set_resource(L, "spills", resources->spills);
  set_resource(L, "private_bytes", resources->private_bytes);
  set_resource(L, "shared_bytes", resources->shared_bytes);
  set_resource(L, "denormal_mode", resources->denormal_mode_f32);
}

static void set_counts(lua_State *L, const Audit *audit) {
  lua_newtable(L);
  for (size_t i = 0; i < audit->tallies.count; i++)
    bind_set_integer(L, audit->tallies.items[i].opcode, (lua_Integer)audit->tallies.items[i].count);
  lua_setfield(L, -2, "instructions");
}

static void set_fact(lua_State *L, const char *key, const Audit *audit, Fact fact) {
  lua_newtable(L);
  lua_Integer length = 0;
  for (size_t i = 0; i < audit->tallies.count; i++) {
    const Tally *tally = &audit->tallies.items[i];
    for (size_t n = 0; (tally->facts & FACT_BIT(fact)) && n < tally->count; n++) {
      lua_pushstring(L, tally->opcode);
      lua_rawseti(L, -2, ++length);
    }
  }
  lua_setfield(L, -2, key);
}

// Appends the value on top, which stays there, to the list in a field of the table at `owner`.
static void append(lua_State *L, int owner, const char *key) {
  lua_getfield(L, owner, key);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
  lua_pop(L, 1);
}

static void set_lists(lua_State *L, const char *first, const char *second) {
  lua_newtable(L);
  lua_setfield(L, -2, first);
  lua_newtable(L);
  lua_setfield(L, -2, second);
}

// The kernel's table is on top, and the result is below it.
static void set_relaxations(lua_State *L, const Compilation *build, const char *kernel,
                            const Audit *audit) {
  int owner = lua_gettop(L);
  for (size_t i = 0; i < audit->relaxations.count; i++) {
    const Relaxation *found = &audit->relaxations.items[i];
    RuleState state = compilation_rule_state(build, found->rule);
    const char *list =
        state == RULE_WAIVED || state == RULE_UNSUPPORTED ? "relaxations" : "violations";
    lua_newtable(L);
    bind_set_string(L, "kernel", kernel);
    bind_set_string(L, "rule", rule_name(found->rule));
    bind_set_string(L, "instruction", found->instruction);
    lua_pushfstring(L, "%s: %s %s", kernel, found->instruction, found->reason);
    lua_setfield(L, -2, "message");
    append(L, owner, list);
    append(L, owner - 1, list);
    lua_pop(L, 1);
  }
}

static void set_code(lua_State *L, const Compilation *build, const Symbol *symbol, Scope *scope) {
  static const char *const keys[FACT_COUNT] = {"fused", "fusable", "approximate", "flushing",
                                               "atomics"};
  const ListedFunction *function = listing_find(&scope->listing, symbol->lowered);
  if (!function)
    return;
  audit_free(&scope->audit);
  AuditSource source = audit_source(build->inputs->is_foreign ? NULL : &build->artifact->intrinsics,
                                    build->device->target.backend->front_end.library_fuses);
  audit_kernel(&scope->listing, function, source, &scope->audit);
  set_counts(L, &scope->audit);
  for (Fact fact = 0; fact < FACT_COUNT; fact++)
    set_fact(L, keys[fact], &scope->audit, fact);
  bind_set_string(L, "denormals", scope->audit.flushes_f32 ? "flushed" : "kept");
  set_relaxations(L, build, symbol->name, &scope->audit);
}

static void add_kernels(lua_State *L, const Compilation *build, const Symbol *only, Scope *scope) {
  int result = lua_gettop(L);
  for (size_t i = 0; i < build->artifact->symbols.count; i++) {
    const Symbol *symbol = &build->artifact->symbols.items[i];
    if (only && symbol != only)
      continue;
    lua_newtable(L);
    bind_set_string(L, "name", symbol->name);
    bind_set_string(L, "symbol", symbol->lowered);
    set_lists(L, "violations", "relaxations");
    set_resources(L, &symbol->resources);
    set_code(L, build, symbol, scope);
    append(L, result, "kernels");
    lua_pop(L, 1);
  }
}

static void add_intrinsics(lua_State *L, const Compilation *build) {
  int result = lua_gettop(L);
  for (size_t i = 0; i < build->artifact->intrinsics.count; i++) {
    const Intrinsic *intrinsic = &build->artifact->intrinsics.items[i];
    lua_newtable(L);
    bind_set_string(L, "name", intrinsic->name);
    bind_push_owned(L, unit_translate(&build->inputs->unit, intrinsic->file));
    lua_setfield(L, -2, "file");
    bind_set_integer(L, "line", intrinsic->line);
    bind_set_boolean(L, "approximate", intrinsic->approximate);
    append(L, result, "intrinsics");
    lua_pop(L, 1);
  }
}

static int build_audit(lua_State *L) {
  static const char *const formats[] = {NULL, "ptx", "amdgcn"};
  Compilation *build = ((Build *)bind_check(L, 1, &build_type, "self"))->compilation;
  const char *name = lua_isnoneornil(L, 2) ? NULL : bind_check_string(L, 2, "the kernel's name");
  Scope *scope = bind_scope(L, sizeof *scope, free_scope);
  // A template's instance is in a binary of its own.
  const Symbol *only = name ? compilation_find_symbol(&build, name, &scope->error) : NULL;
  if (name && !only)
    bind_raise(L, &scope->error);
  if (!compilation_disassemble(build, &scope->text, &scope->error) &&
      scope->error.kind != ERROR_UNAVAILABLE)
    bind_raise(L, &scope->error);
  listing_parse(text_string(&scope->text), &scope->listing);
  lua_newtable(L);
  bind_set_string(L, "format", formats[scope->listing.format]);
  bind_set_string(L, "unavailable", scope->error.message);
  set_lists(L, "violations", "relaxations");
  set_lists(L, "kernels", "intrinsics");
  add_kernels(L, build, only, scope);
  add_intrinsics(L, build);
  int result = lua_gettop(L);
  bind_push_differences(L, build, reproducible_find_vendor_math);
  lua_setfield(L, result, "vendor_math");
  lua_pushvalue(L, result);
  return 1;
}

void bind_open_audit(lua_State *L) {
  static const luaL_Reg methods[] = {{"audit", build_audit}, {0}};
  bind_add_methods(L, &build_type, methods);
}
