#include "data/files/input.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define READ_STEP ((size_t)32 << 20)

InputFile *input_open(const char *path, Error *error) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  struct stat status;
  if (descriptor < 0) {
    error_format(error, ERROR_USAGE, "%s", strerror(errno));
    return NULL;
  }
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    error_format(error, ERROR_USAGE, "it is not a regular file");
    close(descriptor);
    return NULL;
  }
  InputFile *file = mem_zeroed(sizeof *file);
  *file = (InputFile){1, (size_t)status.st_size, descriptor, mem_string(path),
                      .changed = status.st_mtim};
  return file;
}

void input_release(InputFile *file) {
  if (!file || --file->references > 0)
    return;
  if (file->state)
    file->release_state(file->state);
  close(file->descriptor);
  free(file->path);
  free(file);
}

bool input_read(void *file, size_t offset, void *to, size_t size, Error *error) {
  for (size_t done = 0; done < size;) {
    if (!interrupt_check(error))
      return false;
    ssize_t got = pread(((InputFile *)file)->descriptor, (char *)to + done,
                        size - done < READ_STEP ? size - done : READ_STEP, (off_t)(offset + done));
    if (got == 0)
      return FAIL(error, ERROR_USAGE, "it was truncated while it was being read");
    if (got < 0 && errno != EINTR)
      return FAIL(error, ERROR_USAGE, "%s", strerror(errno));
    done += got > 0 ? (size_t)got : 0;
  }
  return true;
}

typedef struct {
  InputFile *file;
  char *name;
  MemberReader *read;
  size_t place;
} Member;

static bool check_unchanged(const InputFile *file, Error *error) {
  struct stat now;
  return (fstat(file->descriptor, &now) == 0 && (size_t)now.st_size == file->size &&
          now.st_mtim.tv_sec == file->changed.tv_sec &&
          now.st_mtim.tv_nsec == file->changed.tv_nsec) ||
         FAIL(error, ERROR_USAGE, "the file has changed since it was loaded");
}

// A change is the better reason for any failure, so it is looked for after one too.
static bool fetch_member(void *owner, Array *into, Error *error) {
  const Member *member = owner;
  bool ok = member->read(member->file, member->place, into, error);
  if (check_unchanged(member->file, error) && ok)
    return true;
  error_prefix(error, "cannot load '%s' from %s: ", member->name, member->file->path);
  error->file = mem_string(member->file->path);
  return false;
}

static void release_member(void *owner) {
  Member *member = owner;
  input_release(member->file);
  free(member->name);
  free(member);
}

Array *input_defer(InputFile *file, const char *name, const Layout *layout, MemberReader *read,
                   size_t place) {
  Member *member = mem_zeroed(sizeof *member);
  *member = (Member){file, mem_string(name), read, place};
  file->references++;
  return array_defer(layout, fetch_member, member, release_member);
}
