// What a compile gives: all that a build answers without asking a driver.
#pragma once

#include "data/scalar.h"
#include "fpguard/math/differences.h"
#include "fpguard/verdict.h"

// Cache entries store these numbers, so new kinds go last.
typedef enum {
  PARAM_UNKNOWN, // Only `size` may be known. It takes a buffer or a typed value, never a number.
  PARAM_VALUE,
  PARAM_BUFFER,
  PARAM_LOCAL,
  PARAM_IMAGE,
  PARAM_SAMPLER,
  PARAM_KIND_COUNT,
} ParamKind;

// What the compiler answered when asked about a type that the binary leaves open, such as a
// typedef. For a pointer, the rest describes what it points to. All zeroes is no answer.
typedef struct {
  bool is_pointer;
  ScalarType scalar; // SCALAR_NONE for a struct or a union. An array counts as its element.
  uint32_t lanes;
  uint32_t size; // 0 for void or an incomplete type.
} ResolvedType;

typedef struct {
  char *name;      // NULL when the compiler does not say.
  char *type_name; // As the source spells it, such as "float4*"; NULL when unknown.
  ParamKind kind;
  ScalarType scalar; // Of the value or of a pointer's target; SCALAR_NONE when unknown.
  uint32_t lanes;    // 1, or the width of a vector; 0 when unknown.
  uint32_t size;     // The bytes passed by value; 0 when unknown.
  bool read_only;
  ResolvedType resolved; // Only where `scalar` is unknown.
} Param;

// Sets the type that its name spells. That of a struct goes in `resolved`, since its name could be
// anyone's, and since the first release refuses an entry whose `scalar` it does not know.
void param_name_type(Param *param, ScalarType scalar, uint32_t lanes, bool is_pointer);
// Whether a compiler could still tell something of its type.
bool param_is_unresolved(const Param *param);
// Whether its type is spelled as one of OpenCL's images, and not through a typedef.
bool param_names_image(const Param *param);
// A copy in which `kind`, `scalar`, `lanes` and `size` include what `resolved` says.
Param param_with_resolved(const Param *param);

#define RESOURCE_UNKNOWN (-1)

// What a kernel's code object says of it.
typedef struct {
  int32_t registers, scalar_registers;
  int32_t spills;        // Spilled registers.
  int32_t private_bytes; // Stack and scratch memory for each work-item.
  int32_t shared_bytes;
  int32_t denormal_mode_f32, denormal_mode_f64; // AMD's two bits each; 3 keeps subnormals.
} Resources;

typedef struct {
  char *name;    // What a script asks for: "saxpy", or the name expression "k<float, 2>".
  char *lowered; // What the binary calls it.
  LIST(Param) params;
  Resources resources;
} Symbol;

bool symbol_has_unresolved(const Symbol *symbol);

// Reference-counted, and never changed once shared, so threads may share it. File names in it are
// the compiler's, which unit_translate turns into the user's.
typedef struct {
  _Atomic size_t references;
  Text binary;  // Empty if the driver gives none.
  Text listing; // PTX, where the compiler gives it beside the binary.
  Text log;
  LIST(Symbol) symbols;
  bool types_asked; // False for a foreign binary, an old entry, or a compiler that died of it.
  Intrinsics intrinsics;
  Differences differences; // Only under `reproducible`.
  Caveats caveats;
  double compile_seconds;
} Artifact;

Artifact *artifact_new(void);
Artifact *artifact_retain(Artifact *artifact);
// Accepts NULL.
void artifact_release(Artifact *artifact);

// Adds a symbol with no parameters and unknown resources. The address holds until the next one.
Symbol *artifact_add_symbol(Artifact *artifact, const char *name, const char *lowered);
// NULL if there is none.
Symbol *artifact_find_lowered(Artifact *artifact, const char *lowered);
// By either name, ignoring the spacing of a name expression. NULL if there is none.
const Symbol *artifact_find_symbol(const Artifact *artifact, const char *name);

// How many parameters of its kernels are unresolved.
size_t artifact_count_unresolved(const Artifact *artifact);

void artifact_encode(Text *out, const Artifact *artifact);
// Never NULL; check the reader.
Artifact *artifact_decode(Reader *in);
