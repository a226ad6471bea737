#include "base/save.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// How long a named pipe may take to get a reader.
#define READER_SECONDS 2.0
#define MOST_LINKS 40

static bool check(Save *save, bool succeeded) {
  if (!succeeded && !save->failure)
    save->failure = errno;
  return succeeded;
}

// The size of a path up to and with its last slash.
static int directory_size(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

// Others, such as a shell, go on writing to such a file, so it must not be replaced.
static bool is_open_file(const char *path) {
  return starts_with(path, "/dev/fd/") || starts_with(path, "/proc/");
}

// Unlike realpath, this follows a link to a file that is not there yet.
static char *follow_links(const char *path) {
  char *target = mem_string(path), link[PATH_MAX];
  ssize_t size;
  for (int i = 0;
       i < MOST_LINKS && !is_open_file(target) && (size = readlink(target, link, sizeof link)) > 0;
       i++) {
    char *next = mem_format("%.*s%.*s", link[0] == '/' ? 0 : directory_size(target), target,
                            (int)size, link);
    free(target);
    target = next;
  }
  return target;
}

// Without O_NONBLOCK, opening a pipe that nobody reads would wait for ever.
static void open_in_place(Save *save, const char *path, const struct stat *old) {
  for (double deadline = clock_seconds() + READER_SECONDS;; clock_sleep(0.01)) {
    save->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (save->descriptor >= 0 || errno != ENXIO || !S_ISFIFO(old->st_mode))
      break;
    if (clock_seconds() > deadline) {
      errno = EPIPE;
      break;
    }
  }
  check(save, save->descriptor >= 0 && fcntl(save->descriptor, F_SETFL, 0) == 0);
  save->has_old_bytes = S_ISREG(old->st_mode);
}

// As late as can be, so that a save that is refused before its first byte loses nothing.
static void drop_old_bytes(Save *save) {
  if (save->has_old_bytes && !save->failure)
    check(save, ftruncate(save->descriptor, 0) == 0);
  save->has_old_bytes = false;
}

// Only root can give a file away, and only a member to a group. The old group's rights must not
// pass to another.
static bool inherit(int descriptor, const struct stat *old) {
  bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                   fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
  mode_t lost = has_group ? 0 : S_IRWXG & ~(old->st_mode << 3);
  return fchmod(descriptor, old->st_mode & 0777 & ~lost) == 0;
}

// mkstemp would ignore the user's umask.
static void open_draft(Save *save, const struct stat *old, mode_t mode) {
  uint64_t unique;
  if (!check(save, getentropy(&unique, sizeof unique) == 0))
    return;
  save->draft =
      mem_format("%.*s.gpulua-%016" PRIx64, directory_size(save->target), save->target, unique);
  save->descriptor = open(save->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : mode);
  check(save, save->descriptor >= 0 && (!old || inherit(save->descriptor, old)));
  save->replaces = old != NULL;
}

void save_begin_with_mode(Save *save, const char *path, mode_t mode) {
  *save = (Save){.descriptor = -1, .is_begun = true, .target = follow_links(path)};
  char *directory = mem_format("%.*s.", directory_size(save->target), save->target);
  struct stat old;
  if (stat(path, &old) != 0) {
    if (check(save, errno == ENOENT))
      open_draft(save, NULL, mode);
  } else if (!S_ISREG(old.st_mode) || is_open_file(save->target) || access(directory, W_OK) != 0) {
    open_in_place(save, path, &old);
  } else if (check(save, access(path, W_OK) == 0)) {
    open_draft(save, &old, mode);
  }
  free(directory);
}

void save_begin(Save *save, const char *path) {
  save_begin_with_mode(save, path, 0666);
}

void save_write(Save *save, const void *bytes, size_t size) {
  drop_old_bytes(save);
  if (!save->failure)
    check(save, file_write_all(save->descriptor, bytes, size));
}

void save_overwrite(Save *save, uint64_t offset, const void *bytes, size_t size) {
  check(save, lseek(save->descriptor, (off_t)offset, SEEK_SET) >= 0);
  save_write(save, bytes, size);
  check(save, lseek(save->descriptor, 0, SEEK_END) >= 0);
}

static void end(Save *save, bool keep) {
  if (save->is_begun && save->descriptor >= 0) {
    // Without this, a power cut could take both the old file and the new.
    if (keep && save->replaces && !save->failure)
      check(save, fsync(save->descriptor) == 0);
    check(save, close(save->descriptor) == 0);
    if (save->draft &&
        (!keep || save->failure || !check(save, rename(save->draft, save->target) == 0)))
      unlink(save->draft);
  }
  free(save->draft);
  free(save->target);
  *save = (Save){.failure = save->failure};
}

bool save_finish(Save *save) {
  drop_old_bytes(save);
  end(save, true);
  errno = save->failure;
  return !save->failure;
}

void save_abandon(Save *save) {
  end(save, false);
}

bool save_file(const char *path, const void *bytes, size_t size) {
  Save save;
  save_begin(&save, path);
  save_write(&save, bytes, size);
  return save_finish(&save);
}
