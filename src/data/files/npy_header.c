#include "data/files/npy.h"

#define MAGIC_SIZE (sizeof NPY_MAGIC - 1)
#define DATA_ALIGNMENT 64
// NumPy itself refuses more than 10,000 bytes by default.
#define MAX_DICTIONARY ((size_t)65536)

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

// Python spells a no-break space \xa0, and a byte-order mark \ufeff. This stops on the last digit.
static bool take_code_point(const char **next, Text *out) {
  size_t count = **next == 'x' ? 2 : 4;
  char digits[5] = {0};
  if (strspn(*next + 1, "0123456789abcdef") < count)
    return false;
  unsigned code = (unsigned)strtoul(memcpy(digits, *next + 1, count), NULL, 16);
  *next += count;
  if (code < 0x800)
    text_format(out, "%c%c", 0xc0 | code >> 6, 0x80 | (code & 0x3f));
  else
    text_format(out, "%c%c%c", 0xe0 | code >> 12, 0x80 | (code >> 6 & 0x3f), 0x80 | (code & 0x3f));
  // Below are control characters, and between are halves of UTF-16 pairs.
  return code >= 0xa0 && (code < 0xd800 || code > 0xdfff);
}

static bool take_string(const char **next, Text *out) {
  if (!take(next, "'") && !take(next, "\""))
    return false;
  for (char quote = (*next)[-1]; **next != quote; ++*next) {
    bool is_escape = **next == '\\';
    *next += is_escape;
    if (**next && (!is_escape || strchr("\\'\"", **next)))
      text_add_bytes(out, *next, 1);
    else if ((**next != 'x' && **next != 'u') || !take_code_point(next, out))
      return false;
  }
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

static bool parse_lengths(const char **next, Layout *layout, Error *error) {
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

// Where `padding` is not NULL, raw bytes are no type, and it gets their count.
static bool find_scalar(const char *dtype, RecordField *field, size_t *padding, Error *error) {
  const char *code = dtype + (strspn(dtype, "<>|=") > 0);
  field->is_swapped = dtype[0] == '>';
  if (padding && code[0] == 'V') {
    *padding = strtoull(code + 1, NULL, 10);
    return (*padding > 0 && *padding <= RECORD_MAX_BYTES) || malformed(error);
  }
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    if (strcmp(code, scalar_rows[type].dtype) == 0) {
      field->layout.type = type;
      return true;
    }
  return FAIL(error, ERROR_USAGE,
              "it holds %s of dtype '%.32s'; convert them with astype to numbers "
              "whose parts have at most 64 bits",
              dtype_family(code[0]), dtype);
}

static bool parse_record(const char **next, Record *record, int depth, Error *error);

// The caller releases the field's record.
static bool parse_type(const char **next, RecordField *field, size_t *padding, int depth,
                       Error *error) {
  if (take(next, "[")) {
    field->layout.record = record_new();
    return parse_record(next, field->layout.record, depth + 1, error);
  }
  Text dtype = {0};
  bool ok = take_string(next, &dtype) ? find_scalar(text_string(&dtype), field, padding, error)
                                      : malformed(error);
  text_free(&dtype);
  return ok;
}

// A name may follow a title, in a pair.
static bool take_name(const char **next, Text *name) {
  if (!take(next, "("))
    return take_string(next, name);
  bool has_title = take_string(next, name) && take(next, ",");
  text_truncate(name, 0);
  return has_title && take_string(next, name) && take(next, ")");
}

// Adds a field at `*offset`, or passes over padding, which has no name.
static bool parse_field(const char **next, Record *record, size_t *offset, int depth,
                        Error *error) {
  Text name = {0};
  RecordField field = {.offset = *offset};
  size_t padding = 0;
  bool ok = ((take(next, "(") && take_name(next, &name) && take(next, ",")) || malformed(error)) &&
            parse_type(next, &field, name.size ? NULL : &padding, depth, error) &&
            (padding || !take(next, ",") || parse_lengths(next, &field.layout, error)) &&
            (take(next, ")") || malformed(error));
  field.name = (char *)text_string(&name);
  if (ok && !padding)
    ok = layout_measure(&field.layout, error) && record_add(record, &field, error);
  *offset = padding ? *offset + padding : record->size;
  record_release(field.layout.record);
  text_free(&name);
  return ok;
}

static bool parse_record(const char **next, Record *record, int depth, Error *error) {
  if (depth > RECORD_MAX_DEPTH)
    return FAIL(error, ERROR_LIMIT, "its records are nested more than %d deep", RECORD_MAX_DEPTH);
  size_t offset = 0;
  for (bool more = true; !take(next, "]"); more = take(next, ","))
    if (more ? !parse_field(next, record, &offset, depth, error) : !malformed(error))
      return false;
  return record_finish(record, offset, 0, error);
}

static bool parse_dtype(const char **next, NpyHeader *header, Error *error) {
  RecordField whole = {0};
  bool ok = parse_type(next, &whole, NULL, 0, error);
  header->layout.type = whole.layout.type;
  header->layout.record = whole.layout.record;
  header->big_endian = whole.is_swapped;
  return ok;
}

static bool parse_order(const char **next, NpyHeader *header, Error *error) {
  header->fortran_order = take(next, "True");
  return header->fortran_order || take(next, "False") || malformed(error);
}

static bool parse_shape(const char **next, NpyHeader *header, Error *error) {
  return parse_lengths(next, &header->layout, error);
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
    Text key = {0};
    bool has_key = more && take_string(&next, &key) && take(&next, ":");
    size_t i = 0;
    while (i < COUNT_OF(entries) && strcmp(entries[i].key, text_string(&key)) != 0)
      i++;
    text_free(&key);
    if (!has_key || i == COUNT_OF(entries) || seen & 1U << i)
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

// Before version 3.0 the text is Latin-1.
static bool parse_text(const Text *text, bool is_utf8, NpyHeader *header, Error *error) {
  Text utf8 = {0};
  for (size_t i = 0; i < text->size; i++) {
    unsigned char byte = (unsigned char)text->data[i];
    if (is_utf8 || byte < 0x80)
      text_add_bytes(&utf8, &byte, 1);
    else
      text_format(&utf8, "%c%c", 0xc0 | byte >> 6, 0x80 | (byte & 0x3f));
  }
  bool ok = parse_dictionary(text_string(&utf8), header, error);
  text_free(&utf8);
  return ok;
}

static bool read_dictionary(const ByteSource *source, NpyHeader *header, Error *error) {
  char start[MAGIC_SIZE + 6];
  size_t size = source->size < MAGIC_SIZE + 2 ? source->size : MAGIC_SIZE + 2;
  if (!source->read(source->from, 0, start, size, error))
    return false;
  if (memcmp(start, NPY_MAGIC, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0)
    return FAIL(error, ERROR_USAGE, "it is not a .npy file");
  if (source->size < sizeof start)
    return truncated(error);

  unsigned major = (unsigned char)start[MAGIC_SIZE], minor = (unsigned char)start[MAGIC_SIZE + 1];
  if (major < 1 || major > 3 || minor != 0)
    return FAIL(error, ERROR_USAGE, "it has version %u.%u of the .npy format, not 1.0, 2.0 or 3.0",
                major, minor);
  size_t width = major == 1 ? 2 : 4;
  if (!source->read(source->from, size, start + size, width, error))
    return false;
  size_t length = (size_t)element_load(start + size, width, 0);
  header->data_offset = size + width + length;
  if (header->data_offset > source->size)
    return truncated(error);
  if (length > MAX_DICTIONARY)
    return FAIL(error, ERROR_LIMIT, "its header is longer than 64 KiB");

  Text text = {0};
  bool ok = source->read(source->from, size + width, text_extend(&text, length), length, error) &&
            parse_text(&text, major == 3, header, error);
  text_free(&text);
  return ok;
}

bool npy_header_read(const ByteSource *source, NpyHeader *header, Error *error) {
  *header = (NpyHeader){0};
  if (!read_dictionary(source, header, error))
    return false;
  size_t needed = layout_bytes(&header->layout), left = source->size - header->data_offset;
  return needed <= left ||
         FAIL(error, ERROR_USAGE, "it is truncated: its shape needs %zu bytes, and it has %zu",
              needed, left);
}

static void format_lengths(const Layout *layout, Text *out) {
  text_add(out, "(");
  for (size_t i = 0; i < layout->rank; i++)
    text_format(out, "%s%zu", i ? ", " : "", layout->lengths[i]);
  text_add(out, layout->rank == 1 ? ",)" : ")");
}

static void format_padding(size_t size, Text *out) {
  if (size > 0)
    text_format(out, "('', '|V%zu'), ", size);
}

static void format_type(const Layout *layout, Text *out) {
  const Record *record = layout->record;
  if (!record) {
    text_format(out, "'%c%s'", scalar_size(layout->type) == 1 ? '|' : '<',
                scalar_rows[layout->type].dtype);
    return;
  }
  size_t end = 0;
  text_add(out, "[");
  for (size_t i = 0; i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    format_padding(field->offset - end, out);
    text_add(out, "('");
    for (const char *at = field->name; *at; at++)
      text_format(out, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
    text_add(out, "', ");
    format_type(&field->layout, out);
    if (field->layout.rank > 0) {
      text_add(out, ", ");
      format_lengths(&field->layout, out);
    }
    text_add(out, "), ");
    end = field->offset + layout_bytes(&field->layout);
  }
  format_padding(record->size - end, out);
  text_add(out, "]");
}

void npy_header_format(const Layout *layout, Text *out) {
  Text dictionary = {0};
  text_add(&dictionary, "{'descr': ");
  format_type(layout, &dictionary);
  text_add(&dictionary, ", 'fortran_order': False, 'shape': ");
  format_lengths(layout, &dictionary);
  text_add(&dictionary, ", }");
  bool is_ascii = true;
  for (size_t i = 0; i < dictionary.size; i++)
    is_ascii &= (unsigned char)dictionary.data[i] < 0x80;
  size_t width = is_ascii ? 2 : 4;
  while ((MAGIC_SIZE + 2 + width + dictionary.size + 1) % DATA_ALIGNMENT != 0)
    text_add(&dictionary, " ");
  text_add(&dictionary, "\n");

  text_add_bytes(out, is_ascii ? NPY_MAGIC "\1" : NPY_MAGIC "\3", MAGIC_SIZE + 2);
  text_add_bytes(out, &dictionary.size, width);
  text_add_bytes(out, dictionary.data, dictionary.size);
  text_free(&dictionary);
}
