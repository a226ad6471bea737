#include "backends/hip/msgpack.h"

#include "backends/elf.h"

#include <string.h>

typedef enum {
  ITEM_OTHER, // `number` bytes follow.
  ITEM_STRING,
  ITEM_UNSIGNED,
  ITEM_ARRAY,
  ITEM_MAP,
} ItemKind;

typedef struct {
  ItemKind kind;
  uint64_t number; // The value, or the length.
} Item;

static Item sized(Reader *in, ItemKind kind, unsigned width) {
  Reader bytes = elf_take(in, width);
  Item item = {kind, 0};
  for (size_t i = 0; i < bytes.left; i++)
    item.number = item.number << 8 | (unsigned char)bytes.next[i];
  return item;
}

static Item read_head(Reader *in) {
  unsigned tag = (unsigned)sized(in, ITEM_OTHER, 1).number;
  if (tag <= 0x7f)
    return (Item){ITEM_UNSIGNED, tag};
  if (tag <= 0x9f)
    return (Item){tag <= 0x8f ? ITEM_MAP : ITEM_ARRAY, tag & 0x0f};
  if (tag <= 0xbf)
    return (Item){ITEM_STRING, tag & 0x1f};
  if (tag <= 0xc3 || tag >= 0xe0) // Nil, booleans and small negative numbers.
    return (Item){ITEM_OTHER, 0};
  if (tag == 0xca || tag == 0xcb)
    return (Item){ITEM_OTHER, 4U << (tag - 0xca)};
  if (tag >= 0xcc && tag <= 0xcf)
    return sized(in, ITEM_UNSIGNED, 1U << (tag - 0xcc));
  if (tag >= 0xd0 && tag <= 0xd3)
    return (Item){ITEM_OTHER, 1U << (tag - 0xd0)};
  if (tag >= 0xd9 && tag <= 0xdb)
    return sized(in, ITEM_STRING, 1U << (tag - 0xd9));
  if (tag >= 0xdc)
    return sized(in, tag <= 0xdd ? ITEM_ARRAY : ITEM_MAP, 2U << (tag & 1));
  return (Item){ITEM_OTHER, UINT64_MAX}; // Binary and extension types, which fail the reader.
}

void msgpack_skip(Reader *in) {
  for (uint64_t pending = 1; pending && !in->failed; pending--) {
    Item item = read_head(in);
    if (item.kind == ITEM_ARRAY || item.kind == ITEM_MAP)
      pending += item.kind == ITEM_MAP ? 2 * item.number : item.number;
    else if (item.kind != ITEM_UNSIGNED)
      elf_take(in, item.number);
  }
}

static Reader string_bytes(Reader in) {
  Item item = read_head(&in);
  return elf_take(&in, item.kind == ITEM_STRING ? item.number : UINT64_MAX);
}

Reader msgpack_field(Reader map, const char *key) {
  Item item = read_head(&map);
  for (uint64_t i = 0; item.kind == ITEM_MAP && i < item.number && !map.failed; i++) {
    Reader name = string_bytes(map);
    msgpack_skip(&map);
    if (!name.failed && name.left == strlen(key) && memcmp(name.next, key, name.left) == 0)
      return map;
    msgpack_skip(&map);
  }
  return (Reader){.failed = true};
}

size_t msgpack_array(Reader *in) {
  Item item = read_head(in);
  return item.kind == ITEM_ARRAY && item.number <= in->left ? item.number : 0;
}

char *msgpack_string(Reader in) {
  Reader bytes = string_bytes(in);
  return bytes.failed ? NULL : mem_substring(bytes.next, bytes.left);
}

int32_t msgpack_count(Reader in) {
  Item item = read_head(&in);
  bool valid = !in.failed && item.kind == ITEM_UNSIGNED && item.number <= INT32_MAX;
  return valid ? (int32_t)item.number : -1;
}
