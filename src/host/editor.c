// The REPL's line editor, on libedit. One is made at first use, and lasts as long as the process.
#include "base/save.h"
#include "bind/bind.h"
#include "host/host.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#define HISTORY_ENTRIES 1000

static EditLine *editor;
static History *entries;

// The arguments of the read_line in progress, for libedit's callbacks.
enum {
  PROMPT_ARGUMENT = 1,
  COMPLETE_ARGUMENT
};
static lua_State *reader;
static const char *prompt;
static bool cancelled;

static char *current_prompt(EditLine *unused) {
  (void)unused;
  return (char *)prompt;
}

// An error in the completer must not unwind through libedit, so it only beeps.
static unsigned char complete(EditLine *line_editor, int key) {
  (void)key;
  lua_State *L = reader;
  const LineInfo *line = el_line(line_editor);
  int top = lua_gettop(L);
  unsigned char outcome = CC_ERROR;
  lua_pushvalue(L, COMPLETE_ARGUMENT);
  lua_pushlstring(L, line->buffer, (size_t)(line->cursor - line->buffer));
  if (lua_pcall(L, 1, 2, 0) == LUA_OK && lua_type(L, -2) == LUA_TSTRING) {
    el_insertstr(line_editor, lua_tostring(L, -2));
    outcome = CC_REFRESH;
    if (lua_type(L, -1) == LUA_TSTRING) {
      printf("\n%s", lua_tostring(L, -1));
      outcome = CC_REDISPLAY;
    }
  }
  lua_settop(L, top);
  return outcome;
}

static unsigned char cancel(EditLine *line_editor, int key) {
  (void)line_editor;
  (void)key;
  cancelled = true;
  return CC_EOF;
}

static void open_editor(void) {
  if (editor)
    return;
  // libedit drops what the locale cannot decode, and Lua source is UTF-8 in every locale.
  setlocale(LC_CTYPE, "C.UTF-8");
  HistEvent event;
  entries = history_init();
  history(entries, &event, H_SETSIZE, HISTORY_ENTRIES);
  history(entries, &event, H_SETUNIQUE, 1);
  editor = el_init("gpulua", stdin, stdout, stderr);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, entries);
  el_set(editor, EL_PROMPT, current_prompt);
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_ADDFN, "complete", "Complete the word before the cursor", complete);
  el_set(editor, EL_ADDFN, "cancel", "Drop the entry", cancel);
  el_set(editor, EL_BIND, "^C", "cancel", NULL);
  el_set(editor, EL_BIND, "^I", "complete", NULL);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
  el_source(editor, NULL);
}

static void ignore_signal(int number) {
  (void)number;
}

// libedit would show the prompt first, and a key typed just then would be echoed twice. Ctrl-C
// becomes a key, since libedit misses a signal that arrives between two reads. el_gets undoes both.
static void take_terminal(void) {
  el_set(editor, EL_PREP_TERM, 1);
  struct termios mode;
  if (tcgetattr(STDIN_FILENO, &mode) == 0 && !(mode.c_lflag & ICANON)) {
    mode.c_cc[VINTR] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
}

static int read_line(lua_State *L) {
  prompt = bind_check_string(L, PROMPT_ARGUMENT, "prompt");
  reader = L;
  open_editor();
  fflush(stdout);

  // At the prompt, a SIGINT only has to break the read.
  struct sigaction quiet = {.sa_handler = ignore_signal}, previous;
  sigaction(SIGINT, &quiet, &previous);
  take_terminal();
  cancelled = false;
  int count = 0;
  const char *line = el_gets(editor, &count);
  cancelled = cancelled || (!line && count < 0 && errno == EINTR);
  sigaction(SIGINT, &previous, NULL);

  if (!line || cancelled) {
    lua_pushnil(L);
    lua_pushboolean(L, cancelled);
    return 2;
  }
  size_t size = strlen(line);
  lua_pushlstring(L, line, size - (size > 0 && line[size - 1] == '\n'));
  return 1;
}

static int call_history(lua_State *L, int operation, const char *what) {
  const char *argument = bind_check_string(L, 1, what);
  open_editor();
  HistEvent event;
  history(entries, &event, operation, argument);
  return 0;
}

static int add_history(lua_State *L) {
  return call_history(L, H_ENTER, "entry");
}

static int load_history(lua_State *L) {
  return call_history(L, H_LOAD, "path");
}

static int save_history(lua_State *L) {
  const char *path = bind_check_string(L, 1, "path");
  open_editor();
  // libedit would empty the file first and ignore errors. It needs a stream with a descriptor.
  FILE *copy = fdopen(memfd_create("history", MFD_CLOEXEC), "w+");
  if (!copy)
    return luaL_fileresult(L, false, path);
  HistEvent event;
  bool ok = history(entries, &event, H_SAVE_FP, copy) >= 0 && fflush(copy) == 0;
  rewind(copy);
  Save save = {.failure = ok ? 0 : errno};
  if (ok)
    save_begin_with_mode(&save, path, 0600);
  char chunk[BUFSIZ];
  for (size_t size; (size = fread(chunk, 1, sizeof chunk, copy)) > 0;)
    save_write(&save, chunk, size);
  (void)fclose(copy);
  return luaL_fileresult(L, save_finish(&save), path);
}

void host_open_editor(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"add_history", add_history},
      {"load_history", load_history},
      {"read_line", read_line},
      {"save_history", save_history},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
