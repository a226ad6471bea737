// What the bindings of the types know of each other.
#pragma once

#include "bind/bind.h"
#include "data/element.h"
#include "runtime/build.h"

// In the order in which they open. Each has a bind_open_NAME, which registers its types and adds
// its functions to the table of `gpulua`, on top of the stack.
// clang-format off
#define BIND_PARTS(X) \
  X(error) X(system) X(device) X(policy) X(project) X(options) X(context) X(program) X(build) \
  X(building) X(lab) X(audit) X(elements) X(value) X(value_makers) X(record) X(access) X(array) \
  X(files) X(compare) X(buffer) X(image) X(kernel) X(sequence) X(cache) X(child) \
  X(experiment) X(launcher)
// clang-format on
#define BIND_DECLARE_PART(name) void bind_open_##name(lua_State *L);
BIND_PARTS(BIND_DECLARE_PART)

// The one session of this process, which prints its warnings on standard error.
Session *bind_session(void);

extern const BindType context_type, program_type, build_type;

void bind_push_device(lua_State *L, const Device *device);
void bind_push_devices(lua_State *L, const Context *context);
// The id that the string or device's table at `index` gives, borrowed from that value.
const char *bind_check_device_id(lua_State *L, int index);
// A cleanup for a scope that holds Devices.
void bind_free_devices(void *devices);

// These accept NULL, for which they push nil and an empty list.
void bind_push_binary(lua_State *L, const Artifact *artifact);
// Pushes a scope, and then the list that `find` gives.
void bind_push_differences(lua_State *L, const Compilation *build,
                           void (*find)(const Compilation *, Differences *));
void bind_push_symbols(lua_State *L, const Artifact *artifact);
// Pushes the reasons for a miss, as a list that prints as lines.
void bind_push_reasons(lua_State *L, const Strings *reasons);

// The lane that the value at `index` names: nil for the first, a position from 1, an id, or a
// device's table.
size_t bind_check_lane(lua_State *L, int index, const Context *context);

// Appends the options at `index` that are meant for `backend`: nil, a list, a string of shell
// words, or a table of those by back end.
void bind_check_options(lua_State *L, int index, const Backend *backend, Strings *out);

// Pushes a policy object for the value at `index`: a policy, or a table for gpu.policy; for nil,
// the project's policy or else the strict one. It raises `fp_policy` if that goes past the
// project's ceiling. The result is borrowed from the pushed object.
const Policy *bind_push_policy(lua_State *L, int index);
// Whether the policy at `policy`, or the project's, has a custom rule for "source" or "build".
// Here and below, indices are absolute.
bool bind_has_custom_rules(lua_State *L, int policy, const char *stage);
// Calls those rules with the value at `subject`: a build, or for "source" a table with `name`,
// `source`, `defines`, `headers`, `included`, `options` and `device`. Returns false, with the
// error's table pushed, at the first that objects.
// Unless `control` is 0, a rule that objects to the value there too is passed over.
bool bind_run_custom_rules(lua_State *L, int policy, const char *stage, int subject, int control);
// The same for the "source" rules once more, with the headers that `compilation` included added to
// the subject. It leaves a scope on the stack.
bool bind_run_rules_on_headers(lua_State *L, int policy, int subject,
                               const Compilation *compilation);
// The same for headers that the caller has read.
bool bind_run_rules_on_files(lua_State *L, int policy, int subject, const Pairs *files);
// That of the project's policy, which is loaded at first use. It lives as long as the state.
const Ceiling *bind_ceiling(lua_State *L);

// If the value at `index` is a typed scalar, such as gpu.f32(x), gives its type and sets
// `bits`. Otherwise gives SCALAR_NONE.
ScalarType bind_test_scalar(lua_State *L, int index, Element *bits);

// Fills an empty source, which the caller owns through a scope, from a string or a table.
void bind_read_source(lua_State *L, int index, Source *source);
// Adds just the `defines` and `headers` of the table at `index`.
void bind_read_defines_and_headers(lua_State *L, int index, Source *source);
// Pushes a table of plain data from which bind_read_source makes the same source, in any directory.
void bind_push_source(lua_State *L, const Source *source);
