#include "data/files/csv.h"

#include "base/clock.h"

#define WRITE_STEP ((size_t)1 << 20)

static void add_columns(const Layout *layout, size_t start, const char *title,
                        CsvColumns *columns) {
  const Record *record = layout->record;
  if (!record)
    *LIST_ADD(columns) = (CsvColumn){mem_string(title), layout->type, start};
  for (size_t i = 0; record && i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    for (size_t k = 0; k < field->layout.count && columns->count <= CSV_MAX_RECORD_COLUMNS; k++) {
      Text inner = {0};
      // A spreadsheet would run a title such as "=A1" as a formula.
      const char *before = title ? "." : strchr("=+-@ ", field->name[0]) ? "'" : "";
      text_format(&inner, "%s%s%s", title ? title : "", before, field->name);
      if (field->layout.rank > 0)
        text_format(&inner, "[%zu]", k + 1);
      add_columns(&field->layout, start + field->offset + k * layout_element_size(&field->layout),
                  inner.data, columns);
      text_free(&inner);
    }
  }
}

bool csv_columns(const Layout *layout, CsvColumns *columns, Error *error) {
  add_columns(layout, 0, NULL, columns);
  return columns->count <= CSV_MAX_RECORD_COLUMNS ||
         FAIL(error, ERROR_LIMIT, "a record in CSV may have %zu columns", CSV_MAX_RECORD_COLUMNS);
}

void csv_columns_free(CsvColumns *columns) {
  for (size_t i = 0; i < columns->count; i++)
    free(columns->items[i].title);
  free(columns->items);
}

// glibc allocates nothing for this locale, so it cannot fail.
locale_t csv_begin_numbers(void) {
  return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void csv_end_numbers(locale_t before) {
  freelocale(uselocale(before));
}

static void add_title(const char *title, Text *out) {
  const char *quote = strpbrk(title, "\",;# ") ? "\"" : "";
  text_add(out, quote);
  for (; *title; title++)
    text_format(out, "%s%c", *title == '"' ? "\"" : "", *title);
  text_add(out, quote);
}

// As NumPy reads them: a bool is a digit, and an imaginary part ends in j.
static void add_number(ScalarType type, const char *data, Text *out) {
  Element bits = element_load(data, scalar_size(type), 0);
  if (type == SCALAR_BOOL)
    text_add(out, bits ? "1" : "0");
  else
    element_describe(type, bits, out);
  if (scalar_parts(type) > 1)
    out->data[out->size - 1] = 'j';
}

static bool write_lines(Save *save, const Array *array, const CsvColumns *columns, Error *error) {
  const Layout *layout = &array->layout;
  size_t per_line = layout->record || layout->rank < 2 ? 1 : layout->lengths[layout->rank - 1];
  Text text = {0};
  for (size_t k = 0; layout->record && k < columns->count; k++) {
    add_title(columns->items[k].title, &text);
    text_add(&text, k + 1 < columns->count ? "," : "\n");
  }
  bool ok = true;
  for (size_t i = 0; ok && i < layout->count && !save->failure; i++) {
    for (size_t k = 0; k < columns->count; k++) {
      const CsvColumn *column = &columns->items[k];
      add_number(column->type, array->data + i * layout_element_size(layout) + column->offset,
                 &text);
      text_add(&text, k + 1 < columns->count || (i + 1) % per_line != 0 ? "," : "\n");
    }
    if (text.size >= WRITE_STEP) {
      save_write(save, text.data, text.size);
      text_truncate(&text, 0);
      ok = interrupt_check(error);
    }
  }
  save_write(save, text_string(&text), text.size);
  text_free(&text);
  return ok;
}

bool csv_save(Save *save, const Array *array, Error *error) {
  CsvColumns columns = {0};
  locale_t before = csv_begin_numbers();
  bool ok =
      csv_columns(&array->layout, &columns, error) && write_lines(save, array, &columns, error);
  csv_end_numbers(before);
  csv_columns_free(&columns);
  return ok;
}
