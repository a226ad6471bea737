// The type of a struct with named fields, as the element of an array or buffer.
#pragma once

#include "data/layout.h"

#define RECORD_MAX_BYTES ((size_t)1 << 20)
#define RECORD_MAX_DEPTH 16
#define RECORD_MAX_ALIGNMENT ((size_t)4096)
// Of its name. This also keeps the header of its .npy file within the limit.
#define RECORD_MAX_NAME ((size_t)16384)

typedef struct {
  char *name;
  size_t offset;
  Layout layout;   // Of rank 0 unless the field is an array. It is never empty.
  bool is_swapped; // It was big-endian in the file that gave this record.
} RecordField;

// Reference-counted, and never changed once it is finished. Fields are in order of offset.
struct Record {
  size_t references, size, alignment, depth;
  LIST(RecordField) fields;
  char *name; // Says all that is compared: "record(tag: u8 at 0, v: f32[3] at 4; 16 bytes)".
};

Record *record_new(void);
// Copies the field. It fails unless the name is new and printable, and the field follows the last.
bool record_add(Record *record, const RecordField *field, Error *error);
// Fails unless there are fields, all within `size`. An `alignment` of 0 stands for the greatest of
// theirs, or for 1 if the fields or the size do not keep to that.
bool record_finish(Record *record, size_t size, size_t alignment, Error *error);
// These accept NULL.
Record *record_retain(Record *record);
void record_release(Record *record);

static inline bool record_equal(const Record *a, const Record *b) {
  return a == b || (a->size == b->size && strcmp(a->name, b->name) == 0);
}

// Fails with a `usage` error, and NULL, if there is none.
const RecordField *record_find(const Record *record, const char *name, Error *error);

// Calls `visit` for each field of scalars, at any depth, of the record that starts at `start`.
typedef void RecordVisitor(void *context, const RecordField *field, size_t offset);
void record_visit(const Record *record, size_t start, RecordVisitor *visit, void *context);

// Appends the first few elements in `data`, scalars or records, such as "{ 1, 2, 3 }".
void elements_describe(const Layout *layout, const char *data, Text *out);
// Appends such as "{ tag = 1, v = { 1, 2, 3 } }".
void record_describe(const Record *record, const char *data, Text *out);
