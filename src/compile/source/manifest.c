#include "compile/source/manifest.h"

#include <string.h>
#include <unistd.h>

// What has happened to a path, as the end of a phrase; NULL if nothing has.
static const char *change_of(const SeenPath *seen, const char *path, Hashes *hashes) {
  struct stat status;
  if (stat(path, &status) != 0)
    return seen->kind == SEEN_ABSENT ? NULL : "was removed";
  if (seen->kind == SEEN_ABSENT)
    return "appeared";
  if (seen->kind == SEEN_DIRECTORY)
    return S_ISDIR(status.st_mode) ? NULL : "is no longer a directory";
  Digest digest;
  if (!S_ISREG(status.st_mode) || !hash_file(hashes, path, &status, &digest))
    return "cannot be read";
  return digest_equal(&digest, &seen->digest) ? NULL : "changed";
}

static bool path_matches(const SeenPath *seen, const Unit *unit, Hashes *hashes, Text *path,
                         Strings *changes) {
  const char *label = "";
  text_truncate(path, 0);
  if (seen->root != MANIFEST_ABSOLUTE) {
    // A manifest of another request, which says nothing about these roots.
    if (seen->root >= unit->roots.count || !unit->roots.items[seen->root].directory)
      return false;
    label = unit->roots.items[seen->root].label;
    text_add(path, unit->roots.items[seen->root].directory);
    text_add(path, "/");
  }
  text_add(path, seen->path);
  const char *change = change_of(seen, path->data, hashes);
  if (change && changes)
    strings_adopt(changes, mem_format("%s%s %s", label, seen->path, change));
  return !change;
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

bool manifest_matches(const Manifest *manifest, const Unit *unit, Hashes *hashes,
                      Strings *changes) {
  bool matches = location_matches(manifest, unit, changes);
  Text path = {0};
  for (size_t i = 0; i < manifest->paths.count && (matches || changes); i++)
    matches &= path_matches(&manifest->paths.items[i], unit, hashes, &path, changes);
  text_free(&path);
  return matches;
}

// Clang finds its headers in clang/VERSION/include, under a prefix that it tells nobody. They are
// known by one that every version has.
static bool is_clang_header(const char *real) {
  bool found = false;
  for (const char *at = real; !found && (at = strstr(at, "/clang/")); at++) {
    const char *after_version = strchrnul(at + strlen("/clang/"), '/');
    char *known = mem_format("%.*s/include/opencl-c-base.h", (int)(after_version - real), real);
    found = starts_with(after_version, "/include/") && access(known, F_OK) == 0;
    free(known);
  }
  return found;
}

// A user may name one of the toolchain's directories too.
static bool is_system_root(const UnitRoot *root, const Unit *unit) {
  bool system = root->system;
  for (size_t i = 0; !system && i < unit->roots.count; i++) {
    struct stat ours, theirs;
    system = unit->roots.items[i].system && stat(root->directory, &ours) == 0 &&
             stat(unit->roots.items[i].directory, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
             ours.st_ino == theirs.st_ino;
  }
  return system;
}

bool manifest_is_system(const SeenPath *seen, const Unit *unit) {
  if (seen->root != MANIFEST_ABSOLUTE)
    return is_system_root(&unit->roots.items[seen->root], unit);
  char *real = realpath(seen->path, NULL);
  bool system = real && (starts_with(real, "/usr/include/") || is_clang_header(real));
  free(real);
  return system;
}

void manifest_copy(Manifest *to, const Manifest *from) {
  manifest_free(to);
  to->located = from->located;
  to->location = from->location;
  for (size_t i = 0; i < from->paths.count; i++) {
    SeenPath *seen = LIST_ADD(&to->paths);
    *seen = from->paths.items[i];
    seen->path = mem_string(seen->path);
  }
}

void manifest_encode(Text *out, const Manifest *manifest) {
  wire_put_u32(out, (uint32_t)manifest->paths.count);
  for (size_t i = 0; i < manifest->paths.count; i++) {
    const SeenPath *seen = &manifest->paths.items[i];
    wire_put_u32(out, seen->root);
    wire_put_string(out, seen->path);
    wire_put_u32(out, seen->kind);
    if (seen->kind == SEEN_FILE)
      text_add_bytes(out, seen->digest.bytes, DIGEST_SIZE);
  }
  wire_put_u32(out, manifest->located);
  if (manifest->located)
    text_add_bytes(out, manifest->location.bytes, DIGEST_SIZE);
}

void manifest_decode(Reader *in, Manifest *manifest) {
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--) {
    SeenPath *seen = LIST_ADD(&manifest->paths);
    seen->root = wire_get_u32(in);
    seen->path = wire_get_string(in);
    seen->kind = (SeenKind)wire_get_below(in, SEEN_DIRECTORY + 1);
    if (seen->kind == SEEN_FILE)
      wire_get_raw(in, seen->digest.bytes, DIGEST_SIZE);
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
