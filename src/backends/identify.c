// Reads a shared library without loading it: its name, what it links, and what identifies it.
#include "backends/library.h"
#include "backends/object.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#define HASH_CHUNK_BYTES ((size_t)4 << 20)

// `descriptor` stays open if it is not negative, even when the result is NULL.
static Elf *open_with_handle(const char *path, int *descriptor, struct stat *status) {
  *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  bool is_file = *descriptor >= 0 && fstat(*descriptor, status) == 0 && S_ISREG(status->st_mode);
  return is_file ? object_open_file(*descriptor) : NULL;
}

static Elf *open_library(const char *path) {
  int descriptor;
  Elf *elf = open_with_handle(path, &descriptor, &(struct stat){0});
  if (descriptor >= 0)
    close(descriptor);
  return elf;
}

// The string of the dynamic entry that is number `skip` of those with this tag, or NULL.
static const char *dynamic_string(Elf *elf, int64_t tag, size_t skip) {
  GElf_Shdr header = {0};
  Elf_Data *entries = elf_getdata(object_section(elf, NULL, SHT_DYNAMIC, &header), NULL);
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
    if (entry.d_tag == tag && skip-- == 0)
      return elf_strptr(elf, header.sh_link, entry.d_un.d_val);
  return NULL;
}

char *library_entry(const char *path, int64_t tag, const char *prefix) {
  Elf *elf = open_library(path);
  const char *string;
  size_t skip = 0;
  while ((string = dynamic_string(elf, tag, skip)) && !starts_with(string, prefix))
    skip++;
  char *copy = mem_string(string);
  elf_end(elf);
  return copy;
}

bool library_has_string(const char *path, const char *string) {
  Elf *elf = open_library(path);
  Reader constants = object_section_bytes(elf, ".rodata");
  bool found = constants.left && memmem(constants.next, constants.left, string, strlen(string) + 1);
  elf_end(elf);
  return found;
}

char *library_text(const char *path, const char *start) {
  Elf *elf = open_library(path);
  Reader constants = object_section_bytes(elf, ".rodata");
  const char *found =
      constants.left ? memmem(constants.next, constants.left, start, strlen(start)) : NULL;
  size_t size = found ? strnlen(found, constants.left - (size_t)(found - constants.next)) : 0;
  char *text = found ? mem_substring(found, size) : NULL;
  elf_end(elf);
  return text;
}

static char *along_run_path(const char *run_path, const char *path, const char *name) {
  if (!run_path)
    return NULL;
  char *origin = library_directory(path);
  Text expanded = {0};
  while (*run_path) {
    size_t variable = starts_with(run_path, "$ORIGIN")     ? strlen("$ORIGIN")
                      : starts_with(run_path, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                           : 0;
    text_add_bytes(&expanded, variable ? origin : run_path, variable ? strlen(origin) : 1);
    run_path += variable ? variable : 1;
  }
  char *found = library_along(expanded.data, name);
  text_free(&expanded);
  free(origin);
  return found;
}

// In the order of ld.so(8).
static char *find_dependency(Elf *elf, const char *path, const char *name) {
  const char *run_path = dynamic_string(elf, DT_RUNPATH, 0);
  char *found = run_path ? library_along(getenv("LD_LIBRARY_PATH"), name) : NULL;
  if (!found)
    found = along_run_path(run_path ? run_path : dynamic_string(elf, DT_RPATH, 0), path, name);
  return found ? found : library_on_system(name);
}

char *library_find_dependency(const char *path, const char *name) {
  Elf *elf = open_library(path);
  char *found = find_dependency(elf, path, name);
  elf_end(elf);
  return found;
}

// Each chunk is dropped once hashed, since LLVM alone would add 150 MB to the resident set.
static Digest hash_content(Elf *elf) {
  Text hashes = {0};
  Reader rest = {0};
  rest.next = elf_rawfile(elf, &rest.left);
  while (rest.left) {
    Reader chunk = reader_take(&rest, rest.left < HASH_CHUNK_BYTES ? rest.left : HASH_CHUNK_BYTES);
    XXH128_hash_t hash = XXH3_128bits(chunk.next, chunk.left);
    text_add_bytes(&hashes, &hash, sizeof hash);
    madvise((void *)chunk.next, chunk.left, MADV_DONTNEED);
  }
  Digest digest = digest_of(hashes.data, hashes.size);
  text_free(&hashes);
  return digest;
}

static bool is_compiler_library(const char *name) {
  return strstr(name, "LLVM") || strstr(name, "clang") || strstr(name, "comgr");
}

static void add_identity(Text *out, Elf *elf, int descriptor, const struct stat *status,
                         Hashes *hashes) {
  Reader id = object_note(elf, "GNU", NT_GNU_BUILD_ID);
  for (size_t i = 0; i < id.left; i++)
    text_format(out, "%02x", (unsigned char)id.next[i]);
  if (id.left)
    return;
  Digest digest;
  if (!hashes_recall(hashes, status, &digest)) {
    bool can_learn = hashes_can_learn(descriptor, status);
    digest = hash_content(elf);
    if (can_learn)
      hashes_learn(hashes, status, &digest);
  }
  text_format(out, "hash:%.32s", digest_hex(&digest).string);
}

static bool add_fingerprint(Text *out, const char *path, Hashes *hashes, Strings *seen) {
  int descriptor;
  struct stat status;
  Elf *elf = open_with_handle(path, &descriptor, &status);
  if (elf)
    add_identity(out, elf, descriptor, &status, hashes);
  if (descriptor >= 0)
    close(descriptor);
  if (!elf)
    return false;
  const char *name;
  for (size_t i = 0; (name = dynamic_string(elf, DT_NEEDED, i)); i++) {
    if (!is_compiler_library(name) || strings_contain(seen, name))
      continue;
    strings_add(seen, name);
    text_format(out, ", %s ", name);
    char *needed = find_dependency(elf, path, name);
    if (!needed || !add_fingerprint(out, needed, hashes, seen))
      text_add(out, "missing");
    free(needed);
  }
  elf_end(elf);
  return true;
}

char *library_fingerprint(const char *path, Hashes *hashes) {
  Text fingerprint = {0};
  Strings seen = {0};
  bool found = add_fingerprint(&fingerprint, path, hashes, &seen);
  strings_free(&seen);
  return found ? text_take(&fingerprint) : NULL;
}
