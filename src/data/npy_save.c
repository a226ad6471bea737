#include "data/npy.h"

#include "base/file.h"
#include "data/npy_header.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

// These return false and leave the cause in errno.

static bool write_contents(int file, const Array *array, const struct stat *old) {
  Text header = {0};
  npy_header_format(&array->layout, &header);
  bool ok = (!old || fchmod(file, old->st_mode & 0777) == 0) &&
            file_write_all(file, header.data, header.size) &&
            file_write_all(file, array->data, layout_bytes(&array->layout)) &&
            (!old || fsync(file) == 0); // Or a power cut could take both old and new.
  text_free(&header);
  return ok;
}

static bool replace_file(const char *path, const Array *array, const struct stat *old) {
  // mkstemp would ignore the user's umask.
  uint64_t unique;
  if (getentropy(&unique, sizeof unique) != 0)
    return false;
  const char *slash = strrchr(path, '/');
  char *draft =
      mem_format("%.*s.gpulua-%016" PRIx64, slash ? (int)(slash - path) + 1 : 0, path, unique);
  int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  bool ok = file >= 0 && write_contents(file, array, old);
  ok = file >= 0 && close(file) == 0 && ok && rename(draft, path) == 0;
  int cause = errno;
  if (!ok && file >= 0)
    unlink(draft);
  free(draft);
  errno = cause;
  return ok;
}

// Gives the cause of a failure, or NULL.
static const char *try_save(const Array *array, const char *path) {
  struct stat old;
  if (stat(path, &old) != 0)
    return errno == ENOENT && replace_file(path, array, NULL) ? NULL : strerror(errno);
  if (!S_ISREG(old.st_mode))
    return "it is not a regular file";
  // A symbolic link stays, and its target is replaced.
  char *target = access(path, W_OK) == 0 ? realpath(path, NULL) : NULL;
  const char *cause = target && replace_file(target, array, &old) ? NULL : strerror(errno);
  free(target);
  return cause;
}

bool npy_save(const Array *array, const char *path, Error *error) {
  const char *cause = try_save(array, path);
  if (cause) {
    error_format(error, ERROR_USAGE, "cannot save %s: %s", path, cause);
    error->file = mem_string(path);
  }
  return !cause;
}
