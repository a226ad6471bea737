#include "data/record.h"

// No field takes fewer characters of the name.
#define LEAST_NAME_PER_FIELD 12

Record *record_new(void) {
  Record *record = mem_zeroed(sizeof *record);
  record->references = record->depth = 1;
  return record;
}

static const RecordField *find(const Record *record, const char *name) {
  for (size_t i = 0; i < record->fields.count; i++)
    if (strcmp(record->fields.items[i].name, name) == 0)
      return &record->fields.items[i];
  return NULL;
}

static bool is_printable(const char *name) {
  for (const unsigned char *at = (const unsigned char *)name; *at; at++)
    if (*at < ' ' || *at == 0x7f)
      return false;
  return *name != '\0';
}

static bool too_large(Error *error) {
  return FAIL(error, ERROR_LIMIT, "a record may have at most %zu bytes", RECORD_MAX_BYTES);
}

static bool too_long(Error *error) {
  return FAIL(error, ERROR_LIMIT, "the names and types of a record's fields may take %zu bytes",
              RECORD_MAX_NAME);
}

// Until it is finished, a record's size is where its last field ends.
bool record_add(Record *record, const RecordField *field, Error *error) {
  size_t bytes = layout_bytes(&field->layout);
  size_t depth = field->layout.record ? field->layout.record->depth + 1 : 1;
  if (record->fields.count >= RECORD_MAX_NAME / LEAST_NAME_PER_FIELD ||
      strlen(field->name) > RECORD_MAX_NAME)
    return too_long(error);
  if (!is_printable(field->name))
    return FAIL(error, ERROR_USAGE, "a field's name must not be empty or have control characters");
  if (find(record, field->name))
    return FAIL(error, ERROR_USAGE, "two fields are called '%s'", field->name);
  if (bytes == 0)
    return FAIL(error, ERROR_USAGE, "the field '%s' has no elements", field->name);
  if (field->offset < record->size)
    return FAIL(error, ERROR_USAGE,
                "the field '%s' starts at byte %zu, but those before it take %zu", field->name,
                field->offset, record->size);
  if (field->offset > RECORD_MAX_BYTES || bytes > RECORD_MAX_BYTES - field->offset)
    return too_large(error);
  if (depth > RECORD_MAX_DEPTH)
    return FAIL(error, ERROR_LIMIT, "records may be nested at most %d deep", RECORD_MAX_DEPTH);
  RecordField *added = LIST_ADD(&record->fields);
  *added = *field;
  added->name = mem_string(field->name);
  record_retain(added->layout.record);
  record->size = field->offset + bytes;
  record->depth = depth > record->depth ? depth : record->depth;
  return true;
}

static size_t natural_alignment(const Record *record) {
  size_t greatest = 1;
  for (size_t i = 0; i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    size_t alignment = layout_alignment(&field->layout);
    if (field->offset % alignment != 0 || record->size % alignment != 0)
      return 1;
    greatest = alignment > greatest ? alignment : greatest;
  }
  return greatest;
}

static char *make_name(const Record *record) {
  Text name = {0};
  for (size_t i = 0; i < record->fields.count && name.size <= RECORD_MAX_NAME; i++) {
    const RecordField *field = &record->fields.items[i];
    text_format(&name, "%s%s: ", i ? ", " : "record(", field->name);
    if (field->layout.rank > 0)
      layout_describe(&field->layout, &name);
    else
      text_add(&name, layout_type_name(&field->layout));
    text_format(&name, " at %zu", field->offset);
  }
  text_format(&name, "; %zu bytes)", record->size);
  return text_take(&name);
}

bool record_finish(Record *record, size_t size, size_t alignment, Error *error) {
  if (record->fields.count == 0)
    return FAIL(error, ERROR_USAGE, "a record needs at least one field");
  if (size < record->size)
    return FAIL(error, ERROR_USAGE, "the fields take %zu bytes, more than the record's %zu",
                record->size, size);
  if (size > RECORD_MAX_BYTES)
    return too_large(error);
  if (alignment && size % alignment != 0)
    return FAIL(error, ERROR_USAGE, "the record's %zu bytes are no multiple of its alignment, %zu",
                size, alignment);
  record->size = size;
  record->alignment = alignment ? alignment : natural_alignment(record);
  record->name = make_name(record);
  return strlen(record->name) <= RECORD_MAX_NAME || too_long(error);
}

Record *record_retain(Record *record) {
  if (record)
    record->references++;
  return record;
}

void record_release(Record *record) {
  if (!record || --record->references > 0)
    return;
  for (size_t i = 0; i < record->fields.count; i++) {
    free(record->fields.items[i].name);
    record_release(record->fields.items[i].layout.record);
  }
  free(record->fields.items);
  free(record->name);
  free(record);
}

const RecordField *record_find(const Record *record, const char *name, Error *error) {
  const RecordField *field = find(record, name);
  if (!field)
    error_format(error, ERROR_USAGE, "there is no field '%s' in %s", name, record->name);
  return field;
}

void record_visit(const Record *record, size_t start, RecordVisitor *visit, void *context) {
  for (size_t i = 0; i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    const Record *inner = field->layout.record;
    if (!inner)
      visit(context, field, start + field->offset);
    for (size_t k = 0; inner && k < field->layout.count; k++)
      record_visit(inner, start + field->offset + k * inner->size, visit, context);
  }
}

static void describe_one(const Layout *layout, const char *data, size_t index, Text *out) {
  size_t size = layout_element_size(layout);
  if (layout->record)
    record_describe(layout->record, data + index * size, out);
  else
    element_describe(layout->type, element_load(data, size, index), out);
}

void elements_describe(const Layout *layout, const char *data, Text *out) {
  const size_t shown = 8;
  text_add(out, "{");
  for (size_t i = 0; i < layout->count && i < shown; i++) {
    text_add(out, i ? ", " : " ");
    describe_one(layout, data, i, out);
  }
  text_add(out, layout->count > shown ? ", ... }" : " }");
}

void record_describe(const Record *record, const char *data, Text *out) {
  for (size_t i = 0; i < record->fields.count; i++) {
    const RecordField *field = &record->fields.items[i];
    text_format(out, "%s %s = ", i ? "," : "{", field->name);
    if (field->layout.rank > 0)
      elements_describe(&field->layout, data + field->offset, out);
    else
      describe_one(&field->layout, data + field->offset, 0, out);
  }
  text_add(out, " }");
}
