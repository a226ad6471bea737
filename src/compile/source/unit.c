#include "compile/source/unit.h"

#include "base/file.h"
#include "compile/source/define.h"

#include <string.h>
#include <unistd.h>

// Facts longer than this are given as digests.
#define READABLE_FACT_BYTES 200

static uint32_t add_root(Unit *unit, char *label, char *directory, bool searched, bool system) {
  *LIST_ADD(&unit->roots) = (UnitRoot){label, directory, searched, system};
  return (uint32_t)unit->roots.count - 1;
}

static void add_searched_root(Unit *unit, const char *label, const char *directory, bool system) {
  add_root(unit, mem_join(label, ends_with(label, "/") || !*label ? "" : "/"),
           file_absolute_path(directory), true, system);
}

static const char *base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// Files in one directory share a root.
static uint32_t root_of_file(Unit *unit, const char *label, const char *absolute) {
  size_t size = (size_t)(base_name(absolute) - absolute);
  char *directory = mem_substring(absolute, size > 1 ? size - 1 : size);
  for (uint32_t i = 0; i < unit->roots.count; i++)
    if (!unit->roots.items[i].searched && strcmp(unit->roots.items[i].directory, directory) == 0) {
      free(directory);
      return i;
    }
  return add_root(unit, mem_substring(label, (size_t)(base_name(label) - label)), directory, false,
                  false);
}

// As in a C compiler, a forced header is looked for in the current directory, then on the path.
static void write_forced_include(Unit *unit, Text *out, const char *name) {
  if (name[0] != '/' && access(name, F_OK) != 0) {
    text_format(out, "#include \"%s\"\n", name);
    return;
  }
  char *absolute = file_absolute_path(name);
  text_format(out, "#include \"" UNIT_DIRECTORY "/%u/%s\"\n", root_of_file(unit, name, absolute),
              base_name(name));
  free(absolute);
}

static void add_preamble(Unit *unit, const Source *source, const UnitExtras *extras) {
  Pairs defines = {0};
  pairs_set_all(&defines, &source->defines);
  pairs_set_all(&defines, &extras->overrides->defines);
  pairs_sort(&defines);
  Text text = {0};
  text_add(&text, extras->macros);
  for (size_t i = 0; i < defines.count; i++)
    define_write(&text, defines.items[i].name, defines.items[i].value);
  for (size_t i = 0; i < extras->forced_includes->count; i++)
    write_forced_include(unit, &text, extras->forced_includes->items[i]);
  pairs_free(&defines);
  *LIST_ADD(&unit->parts) =
      (UnitPart){mem_string("<defines>"), UNIT_PRIVATE_ROOT, text_take(&text)};
}

void unit_assemble(Unit *unit, const Source *source, const UnitExtras *extras) {
  add_root(unit, mem_string(""), NULL, true, false);
  add_preamble(unit, source, extras);
  for (size_t i = 0; i < source->parts.count; i++) {
    const SourcePart *part = &source->parts.items[i];
    uint32_t root = part->path ? root_of_file(unit, part->label, part->path) : UNIT_PRIVATE_ROOT;
    *LIST_ADD(&unit->parts) = (UnitPart){mem_string(part->label), root, mem_string(part->text)};
  }

  for (size_t i = 0; i < source->include_dirs.count; i++) {
    const Pair *directory = &source->include_dirs.items[i];
    add_searched_root(unit, directory->name, directory->value, false);
  }
  for (size_t i = 0; i < extras->include_dirs->count; i++)
    add_searched_root(unit, extras->include_dirs->items[i], extras->include_dirs->items[i], false);
  for (size_t i = 0; i < extras->system_dirs->count; i++)
    add_searched_root(unit, extras->system_dirs->items[i], extras->system_dirs->items[i], true);

  pairs_set_all(&unit->headers, extras->system_headers);
  pairs_set_all(&unit->headers, &source->headers);
  pairs_set_all(&unit->headers, &extras->overrides->headers);
  if (!pairs_get(&unit->headers, extras->shared_header->name)) {
    unit->shared = extras->shared_header;
    *LIST_ADD(&unit->headers) = (Pair){mem_string(unit->shared->name), (char *)unit->shared->text};
  }
  pairs_sort(&unit->headers);
}

static bool is_shared(const Unit *unit, const char *text) {
  return unit->shared && text == unit->shared->text;
}

static DigestHex text_digest(const Unit *unit, const char *text) {
  if (is_shared(unit, text))
    return unit->shared->digest;
  Digest digest = digest_of(text, strlen(text));
  return digest_hex(&digest);
}

// A format costs over a thousand instructions, and most of these numbers have one digit.
static void add_number(Text *out, const char *before, size_t number, const char *after) {
  text_add(out, before);
  if (number < 10)
    *text_extend(out, 1) = (char)('0' + number);
  else
    text_format(out, "%zu", number);
  text_add(out, after);
}

void unit_describe(const Unit *unit, Facts *facts) {
  // A readable preamble starts with "#", so it cannot be mistaken for a digest.
  const char *preamble = unit->parts.items[0].text;
  facts_add(facts, "defines",
            strlen(preamble) <= READABLE_FACT_BYTES ? preamble
                                                    : text_digest(unit, preamble).string);

  Text layout = {0};
  for (size_t i = 1; i < unit->parts.count; i++) {
    char *label = i == 1 ? NULL : mem_format("source %zu", i);
    facts_add(facts, label ? label : "source", text_digest(unit, unit->parts.items[i].text).string);
    free(label);
    add_number(&layout, "source in ", unit->parts.items[i].root, ", ");
  }
  text_add(&layout, "search");
  for (size_t i = 0; i < unit->roots.count; i++)
    if (unit->roots.items[i].searched)
      add_number(&layout, " ", i, unit->roots.items[i].system ? "s" : "");
  facts_add(facts, "directory layout", layout.data);
  text_free(&layout);

  for (size_t i = 0; i < unit->headers.count; i++)
    facts_add_named(facts, "header ", unit->headers.items[i].name,
                    text_digest(unit, unit->headers.items[i].value).string);
}

Digest unit_location(const Unit *unit) {
  Text names = {0};
  for (size_t i = 0; i < unit->roots.count; i++) {
    wire_put_string(&names, unit->roots.items[i].label);
    wire_put_optional(&names, unit->roots.items[i].directory);
  }
  for (size_t i = 0; i < unit->parts.count; i++)
    wire_put_string(&names, unit->parts.items[i].label);
  Digest digest = digest_of(names.data, names.size);
  text_free(&names);
  return digest;
}

// Steps past `prefix` and an index below `bound`, if they come next.
static bool take_index(const char **at, const char *prefix, size_t bound, size_t *index) {
  if (!starts_with(*at, prefix))
    return false;
  const char *digits = *at + strlen(prefix);
  size_t length = strspn(digits, "0123456789");
  *index = length ? strtoul(digits, NULL, 10) : bound;
  if (*index >= bound)
    return false;
  *at = digits + length;
  return true;
}

char *unit_translate(const Unit *unit, const char *text) {
  Text out = {0};
  for (const char *name; (name = strstr(text, UNIT_DIRECTORY "/"));) {
    text_add_bytes(&out, text, (size_t)(name - text));
    size_t root, part;
    text = name;
    if (!take_index(&text, UNIT_DIRECTORY "/", unit->roots.count, &root) || *text != '/') {
      text_add_bytes(&out, name, 1);
      text = name + 1;
    } else if (take_index(&text, "/" UNIT_PART_PREFIX, unit->parts.count, &part)) {
      text_add(&out, unit->parts.items[part].label);
    } else {
      text_add(&out, unit->roots.items[root].label);
      text++;
    }
  }
  text_add(&out, text);
  return text_take(&out);
}

UnitFile unit_find_file(const Unit *unit, const char *name) {
  size_t index, part;
  if (!take_index(&name, UNIT_DIRECTORY "/", unit->roots.count, &index) || *name != '/')
    return (UnitFile){0};
  const UnitRoot *root = &unit->roots.items[index];
  if (take_index(&name, "/" UNIT_PART_PREFIX, unit->parts.count, &part))
    return (UnitFile){root, .text = unit->parts.items[part].text};
  return (UnitFile){root, name + 1, root->directory ? NULL : pairs_get(&unit->headers, name + 1)};
}

void unit_encode(Text *out, const Unit *unit) {
  wire_put_u32(out, (uint32_t)unit->roots.count);
  for (size_t i = 0; i < unit->roots.count; i++) {
    const UnitRoot *root = &unit->roots.items[i];
    wire_put_string(out, root->label);
    wire_put_optional(out, root->directory);
    wire_put_u32(out, root->searched);
    wire_put_u32(out, root->system);
  }
  wire_put_u32(out, (uint32_t)unit->parts.count);
  for (size_t i = 0; i < unit->parts.count; i++) {
    wire_put_string(out, unit->parts.items[i].label);
    wire_put_u32(out, unit->parts.items[i].root);
    wire_put_string(out, unit->parts.items[i].text);
  }
  wire_put_pairs(out, &unit->headers);
}

void unit_decode(Reader *in, Unit *unit) {
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--) {
    UnitRoot *root = LIST_ADD(&unit->roots);
    root->label = wire_get_string(in);
    root->directory = wire_get_optional(in);
    root->searched = wire_get_below(in, 2);
    root->system = wire_get_below(in, 2);
    in->failed |= (root->directory == NULL) != (unit->roots.count - 1 == UNIT_PRIVATE_ROOT);
  }
  for (size_t left = wire_get_count(in); left > 0 && !in->failed; left--) {
    UnitPart *part = LIST_ADD(&unit->parts);
    part->label = wire_get_string(in);
    part->root = wire_get_below(in, unit->roots.count);
    part->text = wire_get_string(in);
  }
  in->failed |= unit->parts.count == 0;
  wire_get_pairs(in, &unit->headers);
}

void unit_free(Unit *unit) {
  for (size_t i = 0; i < unit->roots.count; i++) {
    free(unit->roots.items[i].label);
    free(unit->roots.items[i].directory);
  }
  for (size_t i = 0; i < unit->parts.count; i++) {
    free(unit->parts.items[i].label);
    free(unit->parts.items[i].text);
  }
  free(unit->roots.items);
  free(unit->parts.items);
  for (size_t i = 0; i < unit->headers.count; i++)
    if (is_shared(unit, unit->headers.items[i].value))
      unit->headers.items[i].value = NULL;
  pairs_free(&unit->headers);
  *unit = (Unit){0};
}
