#include "data/npy_header.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define DATA_ALIGNMENT 64

// Each of these takes a cursor into a string that ends with a NUL.

static void skip_spaces(const char **next) {
  *next += strspn(*next, " \t\r\n");
}

static bool take(const char **next, const char *token) {
  skip_spaces(next);
  if (!starts_with(*next, token))
    return false;
  *next += strlen(token);
  return true;
}

static bool take_string(const char **next, char *out, size_t room) {
  if (!take(next, "'") && !take(next, "\""))
    return false;
  const char *end = strchr(*next, (*next)[-1]);
  if (!end || (size_t)(end - *next) >= room)
    return false;
  size_t size = 0;
  for (; *next < end; ++*next)
    out[size++] = (char)(**next >= ' ' && **next <= '~' ? **next : '?');
  out[size] = '\0';
  ++*next;
  return true;
}

static bool malformed(Error *error) {
  return FAIL(error, ERROR_USAGE, "its .npy header is malformed");
}

static const char *dtype_family(char letter) {
  switch (letter) {
  case 'c':
  case 'f':
    return "extended-precision floats";
  case 'O':
    return "Python objects";
  case 'S':
  case 'U':
    return "strings";
  case 'm':
  case 'M':
    return "times";
  default:
    return "elements";
  }
}

static bool parse_dtype(const char **next, NpyHeader *header, Error *error) {
  if (take(next, "["))
    return FAIL(error, ERROR_USAGE, "it has a structured dtype; save each field as an array");
  char dtype[32];
  if (!take_string(next, dtype, sizeof dtype))
    return malformed(error);
  header->big_endian = dtype[0] == '>';
  const char *code = dtype + (strspn(dtype, "<>|=") > 0);
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    if (strcmp(code, scalar_rows[type].dtype) == 0) {
      header->layout.type = type;
      return true;
    }
  return FAIL(error, ERROR_USAGE,
              "it holds %s of dtype '%s'; convert them with astype to floats of 16 to 64 bits or "
              "to integers",
              dtype_family(code[0]), dtype);
}

static bool parse_order(const char **next, NpyHeader *header, Error *error) {
  header->fortran_order = take(next, "True");
  return header->fortran_order || take(next, "False") || malformed(error);
}

static bool parse_shape(const char **next, NpyHeader *header, Error *error) {
  Layout *layout = &header->layout;
  if (!take(next, "("))
    return malformed(error);
  for (bool more = true; !take(next, ")"); more = take(next, ",")) {
    if (!more || **next < '0' || **next > '9')
      return malformed(error);
    if (layout->rank == LAYOUT_MAX_RANK)
      return FAIL(error, ERROR_LIMIT, "it has more than %d dimensions", LAYOUT_MAX_RANK);
    char *end;
    layout->lengths[layout->rank++] = strtoull(*next, &end, 10);
    *next = end + (*end == 'L'); // Python 2 marked long integers so.
  }
  return true;
}

static bool parse_dictionary(const char *next, NpyHeader *header, Error *error) {
  static const struct {
    const char *key;
    bool (*parse)(const char **next, NpyHeader *header, Error *error);
  } entries[] = {{"descr", parse_dtype}, {"fortran_order", parse_order}, {"shape", parse_shape}};

  unsigned seen = 0;
  if (!take(&next, "{"))
    return malformed(error);
  for (bool more = true; !take(&next, "}"); more = take(&next, ",")) {
    char key[16];
    if (!more || !take_string(&next, key, sizeof key) || !take(&next, ":"))
      return malformed(error);
    size_t i = 0;
    while (i < COUNT_OF(entries) && strcmp(entries[i].key, key) != 0)
      i++;
    if (i == COUNT_OF(entries) || seen & 1U << i)
      return malformed(error);
    seen |= 1U << i;
    if (!entries[i].parse(&next, header, error))
      return false;
  }
  skip_spaces(&next);
  if (*next || seen != (1U << COUNT_OF(entries)) - 1)
    return malformed(error);
  return layout_measure(&header->layout, error);
}

static bool truncated(Error *error) {
  return FAIL(error, ERROR_USAGE, "it is truncated within its header");
}

bool npy_header_parse(const char *bytes, size_t size, NpyHeader *header, Error *error) {
  *header = (NpyHeader){0};
  if (size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0)
    return FAIL(error, ERROR_USAGE, "it is a zip archive, as .npz files are; unzip it first");
  if (memcmp(bytes, MAGIC, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0)
    return FAIL(error, ERROR_USAGE, "it is not a .npy file");
  if (size < MAGIC_SIZE + 6)
    return truncated(error);

  unsigned major = (unsigned char)bytes[MAGIC_SIZE], minor = (unsigned char)bytes[MAGIC_SIZE + 1];
  if (major < 1 || major > 3 || minor != 0)
    return FAIL(error, ERROR_USAGE, "it has version %u.%u of the .npy format, not 1.0, 2.0 or 3.0",
                major, minor);
  size_t width = major == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + width;
  size_t length = (size_t)element_load(bytes + MAGIC_SIZE + 2, width, 0);
  header->data_offset = start + length;
  if (header->data_offset > size)
    return size < NPY_MAX_HEADER ? truncated(error)
                                 : FAIL(error, ERROR_LIMIT, "its header is longer than 64 KiB");

  char *dictionary = mem_substring(bytes + start, length);
  bool ok = parse_dictionary(dictionary, header, error);
  free(dictionary);
  return ok;
}

void npy_header_format(const Layout *layout, Text *out) {
  Text dictionary = {0};
  text_format(&dictionary, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
              scalar_size(layout->type) == 1 ? '|' : '<', scalar_rows[layout->type].dtype);
  for (size_t i = 0; i < layout->rank; i++)
    text_format(&dictionary, "%s%zu", i ? ", " : "", layout->lengths[i]);
  text_add(&dictionary, layout->rank == 1 ? ",), }" : "), }");
  while ((MAGIC_SIZE + 4 + dictionary.size + 1) % DATA_ALIGNMENT != 0)
    text_add(&dictionary, " ");
  text_add(&dictionary, "\n");

  uint16_t length = (uint16_t)dictionary.size;
  text_add_bytes(out, MAGIC "\1\0", MAGIC_SIZE + 2);
  text_add_bytes(out, &length, sizeof length);
  text_add_bytes(out, dictionary.data, dictionary.size);
  text_free(&dictionary);
}
