#include "compile/source/manifest.h"

#include "base/embedded.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

// `same_as` is stored as an extra path after its own, under the root that is this plus the number.
// So is `leads_to_system`, with the number 0.
// The first release has no such root, so it misses where it could not check.
#define SAME_AS_ROOT ((uint32_t)1 << 31)
// `math` is stored as a last path under the private root, which the first release misses on too.
#define MATH_PATH "math"

// One comparison of a manifest with the disk.
typedef struct {
  const SeenPath *paths;
  const Unit *unit;
  Readings *readings;
  const Reading **found; // For each path that has been looked at.
  Strings *changes;
} Check;

char *manifest_real_path(const SeenPath *seen, const Unit *unit) {
  if (seen->root == MANIFEST_ABSOLUTE)
    return mem_string(seen->path);
  return mem_format("%s/%s", unit->roots.items[seen->root].directory, seen->path);
}

bool manifest_is_quick(const SeenPath *seen) {
  return seen->kind == SEEN_FILE && digest_is_quick(&seen->digest);
}

static const char *label_of(const SeenPath *seen, const Unit *unit) {
  return seen->root < unit->roots.count ? unit->roots.items[seen->root].label : "";
}

// What has happened to a path, as the end of a phrase; NULL if nothing has.
static const char *change_of(const SeenPath *seen, const Reading *now) {
  if (now->kind == SEEN_ABSENT)
    return seen->kind == SEEN_ABSENT ? NULL : "was removed";
  if (seen->kind == SEEN_ABSENT)
    return "appeared";
  if (seen->kind == SEEN_DIRECTORY)
    return now->kind == SEEN_DIRECTORY ? NULL : "is no longer a directory";
  if (!now->is_read)
    return "cannot be read";
  return digest_equal(&now->digest, &seen->digest) ? NULL : "changed";
}

static size_t first_path_to_file(const Check *check, size_t index) {
  const Reading *file = check->found[index];
  for (size_t i = 0; i < index; i++) {
    const Reading *earlier = check->found[i];
    if (earlier && earlier->inode == file->inode && earlier->device == file->device &&
        paths_are_one_file(earlier->path, file->path))
      return i;
  }
  return index;
}

static bool link_matches(const Check *check, size_t index) {
  const SeenPath *seen = &check->paths[index];
  size_t was = seen->same_as - 1, is = first_path_to_file(check, index);
  if (was != is && check->changes) {
    const SeenPath *other = &check->paths[was != index ? was : is];
    strings_adopt(check->changes,
                  mem_format("%s%s is %s the same file as %s%s", label_of(seen, check->unit),
                             seen->path, was != index ? "no longer" : "now",
                             label_of(other, check->unit), other->path));
  }
  return was == is;
}

static bool path_matches(const Check *check, size_t index) {
  const SeenPath *seen = &check->paths[index];
  const Unit *unit = check->unit;
  // A manifest of another request, which says nothing about these roots.
  if (seen->root != MANIFEST_ABSOLUTE &&
      (seen->root >= unit->roots.count || !unit->roots.items[seen->root].directory))
    return false;
  char *path = manifest_real_path(seen, unit);
  check->found[index] = readings_get(check->readings, path, manifest_is_quick(seen));
  free(path);
  const char *change = change_of(seen, check->found[index]);
  // The user's own headers are screened for more, so a copy may get another verdict.
  if (!change && seen->leads_to_system && !manifest_is_system(seen, unit))
    change = "is no longer one of the toolchain's headers";
  if (change && check->changes)
    strings_adopt(check->changes, mem_format("%s%s %s", label_of(seen, unit), seen->path, change));
  return !change && (!seen->same_as || link_matches(check, index));
}

static bool location_matches(const Manifest *manifest, const Unit *unit, Strings *changes) {
  if (!manifest->located)
    return true;
  Digest location = unit_location(unit);
  bool same = digest_equal(&location, &manifest->location);
  if (!same && changes)
    strings_add(changes, "the source uses __FILE__, and its location changed");
  return same;
}

static Digest todays_math;

static void digest_math(void) {
  Text all = {0};
  for (const EmbeddedFile *file = embedded_kernels; file->path; file++)
    if (starts_with(file->path, "math/") || starts_with(file->path, "plain/") ||
        starts_with(file->path, "std/") || starts_with(file->path, "sum/"))
      text_add_bytes(&all, file->bytes, file->size + 1);
  todays_math = digest_of(all.data, all.size);
  text_free(&all);
}

void manifest_note_math(Manifest *manifest) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, digest_math);
  manifest->uses_math = true;
  manifest->math = todays_math;
}

static bool math_matches(const Manifest *manifest, Strings *changes) {
  if (!manifest->uses_math)
    return true;
  Manifest today = {0};
  manifest_note_math(&today);
  bool same = digest_equal(&today.math, &manifest->math);
  if (!same && changes)
    strings_add(changes, "gpulua's math functions, accumulators or standard headers changed");
  return same;
}

bool manifest_matches(const Manifest *manifest, const Unit *unit, Readings *readings,
                      Strings *changes) {
  bool matches = location_matches(manifest, unit, changes);
  matches &= math_matches(manifest, changes);
  Check check = {manifest->paths.items, unit, readings,
                 (const Reading **)mem_zeroed(manifest->paths.count * sizeof(Reading *)), changes};
  for (size_t i = 0; i < manifest->paths.count && (matches || changes); i++)
    matches &= path_matches(&check, i);
  free((void *)check.found);
  return matches;
}

// Compilers find their headers under a prefix that they tell nobody. Each such directory is known
// by a part of its name, the number of levels below that, and a header that every version has.
static const struct {
  const char *part;
  int levels;
  const char *inside, *known;
} compiler_directories[] = {
    {"/clang/", 1, "/include/", "opencl-c-base.h"},
    {"/gcc/", 2, "/include/", "stdint-gcc.h"},
    {"/gcc/", 2, "/include-fixed/", "../include/stdint-gcc.h"},
    {"/include/c++/", 1, "/", "initializer_list"},
    {"/sysroot/", 1, "/include/", "features.h"},
};

static bool is_compiler_header(const char *real) {
  bool found = false;
  for (size_t i = 0; i < COUNT_OF(compiler_directories); i++) {
    const char *part = compiler_directories[i].part, *inside = compiler_directories[i].inside;
    for (const char *at = real; !found && (at = strstr(at, part)); at++) {
      const char *end = at + strlen(part) - 1;
      for (int level = 0; *end && level < compiler_directories[i].levels; level++)
        end = strchrnul(end + 1, '/');
      char *known =
          mem_format("%.*s%s%s", (int)(end - real), real, inside, compiler_directories[i].known);
      found = starts_with(end, inside) && access(known, F_OK) == 0;
      free(known);
    }
  }
  return found;
}

// A user may name one of the toolchain's directories too.
static bool is_system_root(const UnitRoot *root, const Unit *unit) {
  bool system = root->system;
  for (size_t i = 0; !system && i < unit->roots.count; i++)
    system = unit->roots.items[i].system &&
             paths_are_one_file(root->directory, unit->roots.items[i].directory);
  return system;
}

static bool is_system_path(const char *path) {
  return starts_with(path, "/usr/include/") || is_compiler_header(path);
}

bool manifest_names_system(const SeenPath *seen, const Unit *unit) {
  return seen->root == MANIFEST_ABSOLUTE ? is_system_path(seen->path)
                                         : unit->roots.items[seen->root].system;
}

bool manifest_is_system(const SeenPath *seen, const Unit *unit) {
  if (seen->root != MANIFEST_ABSOLUTE)
    return is_system_root(&unit->roots.items[seen->root], unit);
  char *real = realpath(seen->path, NULL);
  bool system = real && is_system_path(real);
  free(real);
  return system;
}

void manifest_copy(Manifest *to, const Manifest *from) {
  manifest_free(to);
  to->located = from->located;
  to->location = from->location;
  to->uses_math = from->uses_math;
  to->math = from->math;
  for (size_t i = 0; i < from->paths.count; i++) {
    SeenPath *seen = LIST_ADD(&to->paths);
    *seen = from->paths.items[i];
    seen->path = mem_string(seen->path);
  }
}

static void encode_path(Text *out, const SeenPath *seen) {
  wire_put_u32(out, seen->root);
  wire_put_string(out, seen->path);
  wire_put_u32(out, seen->kind);
  if (seen->kind == SEEN_FILE)
    text_add_bytes(out, seen->digest.bytes, DIGEST_SIZE);
}

void manifest_encode(Text *out, const Manifest *manifest) {
  size_t count = manifest->paths.count + manifest->uses_math;
  for (size_t i = 0; i < manifest->paths.count; i++)
    count += manifest->paths.items[i].leads_to_system + (manifest->paths.items[i].same_as != 0);
  wire_put_u32(out, (uint32_t)count);
  for (size_t i = 0; i < manifest->paths.count; i++) {
    const SeenPath *seen = &manifest->paths.items[i];
    encode_path(out, seen);
    if (seen->leads_to_system)
      encode_path(out, &(SeenPath){.root = SAME_AS_ROOT, .path = ""});
    if (seen->same_as)
      encode_path(out, &(SeenPath){.root = SAME_AS_ROOT + seen->same_as, .path = ""});
  }
  if (manifest->uses_math)
    encode_path(out, &(SeenPath){.root = UNIT_PRIVATE_ROOT,
                                 .path = MATH_PATH,
                                 .kind = SEEN_FILE,
                                 .digest = manifest->math});
  wire_put_u32(out, manifest->located);
  if (manifest->located)
    text_add_bytes(out, manifest->location.bytes, DIGEST_SIZE);
}

// Folds the last path, which is an extra one, into the one before it.
static bool take_extra(Manifest *manifest) {
  SeenPath *extra = &manifest->paths.items[--manifest->paths.count];
  uint32_t number = extra->root - SAME_AS_ROOT;
  bool is_valid = manifest->paths.count > 0 && number <= manifest->paths.count &&
                  extra[-1].kind == SEEN_FILE && !extra[-1].same_as && extra->kind == SEEN_ABSENT &&
                  !extra->path[0];
  if (is_valid && number == 0)
    extra[-1].leads_to_system = true;
  else if (is_valid)
    extra[-1].same_as = number;
  free(extra->path);
  return is_valid;
}

void manifest_decode(Reader *in, Manifest *manifest) {
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--) {
    SeenPath *seen = LIST_ADD(&manifest->paths);
    seen->root = wire_get_u32(in);
    seen->path = wire_get_string(in);
    seen->kind = (SeenKind)wire_get_below(in, SEEN_DIRECTORY + 1);
    if (seen->kind == SEEN_FILE)
      wire_get_raw(in, seen->digest.bytes, DIGEST_SIZE);
    if (seen->root >= SAME_AS_ROOT && seen->root != MANIFEST_ABSOLUTE) {
      in->failed |= !take_extra(manifest);
    } else if (left == 1 && seen->root == UNIT_PRIVATE_ROOT && seen->kind == SEEN_FILE &&
               strcmp(seen->path, MATH_PATH) == 0) {
      manifest->uses_math = true;
      manifest->math = seen->digest;
      free(manifest->paths.items[--manifest->paths.count].path);
    }
  }
  manifest->located = wire_get_below(in, 2);
  if (manifest->located)
    wire_get_raw(in, manifest->location.bytes, DIGEST_SIZE);
}

void manifest_free(Manifest *manifest) {
  for (size_t i = 0; i < manifest->paths.count; i++)
    free(manifest->paths.items[i].path);
  free(manifest->paths.items);
  *manifest = (Manifest){0};
}
