#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool cannot_read(const char *path, const char *cause, Error *error) {
  error_format(error, ERROR_USAGE, "cannot read %s: %s", path, cause);
  error->file = mem_string(path);
  return false;
}

static bool too_large(const char *path, size_t limit, Error *error) {
  error_format(error, ERROR_LIMIT, "%s is larger than the limit of %zu MiB", path, limit >> 20);
  error->file = mem_string(path);
  return false;
}

static bool read_open_file(int descriptor, const char *path, size_t limit, Text *out,
                           struct stat *status, Error *error) {
  if (fstat(descriptor, status) != 0)
    return cannot_read(path, strerror(errno), error);
  if (!S_ISREG(status->st_mode))
    return cannot_read(path, S_ISDIR(status->st_mode) ? strerror(EISDIR) : "not a regular file",
                       error);
  if ((size_t)status->st_size > limit)
    return too_large(path, limit, error);

  // The size is only a first guess, since the file may be growing.
  size_t start = out->size;
  size_t room = (size_t)status->st_size + 1;
  for (;;) {
    size_t before = out->size;
    ssize_t got = read(descriptor, text_extend(out, room), room);
    text_truncate(out, before + (got > 0 ? (size_t)got : 0));
    if (got == 0)
      return true;
    if (got < 0 && errno != EINTR)
      return cannot_read(path, strerror(errno), error);
    if (out->size - start > limit)
      return too_large(path, limit, error);
    if (got > 0)
      room = (size_t)got < room ? room - (size_t)got : (size_t)BUFSIZ;
  }
}

bool file_read(const char *path, size_t limit, Text *out, struct stat *status, Error *error) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0)
    return cannot_read(path, strerror(errno), error);
  struct stat unwanted;
  bool ok = read_open_file(descriptor, path, limit, out, status ? status : &unwanted, error);
  close(descriptor);
  return ok;
}

static sigset_t signals_of_writes(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  return signals;
}

sigset_t file_hold_signals(void) {
  sigset_t signals = signals_of_writes(), before;
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  return before;
}

void file_release_signals(const sigset_t *before) {
  int cause = errno;
  sigset_t signals = signals_of_writes();
  // One that was blocked already is somebody else's to take.
  if (sigismember(before, SIGPIPE))
    sigdelset(&signals, SIGPIPE);
  if (sigismember(before, SIGXFSZ))
    sigdelset(&signals, SIGXFSZ);
  while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0) {
  }
  pthread_sigmask(SIG_SETMASK, before, NULL);
  errno = cause;
}

// A negative offset stands for the descriptor's own.
bool file_write_at(int descriptor, const void *bytes, size_t size, off_t offset) {
  sigset_t before = file_hold_signals();
  ssize_t written = 0;
  for (size_t done = 0; done < size && written >= 0; done += (size_t)written) {
    const char *next = (const char *)bytes + done;
    written = TEMP_FAILURE_RETRY(offset < 0
                                     ? write(descriptor, next, size - done)
                                     : pwrite(descriptor, next, size - done, offset + (off_t)done));
  }
  file_release_signals(&before);
  return written >= 0;
}

bool file_write_all(int descriptor, const void *bytes, size_t size) {
  return file_write_at(descriptor, bytes, size, -1);
}

bool file_write(const char *path, const void *bytes, size_t size) {
  int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (descriptor < 0)
    return false;
  bool ok = file_write_all(descriptor, bytes, size);
  return close(descriptor) == 0 && ok;
}

bool file_make_directories(const char *path) {
  if (mkdir(path, 0700) == 0 || errno == EEXIST)
    return true;
  const char *slash = strrchr(path, '/');
  if (errno != ENOENT || !slash || slash == path)
    return false;
  char *parent = mem_substring(path, (size_t)(slash - path));
  bool ok = file_make_directories(parent);
  free(parent);
  return ok && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

bool file_write_new(const char *path, const void *bytes, size_t size) {
  const char *slash = strrchr(path, '/');
  char *directory = slash ? mem_substring(path, (size_t)(slash - path)) : mem_string(".");
  bool ok = file_make_directories(directory) && file_write(path, bytes, size);
  free(directory);
  return ok;
}

// Many systems give each user a group of the same name with no other member, and a umask of 002.
// Root's is no such group, since containers put other users in it.
static bool is_private_group(uid_t owner, gid_t id) {
  struct passwd user_fields, *user = NULL;
  struct group group_fields, *group = NULL;
  char user_text[4096], group_text[4096];
  getpwuid_r(owner, &user_fields, user_text, sizeof user_text, &user);
  getgrgid_r(id, &group_fields, group_text, sizeof group_text, &group);
  bool is_private = owner != 0 && user && group && user->pw_gid == id &&
                    strcmp(user->pw_name, group->gr_name) == 0;
  for (size_t i = 0; is_private && group->gr_mem[i]; i++)
    is_private = strcmp(group->gr_mem[i], user->pw_name) == 0;
  return is_private;
}

// With an access control list, the group's bits stand for everybody whom it names.
static bool has_access_list(const char *path) {
  return getxattr(path, "system.posix_acl_access", NULL, 0) >= 0 ||
         (errno != ENODATA && errno != ENOTSUP);
}

const char *file_exposure(const char *path, const struct stat *status) {
  if (status->st_uid != geteuid() && status->st_uid != 0)
    return "it belongs to another user";
  bool is_shared = (status->st_mode & S_IWGRP) &&
                   (!is_private_group(status->st_uid, status->st_gid) || has_access_list(path));
  return is_shared || (status->st_mode & S_IWOTH) ? "others can write to it" : NULL;
}

const char *file_temporary_root(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && chosen[0] ? chosen : "/tmp";
}

char *file_make_temporary_directory(void) {
  char *pattern = mem_format("%s/gpulua-XXXXXX", file_temporary_root());
  bool is_made = file_make_directories(file_temporary_root()) && mkdtemp(pattern);
  char *directory = is_made ? realpath(pattern, NULL) : NULL;
  free(pattern);
  return directory;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

bool file_remove_tree(const char *path) {
  return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
}

char *file_absolute_path(const char *path) {
  char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);
  char *absolute = directory ? mem_format("%s/%s", directory, path) : mem_string(path);
  free(directory);
  return absolute;
}

void file_glob(const char *start, const char *pattern, Strings *paths) {
  Text whole = {0};
  for (const char *c = start; *c; c++)
    text_format(&whole, strchr("\\*?[]{},", *c) ? "\\%c" : "%c", *c);
  text_add(&whole, pattern);
  glob_t matches = {0};
  glob(text_string(&whole), GLOB_BRACE, NULL, &matches);
  for (size_t i = 0; i < matches.gl_pathc; i++)
    strings_add(paths, matches.gl_pathv[i]);
  globfree(&matches);
  text_free(&whole);
}
