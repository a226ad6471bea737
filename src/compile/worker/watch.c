#include "compile/worker/watch.h"

#include "base/file.h"
#include "base/limits.h"
#include "compile/worker/scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

// Each include is looked for in every directory before the one that has it.
#define MOST_ANSWERS (16 * LIMIT_INCLUDED_FILES)

typedef struct {
  char *name;
  char *served; // NULL for an absent path.
} Answer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Watch *_Atomic active;
static pthread_t reader; // The thread that is between the two markers, while `reading`.
static bool reading;
static _Thread_local bool is_relayed; // The question is another process's.
// The watch's own calls come back to it.
static _Thread_local bool answering;

char *watch_part_name(const Unit *unit, size_t part) {
  return mem_format(UNIT_DIRECTORY "/%u/" UNIT_PART_PREFIX "%zu", unit->parts.items[part].root,
                    part);
}

// What follows `directory` in `path`, or NULL if it is elsewhere.
static const char *below(const char *path, const char *directory) {
  if (!starts_with(path, directory))
    return NULL;
  const char *rest = path + strlen(directory);
  return *rest == '/' || *rest == '\0' ? rest + strspn(rest, "/") : NULL;
}

// What follows a number less than `bound` at the start of `text`, or NULL.
static const char *read_index(const char *text, size_t bound, size_t *index) {
  char *end = NULL;
  *index = strtoul(text, &end, 10);
  return text[0] >= '0' && text[0] <= '9' && *index < bound ? end : NULL;
}

// Each name gets a directory of its own. Clang takes two names for one directory to be the same
// everywhere, and would then ask about only one of them.
static char *serve_directory(Watch *watch) {
  char *path = mem_format("%s/directory-%zu", scratch.served, watch->answer_count);
  if (!file_make_directories(path))
    copies_cannot_write(&watch->error);
  return path;
}

static char *serve_copy(const Copy *copy) {
  return copy ? mem_string(copy->path) : NULL;
}

// The private root has no links, so its dots can be resolved as text.
static char *serve_private(Watch *watch, const char *path) {
  const Pairs *headers = &watch->unit->headers;
  for (size_t i = watch->header_names.count; i < headers->count; i++)
    strings_adopt(&watch->header_names, path_without_dots(headers->items[i].name));
  char *wanted = path_without_dots(path);
  bool is_directory = wanted[0] == '\0';
  const Copy *copy = NULL;
  for (size_t i = 0; i < headers->count && !copy; i++) {
    const char *rest = below(watch->header_names.items[i], wanted);
    is_directory |= rest && rest[0];
    if (rest && !rest[0]) {
      char *name = mem_format(UNIT_DIRECTORY "/%d/%s", UNIT_PRIVATE_ROOT, wanted);
      copy = copies_of_text(watch->copies, name, headers->items[i].value, &watch->error);
      free(name);
    }
  }
  free(wanted);
  return is_directory && !copy ? serve_directory(watch) : serve_copy(copy);
}

static char *serve_standard(Watch *watch, const char *path) {
  char *wanted = path_without_dots(path), *name = mem_format(STANDARD_DIRECTORY "/%s", wanted);
  char *text = standard_text(watch->standard, wanted), *served = NULL;
  if (text)
    served = serve_copy(copies_of_text(watch->copies, name, text, &watch->error));
  else if (standard_is_directory(wanted))
    served = serve_directory(watch);
  free(text);
  free(name);
  free(wanted);
  return served;
}

static char *serve_from_disk(Watch *watch, const char *name, uint32_t root, const char *path) {
  SeenPath seen = {.root = root, .path = mem_string(path), .kind = SEEN_ABSENT};
  char *real = manifest_real_path(&seen, watch->unit);
  char *served = NULL;
  struct stat status;
  bool exists = stat(real, &status) == 0;
  if (exists && S_ISDIR(status.st_mode)) {
    seen.kind = SEEN_DIRECTORY;
    served = serve_directory(watch);
  } else if (exists) {
    bool system = manifest_is_system(&seen, watch->unit);
    uint32_t number = (uint32_t)watch->manifest->paths.count + 1;
    const Copy *copy = copies_of_file(watch->copies, name, real, number, system, &watch->error);
    seen.kind = SEEN_FILE;
    seen.leads_to_system = system && !manifest_names_system(&seen, watch->unit);
    if (copy)
      seen.digest = system && watch->is_of_program ? copy->quick_digest : copy->origin.digest;
    seen.same_as = copy && (copy->number != number || copy->is_repeat) ? copy->number : 0;
    served = serve_copy(copy);
  }
  *LIST_ADD(&watch->manifest->paths) = seen;
  free(real);
  return served;
}

static const UnitPart *find_part(const Unit *unit, size_t root, const char *path) {
  size_t index = 0;
  const char *end = starts_with(path, UNIT_PART_PREFIX)
                        ? read_index(path + strlen(UNIT_PART_PREFIX), unit->parts.count, &index)
                        : NULL;
  return end && !end[0] && unit->parts.items[index].root == root ? &unit->parts.items[index] : NULL;
}

static char *serve(Watch *watch, const char *name) {
  const Unit *unit = watch->unit;
  if (name[0] == '/')
    return serve_from_disk(watch, name, MANIFEST_ABSOLUTE, name);
  const char *numbered = below(name, UNIT_DIRECTORY);
  if (!numbered[0])
    return serve_directory(watch);
  if (watch->standard && below(name, STANDARD_DIRECTORY))
    return serve_standard(watch, below(name, STANDARD_DIRECTORY));
  size_t root = 0;
  const char *path = read_index(numbered, unit->roots.count, &root);
  path = path ? below(path, "") : NULL;
  if (!path)
    return NULL;
  if (!path[0])
    return serve_directory(watch);
  const UnitPart *part = find_part(unit, root, path);
  if (part)
    return serve_copy(copies_of_text(watch->copies, name, part->text, &watch->error));
  if (!unit->roots.items[root].directory)
    return serve_private(watch, path);
  // The search goes on from here to the header map.
  if (!unit->roots.items[root].searched && pairs_get(&unit->headers, path))
    return NULL;
  return serve_from_disk(watch, name, (uint32_t)root, path);
}

static int compare_answers(const void *a, const void *b) {
  return strcmp(((const Answer *)a)->name, ((const Answer *)b)->name);
}

// `make` gives the first answer for a name, and later ones repeat it.
static const char *answer(Watch *watch, const char *name, char *(*make)(Watch *, const char *)) {
  if (watch->error.kind != ERROR_NONE)
    return NULL;
  Answer *const *known = tfind(&(Answer){.name = (char *)name}, &watch->answers, compare_answers);
  if (known)
    return (*known)->served;
  if (++watch->answer_count > MOST_ANSWERS) {
    error_format(&watch->error, ERROR_LIMIT, "the compiler looked for more than %zu files",
                 MOST_ANSWERS);
    return NULL;
  }
  Answer *made = mem_zeroed(sizeof *made);
  *made = (Answer){.name = mem_string(name), .served = make(watch, name)};
  if (!tsearch(made, &watch->answers, compare_answers))
    abort();
  return made->served;
}

static bool set_long_ago(const char *path) {
  const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
  return utimensat(AT_FDCWD, path, long_ago, 0) == 0;
}

// It is older than any source, or `#pragma GCC dependency` would warn.
static char *serve_marker(Watch *watch, const char *name) {
  char *path = mem_format("%s/%s", scratch.served, name);
  if (!file_write(path, "\n", 1) || !set_long_ago(path))
    copies_cannot_write(&watch->error);
  return path;
}

static bool note_boundary(Watch *watch, const char *name) {
  if (strcmp(name, WATCH_BEGIN) != 0 && strcmp(name, WATCH_END) != 0)
    return false;
  watch->began = true;
  reading = strcmp(name, WATCH_BEGIN) == 0;
  reader = pthread_self();
  return true;
}

static const char *redirect(Watch *watch, const char *path) {
  const char *slash = strrchr(path, '/');
  const char *last = slash ? slash + 1 : path;
  if (note_boundary(watch, last))
    return answer(watch, last, serve_marker);
  // The compile goes on past a pragma that will be refused, to find the others.
  if (source_screen_note_live(watch->copies->screen, last))
    return answer(watch, last, serve_marker);

  const char *name = below(path, scratch.work);
  name = name ? name : path;
  while (below(name, "."))
    name = below(name, ".");
  if (below(name, UNIT_DIRECTORY))
    return answer(watch, name, serve);
  if (!name[0] || !reading || !pthread_equal(reader, pthread_self()))
    return path;
  // What lies around the scratch directory is no business of the source's.
  if (name[0] != '/')
    return NULL;
  if (below(name, scratch.top))
    return strstr(name, "/..") ? NULL : path;
  return answer(watch, name, serve);
}

const char *watch_redirect(const char *path) {
  if (!active || answering || active->is_of_program != is_relayed)
    return path;
  answering = true;
  pthread_mutex_lock(&lock);
  const char *served = active ? redirect(active, path) : path;
  pthread_mutex_unlock(&lock);
  answering = false;
  return served;
}

const char *watch_redirect_for(pid_t asker, const char *path) {
  static pid_t last;
  if (asker != last)
    watch_activate(active);
  last = asker;
  is_relayed = true;
  const char *served = watch_redirect(path);
  is_relayed = false;
  // To GCC's `#pragma once`, equal bytes are one file if their times are equal too.
  if (served && served != path)
    set_long_ago(served);
  return served;
}

bool watch_look(Watch *watch, const char *name) {
  return answer(watch, name, serve) != NULL;
}

void watch_activate(Watch *watch) {
  pthread_mutex_lock(&lock);
  active = watch;
  reading = false;
  pthread_mutex_unlock(&lock);
}

typedef struct {
  Served *served;
  Pairs first_names; // By the path of their copy.
} Listing;

static void list_answer(const void *node, VISIT visit, void *argument) {
  const Answer *known = *(Answer *const *)node;
  if ((visit != postorder && visit != leaf) || !known->served || known->name[0] == '/')
    return;
  Listing *listing = argument;
  const char *first_name = pairs_get(&listing->first_names, known->served);
  Text text = {0};
  Error is_directory = {0};
  if (first_name) {
    pairs_add(&listing->served->links, known->name, first_name);
  } else if (file_read(known->served, LIMIT_INCLUDED_BYTES, &text, NULL, &is_directory)) {
    pairs_add(&listing->served->files, known->name, text_string(&text));
    pairs_add(&listing->first_names, known->served, known->name);
  }
  error_free(&is_directory);
  text_free(&text);
}

void watch_list_files(const Watch *watch, Served *served) {
  Listing listing = {.served = served};
  twalk_r(watch->answers, list_answer, &listing);
  pairs_free(&listing.first_names);
}

static void free_answer(void *node) {
  Answer *old = node;
  free(old->name);
  free(old->served);
  free(old);
}

void watch_free(Watch *watch) {
  tdestroy(watch->answers, free_answer);
  strings_free(&watch->header_names);
  error_free(&watch->error);
  *watch = (Watch){0};
}
