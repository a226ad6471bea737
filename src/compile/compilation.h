// One source compiled for one device: a request, and then its artifact. It needs no context or
// queue. Each belongs to one thread at a time. What it reports changes only with a new instance,
// whose warnings and unverified rules count as its own.
#pragma once

#include "compile/session.h"
#include "fpguard/ceiling.h"

#define PORTABLE_HEADER "gpulua.h"
#define OFFSET_VARIABLE "gpulua_offset"

// What a caller asks for. It owns its lists and borrows the rest. All zeroes but the first four
// gives the defaults.
typedef struct {
  const Device *device;
  const Ceiling *ceiling;
  const Policy *policy;
  Source *source;   // Its files are read again.
  Artifact *binary; // If not NULL, a foreign binary that stands for the source, which has no text.
  Strings options, kernels;
  Source overrides; // Defines and headers that replace the source's.
  double timeout;
  bool skips_cache;
} CompileRequest;

void compile_request_free(CompileRequest *request);

// Everything that a compile depends on but the files on disk. Never changed once screened.
typedef struct {
  char *name;
  Policy policy;
  Ceiling ceiling; // Only for the advice in a refusal.
  Screening screening;
  Unit unit;
  double timeout;
  bool use_cache, is_foreign;
  // If an offline compiler was chosen by itself, the digest of the request that it took over from.
  char *replaced;
} CompileInputs;

typedef struct Compilation Compilation;

struct Compilation {
  Session *session;
  const Device *device;
  CompileInputs *inputs;
  bool is_instance; // It borrows `inputs` from the compilation that holds it.
  bool owns_unit;   // Its `inputs` are a shallow copy of those, with other text.
  Strings kernels;  // C++ name expressions.
  CacheRequest request;
  // What an offline compiler would need to take over, or NULL if none may. It borrows the source.
  CompileRequest *fallback;

  // The result. File names in `log` and `warnings` are the user's.
  Artifact *artifact;
  Manifest manifest;
  bool cached; // False if the cache is off, or cannot hold this one.
  CacheLevel level;
  Digest key;
  char *log;
  Strings warnings;
  Strings miss_reasons;
  const char *outdating_fix; // If the cache had an entry that a fix has outdated, which one.

  Artifact *typed; // What compilation_typed_symbol has made of an old `artifact`, or NULL.

  LIST(Compilation *) instances; // The same inputs compiled for one name expression each.
  Compilation *shifted; // What compilation_shift has made of this one, or NULL. It is borrowed.
};

// The steps before the cache: holds the policy to the project's ceiling, screens the request, reads
// its files and makes the key. It has no result until compilations_complete, unless it is foreign.
// The request's source must last until then, since host code may yet send it to another compiler.
Compilation *compilation_prepare(Session *session, const CompileRequest *request, Error *error);
// The steps of that which follow the choice of a compiler, for `device` in the request's place. It
// does not probe an untested toolchain.
Compilation *compilation_draft(Session *session, const CompileRequest *request,
                               const Device *device, Error *error);
// Finishes a draft, or frees it and gives NULL. Accepts NULL.
Compilation *compilation_probe(Compilation *draft, Error *error);
// Gives up its `fallback`.
void compilation_keep_compiler(Compilation *compilation);
// For those who fill one themselves. It takes over `inputs` unless it is an instance. Call key_seal
// once `kernels` is complete.
Compilation *compilation_new(Session *session, const Device *device, CompileInputs *inputs,
                             bool is_instance);
// Fills its `request`, whose facts hold no path.
void key_seal(Compilation *compilation);
// Gives it its result. Takes over `artifact` and `manifest`.
void compilation_settle(Compilation *compilation, Artifact *artifact, Manifest *manifest,
                        CacheLevel level);
// Accepts NULL, and needs neither the session nor the device to be there still.
void compilation_free(Compilation *compilation);

// The job that compiles its inputs, which it borrows.
Job compilation_job(const Compilation *compilation);

// The rest need a result.
RuleState compilation_rule_state(const Compilation *compilation, Rule rule);
bool compilation_is_conformant(const Compilation *compilation);
// "memory", "disk", "remote", "miss" or "off".
const char *compilation_cache_result(const Compilation *compilation);
// Appends AMD machine code or PTX, or fails with `unavailable` where the driver offers neither.
bool compilation_disassemble(const Compilation *compilation, Text *listing, Error *error);

// Optional, as cache_expect is. Says that a prepared one will be completed with `more` after it.
void compilation_expect(const Compilation *compilation, size_t more);
// Says that those will not be completed after all.
void compilations_abandon(Session *session);
// Gives each its result, or fills the error with the same index. NULL ones are skipped. None starts
// while the session runs `jobs` compiles, or for 0, one for each core.
// Fails as a whole only for an interrupt or a malformed cache setting.
bool compilations_complete(Session *session, Compilation *const *all, Error *errors, size_t count,
                           size_t jobs, Error *error);

// Appends why a prepared one would miss, which is nothing if it would hit. Compiles nothing.
bool compilation_predict(const Compilation *compilation, Strings *reasons, Error *error);

// On HIP and CUDA, a name expression that it lacks is instantiated through the cache. The symbol
// holds while `*owner` lives, which becomes the instance that has the kernel, if one does.
const Symbol *compilation_find_symbol(Compilation **owner, const char *name, Error *error);

// On HIP and CUDA, the instance of `whole` that has the kernels of `owner`, whose gpu_global_id
// adds the variable OFFSET_VARIABLE. `owner` is `whole` or one of its instances.
const Compilation *compilation_shift(Compilation *whole, Compilation *owner, Error *error);
// Asks the compiler, through the cache, for the type of a variable or of its elements, and gives a
// pointer to that, with no names. It is all zeroes if the compiler cannot tell.
bool compilation_variable_type(const Compilation *compilation, const char *name, Param *pointer,
                               Error *error);

// The same symbol, for checking arguments. An entry of the first release lacks what its typedefs
// stand for, so this may compile once and store the answers. It warns where they cannot be had.
const Symbol *compilation_typed_symbol(Compilation *compilation, const char *name, Error *error);

// Runs `job` past the cache, if the cache's mode allows that and no file has changed. `purpose` is
// for the error, which may hold the reason for the compile on entry.
bool compilation_run_again(const Compilation *compilation, const char *purpose, Job *job,
                           Error *error);
// For a binary that the driver has refused with `error`. Runs `job`, which the caller frees, past
// the cache. If no compile could help or may be made, it fails and keeps that error.
bool compilation_repeat(const Compilation *compilation, Job *job, Error *error);
// Puts that job's result in the place of its entry in the cache.
void compilation_replace_entry(const Compilation *compilation, const Job *job);

// Hands a finished compilation to another process of the same gpulua, which needs no compile and no
// cache to use it. The bytes are never stored, so they have no version.
void compilation_export(const Compilation *compilation, Text *out);
// Gives one that nothing else has seen another binary with the same kernels. It then counts as
// foreign, so that nothing is claimed of it, and no fresh compile can take its place.
void compilation_replace_binary(Compilation *imported, const char *bytes, size_t size);
// The device must have the same compiler and target.
Compilation *compilation_import(Session *session, const Device *device, const char *bytes,
                                size_t size, Error *error);
