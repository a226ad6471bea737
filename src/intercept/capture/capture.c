#include "intercept/capture/capture.h"

#include "base/file.h"
#include "intercept/capture/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// lua/gpulua/replay/record.lua reads this version.
#define FORMAT_VERSION 1
#define NOT_A_MEMBER SIZE_MAX

typedef struct {
  const char *kind;
  Text bytes;
  size_t local_bytes;
  char *settings;
} Argument;

typedef struct {
  size_t argument, at;
  CapturePointer to;
} Reference;

typedef struct {
  DigestHex before, after;
} Contents;

struct Capture {
  int64_t number;
  int64_t reserved, added; // Bytes that count against the limit, and those of them now on disk.
  char *backend, *kernel, *device, *problem;
  CaptureProgram program;
  Text program_json;
  CaptureRange range;
  LIST(Argument) arguments;
  LIST(Reference) references;
  LIST(CaptureRegion) regions;
  Contents *contents; // For each region.
  bool has_before, has_after, is_uncounted;
};

void capture_program_free(CaptureProgram *program) {
  text_free(&program->source);
  pairs_free(&program->headers);
  strings_free(&program->options);
}

// gpulua's JSON takes a plain "NaN" or "Infinity" for a number.
static void put_string(Text *out, const char *before, const char *string) {
  text_format(out, "%s\"", before);
  bool is_special = strcmp(string, "NaN") == 0 || strcmp(string, "Infinity") == 0;
  for (const unsigned char *c = (const unsigned char *)string; *c; c++)
    text_format(out, is_special || *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  text_add(out, "\"");
}

static void put_sizes(Text *out, const char *name, const size_t *sizes, unsigned count) {
  text_format(out, ", \"%s\": [", name);
  for (unsigned i = 0; i < count; i++)
    text_format(out, "%s%zu", i ? ", " : "", sizes[i]);
  text_add(out, "]");
}

static void put_range(Text *out, const CaptureRange *range) {
  text_format(out, ",\n  \"range\": {\"shared\": %zu", range->shared_bytes);
  put_sizes(out, "global", range->global, range->dimensions);
  if (range->group[0])
    put_sizes(out, "group", range->group, range->dimensions);
  if (range->offset[0] || range->offset[1] || range->offset[2])
    put_sizes(out, "offset", range->offset, range->dimensions);
  text_add(out, "}");
}

static CaptureRegion *region_of(const Capture *capture, const CapturePointer *pointer) {
  CaptureRegion *region = &capture->regions.items[capture->regions.count - 1];
  while (region->allocation != pointer->allocation || region->start > pointer->start)
    region--;
  return region;
}

static void put_reference(Text *out, const Capture *capture, const Reference *reference) {
  const CapturePointer *to = &reference->to;
  const CaptureRegion *region = region_of(capture, to);
  text_format(out, "{\"region\": %td, \"offset\": %zu", region - capture->regions.items + 1,
              to->target - region->start);
  if (!to->is_address)
    text_format(out, ", \"size\": %zu", to->start + to->size - to->target);
  if (reference->at != NOT_A_MEMBER)
    text_format(out, ", \"at\": %zu", reference->at);
  text_add(out, "}");
}

static void put_argument(Text *out, const Capture *capture, size_t position) {
  const Argument *argument = &capture->arguments.items[position];
  text_format(out, "%s\n    {\"kind\": \"%s\"", position ? "," : "", argument->kind);
  if (argument->local_bytes)
    text_format(out, ", \"size\": %zu", argument->local_bytes);
  if (argument->settings)
    text_format(out, ", \"settings\": %s", argument->settings);
  if (argument->bytes.size) {
    text_add(out, ", \"bytes\": \"");
    for (size_t i = 0; i < argument->bytes.size; i++)
      text_format(out, "%02x", (unsigned char)argument->bytes.data[i]);
    text_add(out, "\"");
  }
  bool has_pointers = false;
  for (size_t i = 0; i < capture->references.count; i++) {
    if (capture->references.items[i].argument != position)
      continue;
    text_add(out, has_pointers ? ", " : ", \"pointers\": [");
    put_reference(out, capture, &capture->references.items[i]);
    has_pointers = true;
  }
  text_add(out, has_pointers ? "]}" : "}");
}

static void put_launch(Text *out, const Capture *capture) {
  text_format(out, ",\n  \"policy\": %s", folder_settings()->policy);
  text_add(out, text_string(&capture->program_json));
  put_range(out, &capture->range);
  text_add(out, ",\n  \"arguments\": [");
  for (size_t i = 0; i < capture->arguments.count; i++)
    put_argument(out, capture, i);
  text_add(out, "\n  ],\n  \"regions\": [");
  for (size_t i = 0; i < capture->regions.count; i++) {
    text_format(out, "%s\n    {\"size\": %zu", i ? "," : "", capture->regions.items[i].size);
    put_string(out, ", \"before\": ", capture->contents[i].before.string);
    if (capture->has_after)
      put_string(out, ", \"after\": ", capture->contents[i].after.string);
    text_add(out, "}");
  }
  text_add(out, "\n  ]");
}

// Each step replaces the record, so that it is true whenever the process ends.
static void write_record(const Capture *capture) {
  Text out = {0};
  text_format(&out, "{\n  \"format\": \"gpulua-capture\",\n  \"version\": %d,\n  \"process\": %d",
              FORMAT_VERSION, (int)getpid());
  put_string(&out, ",\n  \"run\": ", folder_settings()->run);
  put_string(&out, ",\n  \"backend\": ", capture->backend);
  put_string(&out, ",\n  \"device\": ", capture->device ? capture->device : "");
  put_string(&out, ",\n  \"kernel\": ", capture->kernel);
  if (capture->has_before && !capture->problem)
    put_launch(&out, capture);
  else
    put_string(&out, ",\n  \"problem\": ",
               capture->problem ? capture->problem : "the launch never started");
  text_add(&out, "\n}\n");
  folder_record(capture->number, &out);
  text_free(&out);
}

bool capture_is_on(void) {
  return folder_settings()->directory != NULL;
}

Capture *capture_begin(const char *backend, const char *kernel) {
  int64_t number = folder_claim(kernel);
  if (!number)
    return NULL;
  Capture *capture = mem_zeroed(sizeof *capture);
  *capture =
      (Capture){.number = number, .backend = mem_string(backend), .kernel = mem_string(kernel)};
  write_record(capture);
  return capture;
}

void capture_set_program(Capture *capture, const CaptureProgram *program) {
  text_add_bytes(&capture->program.source, text_string(&program->source), program->source.size);
  pairs_set_all(&capture->program.headers, &program->headers);
  strings_add_all(&capture->program.options, &program->options);
}

void capture_set_device(Capture *capture, const char *name) {
  free(capture->device);
  capture->device = mem_string(name);
}

void capture_set_range(Capture *capture, const CaptureRange *range) {
  capture->range = *range;
}

void capture_add_value(Capture *capture, const void *bytes, size_t size) {
  Argument *argument = LIST_ADD(&capture->arguments);
  argument->kind = "value";
  text_add_bytes(&argument->bytes, bytes, size);
}

void capture_add_member(Capture *capture, size_t at, const CapturePointer *pointer) {
  *LIST_ADD(&capture->references) = (Reference){capture->arguments.count - 1, at, *pointer};
}

void capture_add_pointer(Capture *capture, const CapturePointer *pointer) {
  LIST_ADD(&capture->arguments)->kind = pointer ? "pointer" : "null";
  if (pointer)
    capture_add_member(capture, NOT_A_MEMBER, pointer);
}

void capture_add_local(Capture *capture, size_t size) {
  *LIST_ADD(&capture->arguments) = (Argument){.kind = "local", .local_bytes = size};
}

void capture_add_object(Capture *capture, const char *settings, const CapturePointer *pixels) {
  *LIST_ADD(&capture->arguments) =
      (Argument){.kind = pixels ? "image" : "sampler", .settings = mem_string(settings)};
  if (pixels)
    capture_add_member(capture, NOT_A_MEMBER, pixels);
}

void capture_refuse(Capture *capture, const char *format, ...) {
  if (capture->problem)
    return;
  va_list arguments;
  va_start(arguments, format);
  capture->problem = mem_vformat(format, arguments);
  va_end(arguments);
  write_record(capture);
}

static int compare_regions(const void *left, const void *right) {
  const CaptureRegion *a = left, *b = right;
  if (a->allocation != b->allocation)
    return a->allocation < b->allocation ? -1 : 1;
  return (a->start > b->start) - (a->start < b->start);
}

static void join_regions(Capture *capture) {
  for (size_t i = 0; i < capture->references.count; i++) {
    const CapturePointer *to = &capture->references.items[i].to;
    *LIST_ADD(&capture->regions) = (CaptureRegion){to->allocation, to->start, to->size, NULL};
  }
  CaptureRegion *regions = capture->regions.items;
  if (!regions)
    return;
  qsort(regions, capture->regions.count, sizeof *regions, compare_regions);
  CaptureRegion *last = regions;
  for (const CaptureRegion *next = regions + 1; next < regions + capture->regions.count; next++) {
    if (next->allocation != last->allocation || next->start >= last->start + last->size)
      *++last = *next;
    else if (next->start + next->size > last->start + last->size)
      last->size = next->start + next->size - last->start;
  }
  capture->regions.count = (size_t)(last - regions) + 1;
}

static int64_t bytes_needed(const Capture *capture) {
  size_t size = capture->program.source.size;
  for (size_t i = 0; i < capture->program.headers.count; i++)
    size += strlen(capture->program.headers.items[i].value);
  for (size_t i = 0; i < capture->regions.count; i++)
    size += 2 * capture->regions.items[i].size;
  return (int64_t)size;
}

bool capture_reserve(Capture *capture) {
  if (capture->problem)
    return false;
  join_regions(capture);
  int64_t needed = bytes_needed(capture);
  if (!folder_reserve(needed)) {
    capture_refuse(capture,
                   "its %" PRId64 " bytes would take the capture past its limit of %" PRId64
                   "; raise that with --capture-limit",
                   needed, folder_settings()->limit);
    folder_stop(capture->kernel);
    return false;
  }
  capture->reserved = needed;
  capture->contents = mem_zeroed(capture->regions.count * sizeof *capture->contents);
  for (size_t i = 0; i < capture->regions.count; i++) {
    CaptureRegion *region = &capture->regions.items[i];
    region->bytes = calloc(region->size + 1, 1);
    if (!region->bytes)
      capture_refuse(capture, "the host had no memory for a copy of %zu bytes", region->size);
  }
  return !capture->problem;
}

CaptureRegion *capture_regions(Capture *capture, size_t *count) {
  *count = capture->regions.count;
  return capture->regions.items;
}

char *capture_bytes_of(Capture *capture, const CapturePointer *pointer) {
  const CaptureRegion *region = region_of(capture, pointer);
  return region->bytes + (pointer->start - region->start);
}

static DigestHex store(Capture *capture, const char *bytes, size_t size) {
  DigestHex name = {0};
  if (!capture->problem && !folder_store(bytes, size, &name, &capture->added))
    capture_refuse(capture, "its data could not be written: %s", strerror(errno));
  return name;
}

static void store_program(Capture *capture) {
  const CaptureProgram *program = &capture->program;
  Text *out = &capture->program_json;
  char *directory = file_absolute_path(".");
  put_string(out, ",\n  \"directory\": ", directory);
  free(directory);
  DigestHex name = store(capture, text_string(&program->source), program->source.size);
  put_string(out, ",\n  \"source\": ", name.string);
  text_add(out, ",\n  \"headers\": [");
  for (size_t i = 0; i < program->headers.count; i++) {
    const Pair *header = &program->headers.items[i];
    name = store(capture, header->value, strlen(header->value));
    put_string(out, i ? ",\n    {\"name\": " : "\n    {\"name\": ", header->name);
    put_string(out, ", \"text\": ", name.string);
    text_add(out, "}");
  }
  text_add(out, "],\n  \"options\": [");
  for (size_t i = 0; i < program->options.count; i++)
    put_string(out, i ? ", " : "", program->options.items[i]);
  text_add(out, "]");
}

void capture_save_before(Capture *capture) {
  store_program(capture);
  for (size_t i = 0; i < capture->regions.count; i++)
    capture->contents[i].before =
        store(capture, capture->regions.items[i].bytes, capture->regions.items[i].size);
  capture->has_before = true;
  write_record(capture);
}

void capture_save_after(Capture *capture) {
  for (size_t i = 0; i < capture->regions.count; i++)
    capture->contents[i].after =
        store(capture, capture->regions.items[i].bytes, capture->regions.items[i].size);
  capture->has_after = true;
  write_record(capture);
}

void capture_end(Capture *capture) {
  if (capture->reserved > capture->added)
    folder_reserve(capture->added - capture->reserved);
  for (size_t i = 0; i < capture->arguments.count; i++) {
    text_free(&capture->arguments.items[i].bytes);
    free(capture->arguments.items[i].settings);
  }
  for (size_t i = 0; i < capture->regions.count; i++)
    free(capture->regions.items[i].bytes);
  capture_program_free(&capture->program);
  text_free(&capture->program_json);
  free(capture->arguments.items);
  free(capture->references.items);
  free(capture->regions.items);
  free(capture->contents);
  free(capture->backend);
  free(capture->kernel);
  free(capture->device);
  free(capture->problem);
  free(capture);
}

void capture_uncount(Capture *capture) {
  if (!capture->is_uncounted)
    folder_unclaim(capture->kernel);
  capture->is_uncounted = true;
}

void capture_cancel(Capture *capture) {
  capture_uncount(capture);
  folder_remove_record(capture->number);
  capture_end(capture);
}
