#include "compile/worker/scratch.h"

#include "base/file.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

Scratch scratch;
static Strings noted;

bool scratch_enter(const char *top) {
  scratch = (Scratch){.top = top,
                      .work = mem_format("%s/work", top),
                      .served = mem_format("%s/served", top),
                      .compiler = mem_format("%s/compiler", top)};
  return file_make_directories(scratch.work) && file_make_directories(scratch.served) &&
         file_make_directories(scratch.compiler) && chdir(scratch.work) == 0 &&
         setenv("PWD", scratch.work, 1) == 0 && setenv("TMPDIR", scratch.compiler, 1) == 0;
}

static int remove_content(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status;
  bool compilers_own = kind == FTW_DP && walk->level == 1 && starts_with(path, scratch.compiler);
  if (walk->level > 0 && !compilers_own)
    (void)remove(path);
  return 0;
}

void scratch_empty(void) {
  const char *directories[] = {scratch.work, scratch.served, scratch.compiler};
  for (size_t i = 0; i < COUNT_OF(directories); i++)
    nftw(directories[i], remove_content, 16, FTW_DEPTH | FTW_PHYS);
}

static int note_directory(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status;
  if (kind == FTW_D)
    strings_add(&noted, path);
  return kind == FTW_D && walk->level > 0 ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
}

void scratch_note(void) {
  strings_free(&noted);
  strings_add(&noted, scratch.served);
  strings_add(&noted, scratch.compiler);
  nftw(scratch.compiler, note_directory, 16, FTW_ACTIONRETVAL | FTW_PHYS);
}

bool scratch_is_whole(void) {
  for (size_t i = 0; i < noted.count; i++)
    if (access(noted.items[i], R_OK | W_OK | X_OK) != 0)
      return false;
  struct stat current, named;
  return stat(".", &current) == 0 && stat(scratch.work, &named) == 0 &&
         current.st_ino == named.st_ino;
}
