#include "cache/settings.h"

#include "base/file.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define DEFAULT_SIZE_LIMIT ((uint64_t)2 << 30)
#define DEFAULT_PORT 6379

const char *const cache_mode_names[] = {"on", "off", "readonly", "require", NULL};

// An empty variable counts as unset.
static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}

// Unlike strtod, this does not depend on the locale.
static double parse_decimal(const char **text) {
  double value = 0, scale = 1;
  for (; isdigit((unsigned char)**text); ++*text)
    value = value * 10 + (**text - '0');
  if (**text == '.')
    for (++*text; isdigit((unsigned char)**text); ++*text)
      value += (**text - '0') * (scale /= 10);
  return value;
}

bool parse_size(const char *text, const char *what, uint64_t *size, Error *error) {
  static const char units[] = "KMGT";
  const char *rest = text;
  double value = parse_decimal(&rest);
  rest += *rest == ' ';
  const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
  if (unit) {
    value *= (double)((uint64_t)1 << (10 * (unit - units + 1)));
    rest += rest[1] == 'i' || rest[1] == 'I' ? 2 : 1;
  }
  if (!isdigit((unsigned char)*text) || (*rest && strcasecmp(rest, "B") != 0) || value >= 0x1p62)
    return FAIL(error, ERROR_USAGE, "%s must be a size such as 500M or 2G, not \"%s\"", what, text);
  *size = (uint64_t)value;
  return true;
}

static void read_mode(Settings *settings) {
  const char *name = variable("GPULUA_CACHE");
  if (!name)
    return;
  for (CacheMode mode = CACHE_ON; cache_mode_names[mode]; mode++)
    if (strcasecmp(cache_mode_names[mode], name) == 0) {
      settings->mode = mode;
      return;
    }
  error_format(&settings->malformed, ERROR_USAGE,
               "GPULUA_CACHE must be on, off, readonly or require, not \"%s\"", name);
}

static char *find_directory(void) {
  const char *chosen = variable("GPULUA_CACHE_DIR");
  const char *caches = variable("XDG_CACHE_HOME");
  const char *home = variable("HOME");
  if (chosen)
    return file_absolute_path(chosen);
  // The XDG specification says to ignore a relative path.
  if (caches && caches[0] == '/')
    return mem_format("%s/gpulua", caches);
  return home ? mem_format("%s/.cache/gpulua", home) : NULL;
}

static void read_bundles(Strings *bundles) {
  char *list = mem_string(variable("GPULUA_BUNDLES"));
  for (char *rest = list; rest;) {
    const char *path = strsep(&rest, ":");
    if (*path)
      strings_adopt(bundles, file_absolute_path(path));
  }
  free(list);
}

static char *percent_decode(const char *start, const char *end) {
  Text decoded = {0};
  for (; start < end; start++) {
    char byte = *start;
    if (byte == '%' && end - start > 2 && isxdigit((unsigned char)start[1]) &&
        isxdigit((unsigned char)start[2])) {
      byte = (char)strtol((char[]){start[1], start[2], '\0'}, NULL, 16);
      start += 2;
    }
    text_add_bytes(&decoded, &byte, 1);
  }
  return text_take(&decoded);
}

// As for redis-cli, a single word is a password. Gives what follows the credentials.
static const char *read_credentials(Server *server, const char *text) {
  const char *at = strrchr(text, '@');
  if (!at)
    return text;
  const char *colon = memchr(text, ':', (size_t)(at - text));
  if (colon && colon > text)
    server->user = percent_decode(text, colon);
  server->password = percent_decode(colon ? colon + 1 : text, at);
  return at + 1;
}

// The digits after `mark`, if the text starts with it; otherwise NULL.
static char *read_number(const char **text, char mark) {
  if (**text != mark)
    return NULL;
  size_t size = strspn(++*text, "0123456789");
  *text += size;
  return size ? mem_substring(*text - size, size) : NULL;
}

static bool read_location(Server *server, const char *text) {
  bool bracketed = *text == '[';
  text += bracketed;
  size_t size = strcspn(text, bracketed ? "]" : ":/?# ");
  server->host = mem_substring(text, size);
  text += size;
  if (size == 0 || (bracketed && *text++ != ']'))
    return false;
  char *port = read_number(&text, ':');
  unsigned long number = port ? strtoul(port, NULL, 10) : DEFAULT_PORT;
  free(port);
  server->database = read_number(&text, '/');
  if (*text || number > UINT16_MAX)
    return false;
  server->port = (int)number;
  server->address = mem_format(bracketed ? "[%s]:%d" : "%s:%d", server->host, server->port);
  return true;
}

static bool has_scheme(const char *url, const char *scheme) {
  return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

static bool read_server(Server *server, const char *url, Error *error) {
  if (has_scheme(url, "rediss://") || has_scheme(url, "valkeys://"))
    return FAIL(
        error, ERROR_USAGE,
        "GPULUA_REMOTE asks for TLS, which gpulua does not speak; use redis:// to a tunnel");
  return ((has_scheme(url, "redis://") || has_scheme(url, "valkey://")) &&
          read_location(server, read_credentials(server, strchr(url, '/') + 2))) ||
         FAIL(error, ERROR_USAGE,
              "GPULUA_REMOTE must have the form redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
}

void cache_settings_read(Settings *settings) {
  read_mode(settings);
  settings->size_limit = DEFAULT_SIZE_LIMIT;
  const char *size = variable("GPULUA_CACHE_SIZE"), *url = variable("GPULUA_REMOTE");
  if (size)
    parse_size(size, "GPULUA_CACHE_SIZE", &settings->size_limit, &settings->malformed);
  settings->directory = find_directory();
  read_bundles(&settings->bundles);
  if (url && settings->mode != CACHE_OFF && settings->malformed.kind == ERROR_NONE)
    read_server(&settings->server, url, &settings->malformed);
  settings->remote_secret = mem_string(variable("GPULUA_REMOTE_KEY"));
}

void cache_settings_free(Settings *settings) {
  const Server *server = &settings->server;
  char *owned[] = {settings->directory, settings->remote_secret, server->address, server->host,
                   server->user,        server->password,        server->database};
  for (size_t i = 0; i < COUNT_OF(owned); i++)
    free(owned[i]);
  strings_free(&settings->bundles);
  error_free(&settings->malformed);
}
