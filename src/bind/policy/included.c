// Custom source rules, on the headers that a build included. A rule sees those after the program's
// own text, so one that requires something of that text still finds it. To place an objection, the
// rules are run on less and less of the headers.
#include "compile/included.h"
#include "bind/policy/policy.h"

#include <string.h>

typedef struct {
  int policy, subject, control; // Stack indices.
  Pairs files;
  size_t lines; // Of all the files.
  Text source;
  bool is_blanked; // The rules are shown the lines with nothing on them.
  // The last line that the rules were shown.
  const char *file;
  size_t line;
} Headers;

static void free_headers(void *pointer) {
  Headers *headers = pointer;
  pairs_free(&headers->files);
  text_free(&headers->source);
}

// Steps past at most `most` lines, and gives their number.
static size_t skip_lines(const char **at, size_t most) {
  size_t lines = 0;
  for (; **at && lines < most; lines++) {
    *at = strchrnul(*at, '\n');
    *at += **at == '\n';
  }
  return lines;
}

// A rule that ignores comments must still know one that is cut short.
static void add_start_of_file(Text *source, const char *text, const char *end) {
  text_add_bytes(source, text, (size_t)(end - text));
  bool in_comment = false;
  for (const char *at = text; *end && at < end; at++) {
    if (!in_comment && starts_with(at, "//"))
      at = strchrnul(at, '\n');
    else if (starts_with(at, in_comment ? "*/" : "/*"))
      in_comment = !in_comment, at++;
  }
  text_add(source, in_comment ? "*/\n" : "");
}

static void end_line(Text *source) {
  if (source->size > 0 && source->data[source->size - 1] != '\n')
    text_add(source, "\n");
}

// Pushes a copy of the subject that has the first `lines` lines of the headers.
static void push_subject(lua_State *L, Headers *headers, size_t lines) {
  lua_newtable(L);
  int copy = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, headers->subject); lua_rawset(L, copy)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
  Text *source = &headers->source;
  text_truncate(source, 0);
  if (bind_field(L, copy, "source") && lua_type(L, -1) == LUA_TSTRING)
    text_add(source, lua_tostring(L, -1));
  lua_settop(L, copy);
  lua_newtable(L);
  for (size_t i = 0; i < headers->files.count && lines > 0; i++) {
    const Pair *file = &headers->files.items[i];
    const char *end = file->value;
    headers->file = file->name;
    headers->line = skip_lines(&end, lines);
    lines -= headers->line;
    end_line(source);
    size_t start = source->size;
    add_start_of_file(source, file->value, end);
    for (size_t at = start; headers->is_blanked && at < source->size; at++)
      source->data[at] = source->data[at] == '\n' ? '\n' : ' ';
    lua_newtable(L);
    bind_set_string(L, "name", file->name);
    bind_set_string(L, "source", text_string(source) + start);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  end_line(source);
  lua_setfield(L, copy, "included");
  bind_set_string(L, "source", text_string(source));
}

// If a rule objects to that many lines, leaves its error on top.
static bool accepts(lua_State *L, Headers *headers, size_t lines) {
  push_subject(L, headers, lines);
  int subject = lua_gettop(L);
  bool ok = bind_run_custom_rules(L, headers->policy, "source", subject, headers->control);
  lua_remove(L, subject);
  return ok;
}

// The error on top may have a place from its rule.
static bool needs_place(lua_State *L) {
  int error = lua_gettop(L);
  bool needs = !bind_field(L, error, "file");
  lua_settop(L, error);
  return needs;
}

// Replaces the error on top with that of the first line to which a rule objects.
static void place_objection(lua_State *L, Headers *headers) {
  const char *file = headers->file;
  size_t line = headers->line;
  for (size_t good = 0, bad = headers->lines; bad - good > 1 && needs_place(L);) {
    size_t middle = good + (bad - good) / 2;
    if (accepts(L, headers, middle)) {
      good = middle;
    } else {
      lua_remove(L, -2);
      bad = middle, file = headers->file, line = headers->line;
    }
  }
  if (!needs_place(L))
    return;
  bind_set_string(L, "file", file);
  bind_set_integer(L, "line", (lua_Integer)line);
  lua_pushfstring(L, "%s:%I: ", file, (lua_Integer)line);
  lua_getfield(L, -2, "message");
  lua_concat(L, 2);
  lua_setfield(L, -2, "message");
}

static Headers *push_headers(lua_State *L, int policy, int subject) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  Headers *headers = bind_scope(L, sizeof *headers, free_headers);
  *headers = (Headers){.policy = policy, .subject = subject};
  return headers;
}

static bool run_rules(lua_State *L, Headers *headers) {
  for (size_t i = 0; i < headers->files.count; i++)
    headers->lines += skip_lines(&(const char *){headers->files.items[i].value}, SIZE_MAX);
  // A rule that objects to blank headers too, such as a limit on length, is about the program
  // alone.
  headers->is_blanked = true;
  push_subject(L, headers, headers->lines);
  headers->control = lua_gettop(L);
  headers->is_blanked = false;
  if (headers->lines == 0 || accepts(L, headers, headers->lines))
    return true;
  place_objection(L, headers);
  return false;
}

bool bind_run_rules_on_files(lua_State *L, int policy, int subject, const Pairs *files) {
  Headers *headers = push_headers(L, policy, subject);
  pairs_set_all(&headers->files, files);
  return run_rules(L, headers);
}

bool bind_run_rules_on_headers(lua_State *L, int policy, int subject,
                               const Compilation *compilation) {
  Headers *headers = push_headers(L, policy, subject);
  Error error = {0};
  if (included_files(compilation, &compilation->manifest, &headers->files, NULL, &error))
    return run_rules(L, headers);
  bind_push_error(L, &error);
  return false;
}
