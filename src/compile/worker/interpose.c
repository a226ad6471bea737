// The C library's ways to look at a file. The compilers in this process find these first, so that
// the watch answers them.
#undef _FORTIFY_SOURCE

#include "compile/worker/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(long) == 8, "one function serves each name and its 64-bit twin");

// The symbol gets the library's name without a clash with the declaration in its header.
#define EXPORT(name, function)                                                                     \
  extern __typeof__(function) exported_##name __asm__(#name)                                       \
      __attribute__((alias(#function), visibility("default")))

// Replaces `*path` with what is served for it. Returns false, with errno set, if that is nothing.
static bool redirect(int directory, const char **path) {
  if (!*path || !**path || (directory != AT_FDCWD && **path != '/'))
    return true;
  int before = errno;
  *path = watch_redirect(*path);
  errno = *path ? before : ENOENT;
  return *path != NULL;
}

static int open_with(int directory, const char *path, int flags, mode_t mode) {
  if ((flags & O_ACCMODE) == O_RDONLY && !redirect(directory, &path))
    return -1;
  return (int)syscall(SYS_openat, directory, path, flags, mode);
}

static bool takes_mode(int flags) {
  return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

static int watched_openat(int directory, const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = takes_mode(flags) ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return open_with(directory, path, flags, mode);
}
EXPORT(openat, watched_openat);
EXPORT(openat64, watched_openat);
EXPORT(__openat_2, watched_openat);
EXPORT(__openat64_2, watched_openat);

static int watched_open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = takes_mode(flags) ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return open_with(AT_FDCWD, path, flags, mode);
}
EXPORT(open, watched_open);
EXPORT(open64, watched_open);
EXPORT(__open_2, watched_open);
EXPORT(__open64_2, watched_open);

static FILE *watched_fopen(const char *path, const char *mode) {
  if (mode[0] == 'r' && !strchr(mode, '+') && !redirect(AT_FDCWD, &path))
    return NULL;
  static FILE *(*_Atomic real_fopen)(const char *, const char *);
  if (!real_fopen)
    real_fopen = (FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen");
  return real_fopen(path, mode);
}
EXPORT(fopen, watched_fopen);
EXPORT(fopen64, watched_fopen);

static int watched_fstatat(int directory, const char *path, struct stat *status, int flags) {
  return redirect(directory, &path) ? (int)syscall(SYS_newfstatat, directory, path, status, flags)
                                    : -1;
}
EXPORT(fstatat, watched_fstatat);
EXPORT(fstatat64, watched_fstatat);

static int watched_stat(const char *path, struct stat *status) {
  return watched_fstatat(AT_FDCWD, path, status, 0);
}
EXPORT(stat, watched_stat);
EXPORT(stat64, watched_stat);

static int watched_lstat(const char *path, struct stat *status) {
  return watched_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
EXPORT(lstat, watched_lstat);
EXPORT(lstat64, watched_lstat);

// Libraries built against glibc before 2.33 call these three.
static int watched_fxstatat(int version, int directory, const char *path, struct stat *status,
                            int flags) {
  (void)version;
  return watched_fstatat(directory, path, status, flags);
}
EXPORT(__fxstatat, watched_fxstatat);
EXPORT(__fxstatat64, watched_fxstatat);

static int watched_xstat(int version, const char *path, struct stat *status) {
  return watched_fxstatat(version, AT_FDCWD, path, status, 0);
}
EXPORT(__xstat, watched_xstat);
EXPORT(__xstat64, watched_xstat);

static int watched_lxstat(int version, const char *path, struct stat *status) {
  return watched_fxstatat(version, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
EXPORT(__lxstat, watched_lxstat);
EXPORT(__lxstat64, watched_lxstat);

static int watched_statx(int directory, const char *path, int flags, unsigned mask,
                         struct statx *status) {
  return redirect(directory, &path) ? (int)syscall(SYS_statx, directory, path, flags, mask, status)
                                    : -1;
}
EXPORT(statx, watched_statx);

// The flags choose between real and effective ids, which a worker does not tell apart.
static int watched_faccessat(int directory, const char *path, int mode, int flags) {
  (void)flags;
  return redirect(directory, &path) ? (int)syscall(SYS_faccessat, directory, path, mode) : -1;
}
EXPORT(faccessat, watched_faccessat);

static int watched_access(const char *path, int mode) {
  return watched_faccessat(AT_FDCWD, path, mode, 0);
}
EXPORT(access, watched_access);
EXPORT(eaccess, watched_access);
EXPORT(euidaccess, watched_access);
