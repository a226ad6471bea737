// Reads numbers from CSV. Nothing is guessed: what else a file has, an option must pass over.
#include "data/files/csv.h"

#include "base/clock.h"

#include <math.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST_CELL ((size_t)65536)

typedef struct {
  const char *next; // In text that ends with a NUL.
  size_t line;
  char delimiter;
} Cursor;

static bool is_line_end(char c) {
  return c == '\n' || c == '\r' || c == '\0';
}

static bool is_blank(const Cursor *cursor, char c) {
  return (c == ' ' || c == '\t') && (c != cursor->delimiter || c == ' ');
}

static void skip_blanks(Cursor *cursor) {
  while (is_blank(cursor, *cursor->next))
    cursor->next++;
}

static void skip_line(Cursor *cursor) {
  cursor->next += strcspn(cursor->next, "\r\n");
  cursor->next += starts_with(cursor->next, "\r\n") ? 2 : *cursor->next != '\0';
  cursor->line++;
}

// Passes over rows of empty cells, and comments as NumPy writes them. A spreadsheet's #N/A is none.
static bool find_row(Cursor *cursor) {
  for (; *cursor->next; skip_line(cursor)) {
    const char *at = cursor->next;
    while (is_blank(cursor, *at) || *at == cursor->delimiter)
      at++;
    bool is_comment = *at == '#' && at == cursor->next && (at[1] == ' ' || is_line_end(at[1]));
    if (!is_line_end(*at) && !is_comment)
      return true;
  }
  return false;
}

static void add_byte(Text *cell, const char *byte) {
  if (cell->size <= LONGEST_CELL)
    text_add_bytes(cell, byte, 1);
}

// Takes what is between the quotes. If they are not closed, or more follows, one stays in the cell,
// which is then no number.
static void take_quoted(Cursor *cursor, Text *cell) {
  const char *at = cursor->next + 1;
  for (; !is_line_end(*at) && (*at != '"' || *++at == '"'); at++)
    add_byte(cell, at);
  bool is_closed = at > cursor->next + 1 && at[-1] == '"';
  cursor->next = at;
  at += strspn(at, cursor->delimiter == ' ' ? "" : " ");
  if (!is_closed || !(is_line_end(*at) || *at == cursor->delimiter))
    add_byte(cell, "\"");
}

// Takes a cell, less the blanks around it. Gives whether another follows in the row, which may end
// with a delimiter.
static bool take_cell(Cursor *cursor, Text *cell) {
  text_truncate(cell, 0);
  skip_blanks(cursor);
  if (*cursor->next == '"')
    take_quoted(cursor, cell);
  size_t kept = cell->size;
  for (; !is_line_end(*cursor->next) && *cursor->next != cursor->delimiter; cursor->next++) {
    add_byte(cell, cursor->next);
    kept = is_blank(cursor, *cursor->next) ? kept : cell->size;
  }
  text_truncate(cell, kept);
  cursor->next += *cursor->next == cursor->delimiter;
  skip_blanks(cursor);
  return !is_line_end(*cursor->next);
}

// Gives what follows the number, or NULL. A long double holds every 64-bit integer.
static const char *parse_real(const char *text, ScalarType type, Element *bits) {
  char *end;
  Number number = {.kind = NUMBER_REAL};
  if (scalar_is_float(type)) {
    number.real = type == SCALAR_F32 ? strtof(text, &end) : strtod(text, &end);
  } else {
    long double whole = strtold(text, &end);
    if (!(whole >= -0x1p63L && whole < 0x1p64L) || whole != truncl(whole))
      return NULL;
    number = whole < 0 ? (Number){.kind = NUMBER_SIGNED, .integer = (int64_t)whole}
                       : (Number){.kind = NUMBER_UNSIGNED, .natural = (uint64_t)whole};
  }
  return end != text && element_encode(type, number, bits) ? end : NULL;
}

// Takes 1, 2j, 1+2j and (1+2j), also with i.
static bool parse_complex(const char *text, ScalarType part, Element *bits) {
  bool has_brackets = *text == '(';
  Element first = 0, second = 0;
  const char *rest = parse_real(text + has_brackets, part, &first);
  bool is_pair = rest && (*rest == '+' || *rest == '-');
  rest = is_pair ? parse_real(rest, part, &second) : rest;
  bool is_imaginary = rest && (*rest == 'j' || *rest == 'i');
  size_t shift = 8 * scalar_size(part);
  *bits = is_imaginary && !is_pair ? first << shift : first | second << shift;
  return rest && (is_imaginary || !is_pair) &&
         strcmp(rest + is_imaginary, has_brackets ? ")" : "") == 0;
}

static bool parse_cell(const char *text, ScalarType type, Element *bits) {
  if (scalar_parts(type) > 1)
    return parse_complex(text, scalar_part(type), bits);
  *bits = strcasecmp(text, "true") == 0;
  if (type == SCALAR_BOOL && (*bits || strcasecmp(text, "false") == 0))
    return true;
  const char *rest = parse_real(text, type, bits);
  return rest && !*rest;
}

// An f64 is the default, but would silently change a long identifier or a count.
static bool is_inexact_integer(const char *text) {
  const char *digits = text + (*text == '-');
  size_t count = strspn(digits, "0123456789");
  return count > 15 && count <= 20 && !digits[count] && strtold(text, NULL) != strtod(text, NULL);
}

typedef struct {
  const Layout *type;
  bool has_type;
  CsvColumns columns;
  Text cell;
  size_t rows, width; // In cells.
} Table;

static bool read_cell(Table *table, size_t line, size_t column, char *row, Error *error) {
  const CsvColumn *scalar = &table->columns.items[column % table->columns.count];
  const char *text = text_string(&table->cell);
  Element bits;
  if (table->cell.size > LONGEST_CELL || !parse_cell(text, scalar->type, &bits))
    return FAIL(error, ERROR_USAGE, "line %zu, column %zu has '%.40s', which is no %s value%s",
                line, column + 1, text, scalar_name(scalar->type),
                strpbrk(text, ";\t|") ? "; give the delimiter, as in { delimiter = \";\" }"
                : strchr(text, ',')   ? "; a number has a decimal point, and no comma"
                : table->rows == 0    ? "; pass over a title with { skip = lines }"
                                      : "");
  if (!table->has_type && is_inexact_integer(text))
    return FAIL(error, ERROR_USAGE,
                "line %zu, column %zu has %s, which f64 would round; give a type", line, column + 1,
                text);
  size_t size = scalar_size(scalar->type);
  if (row)
    element_store(row + (table->type->record ? scalar->offset : column * size), size, 0, bits);
  return true;
}

static bool read_titles(Table *table, Cursor *cursor, Error *error) {
  bool more = find_row(cursor);
  for (size_t i = 0; i < table->columns.count; i++) {
    text_truncate(&table->cell, 0);
    more = more && take_cell(cursor, &table->cell);
    if (strcmp(text_string(&table->cell), table->columns.items[i].title) != 0)
      return FAIL(error, ERROR_USAGE, "line %zu, column %zu must have the title '%s', not '%.40s'",
                  cursor->line, i + 1, table->columns.items[i].title, text_string(&table->cell));
  }
  table->width = table->columns.count;
  skip_line(cursor);
  return !more || FAIL(error, ERROR_USAGE, "it has more titles than the record has fields");
}

// Without `data`, it counts the rows and reads only the first, so that a title is named as such.
static bool read_rows(Table *table, Cursor cursor, char *data, Error *error) {
  size_t row_bytes = layout_element_size(table->type) * (table->type->record ? 1 : table->width);
  for (table->rows = 0; find_row(&cursor); skip_line(&cursor), table->rows++) {
    size_t count = 0;
    char *row = data ? data + table->rows * row_bytes : NULL;
    for (bool more = true; more; count++) {
      more = take_cell(&cursor, &table->cell);
      if ((data || table->rows == 0) && !read_cell(table, cursor.line, count, row, error))
        return false;
    }
    table->width = table->width ? table->width : count;
    if (count != table->width)
      return FAIL(error, ERROR_USAGE, "line %zu has %zu values, where those before it have %zu",
                  cursor.line, count, table->width);
    if (!interrupt_check(error))
      return false;
  }
  return true;
}

static bool read_table(Table *table, const char *text, const LoadOptions *options,
                       FileContents *contents, Error *error) {
  Cursor cursor = {text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), 1,
                   options->delimiter};
  if (!cursor.delimiter)
    cursor.delimiter = ',';
  while (cursor.line <= options->skip && *cursor.next)
    skip_line(&cursor);
  if (!csv_columns(table->type, &table->columns, error) ||
      (table->type->record && !read_titles(table, &cursor, error)) ||
      !read_rows(table, cursor, NULL, error))
    return false;
  if (table->width == 0 && !options->shape)
    return FAIL(error, ERROR_USAGE, "it has no numbers; if that is right, give { shape = { 0 } }");
  Layout layout = layout_flat_like(table->type, table->rows);
  if (table->width > table->columns.count)
    layout.lengths[layout.rank++] = table->width;
  Array *array =
      layout_measure(&layout, error) ? contents_add_zeros(contents, &layout, error) : NULL;
  return array && read_rows(table, cursor, array->data, error);
}

bool csv_load(InputFile *file, const LoadOptions *options, FileContents *contents, Error *error) {
  const Layout bytes = layout_flat(SCALAR_U8, file->size + 1), doubles = {.type = SCALAR_F64};
  Table table = {.type = options->type ? options->type : &doubles, .has_type = options->type};
  Array *text = array_new(&bytes, error);
  locale_t before = csv_begin_numbers();
  bool ok = text && input_read(file, 0, text->data, file->size, error) &&
            (strlen(text->data) == file->size ||
             FAIL(error, ERROR_USAGE, "it has a NUL byte, as UTF-16 text has; save it as UTF-8")) &&
            read_table(&table, text->data, options, contents, error);
  csv_end_numbers(before);
  csv_columns_free(&table.columns);
  text_free(&table.cell);
  array_release(text);
  return ok;
}
