#include "compile/worker/scratch.h"

#include "base/file.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

Scratch scratch;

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
