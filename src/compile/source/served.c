#include "compile/source/served.h"

#include "base/file.h"
#include "compile/source/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static size_t most_parent_steps(const Pairs *files) {
  size_t most = 0;
  for (size_t i = 0; i < files->count; i++) {
    size_t steps = 0;
    for (const char *at = files->items[i].name; (at = strstr(at, "/..")); at++)
      steps++;
    most = steps > most ? steps : most;
  }
  return most;
}

// A root is a link to a directory so deep that no name can climb out of it and into another root.
static bool make_root(const char *name, size_t depth) {
  const char *number = name + strlen(UNIT_DIRECTORY "/");
  int digits = (int)strcspn(number, "/");
  char *link = mem_format(UNIT_DIRECTORY "/%.*s", digits, number);
  Text directory = {0};
  text_format(&directory, UNIT_DIRECTORY "/root-%.*s", digits, number);
  for (size_t i = 0; i < depth; i++)
    text_add(&directory, "/below");
  bool ok = file_make_directories(directory.data) &&
            (symlink(directory.data + strlen(UNIT_DIRECTORY "/"), link) == 0 || errno == EEXIST);
  text_free(&directory);
  free(link);
  return ok;
}

// Makes the directories that lead to it.
static bool make_way(const char *name, size_t depth) {
  char *directory = mem_format("./%s", name);
  *strrchr(directory, '/') = '\0';
  bool ok = (!starts_with(name, UNIT_DIRECTORY "/") || make_root(name, depth)) &&
            file_make_directories(directory);
  free(directory);
  return ok;
}

static bool write_files(const Served *served) {
  size_t depth = most_parent_steps(&served->files) + most_parent_steps(&served->links);
  bool ok = true;
  for (size_t i = 0; ok && i < served->files.count; i++) {
    const Pair *file = &served->files.items[i];
    ok = make_way(file->name, depth) && file_write(file->name, file->value, strlen(file->value));
  }
  // Two names may differ only in their dots.
  for (size_t i = 0; ok && i < served->links.count; i++) {
    const Pair *other = &served->links.items[i];
    ok = make_way(other->name, depth) && (link(other->value, other->name) == 0 || errno == EEXIST);
  }
  return ok;
}

bool served_with_files(const Served *served, bool (*use)(void *, Error *), void *argument,
                       Error *error) {
  int origin = open(".", O_PATH | O_CLOEXEC);
  char *directory = origin < 0 ? NULL : file_make_temporary_directory();
  bool staged = directory && chdir(directory) == 0 && write_files(served);
  if (!staged)
    error_format(error, ERROR_UNAVAILABLE, "cannot write the compiler's files in TMPDIR: %s",
                 strerror(errno));
  bool ok = staged && use(argument, error);
  if (directory && fchdir(origin) != 0)
    ok = FAIL(error, ERROR_UNAVAILABLE, "cannot return to the current directory: %s",
              strerror(errno));
  if (directory)
    file_remove_tree(directory);
  if (origin >= 0)
    close(origin);
  free(directory);
  return ok;
}

void served_encode(Text *out, const Served *served) {
  wire_put_optional(out, served->top);
  wire_put_strings(out, &served->options);
  wire_put_pairs(out, &served->files);
  wire_put_pairs(out, &served->links);
}

void served_decode(Reader *in, Served *served) {
  served->top = wire_get_optional(in);
  wire_get_strings(in, &served->options);
  wire_get_pairs(in, &served->files);
  wire_get_pairs(in, &served->links);
}

void served_free(Served *served) {
  free(served->top);
  strings_free(&served->options);
  pairs_free(&served->files);
  pairs_free(&served->links);
  *served = (Served){0};
}
