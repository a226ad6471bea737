#include "simulator/block.h"

#include <string.h>

static size_t page_count(const Block *block) {
  return (block->size + PAGE_BYTES - 1) / PAGE_BYTES;
}

Block *block_at(Blocks *blocks, const Place *place) {
  while (blocks->count <= place->buffer)
    *LIST_ADD(blocks) = (Block){0};
  Block *block = &blocks->items[place->buffer];
  if (!block->pages) {
    block->size = place->capacity;
    block->pages = mem_zeroed(page_count(block) * sizeof(Page));
    if (place->space == SPACE_LOCAL)
      block_undefine(block);
  }
  return block;
}

void blocks_release(Blocks *blocks, size_t buffer) {
  if (buffer >= blocks->count)
    return;
  Block *block = &blocks->items[buffer];
  for (size_t i = 0; i < page_count(block); i++) {
    free(block->pages[i].lanes);
    free(block->pages[i].histories);
  }
  free(block->pages);
  free(block->undefined);
  *block = (Block){0};
}

void blocks_release_all(Blocks *blocks) {
  for (size_t i = 0; i < blocks->count; i++)
    blocks_release(blocks, i);
}

void block_undefine(Block *block) {
  block->undefined = mem_zeroed(block->size * sizeof(uint32_t));
  for (size_t i = 0; i < block->size; i++)
    block->undefined[i] = NEVER_WRITTEN;
}

static Lane *lane_at(const Block *block, size_t offset) {
  Lane *lanes = block->pages[offset / PAGE_BYTES].lanes;
  return lanes ? &lanes[offset % PAGE_BYTES / WORD_BYTES] : NULL;
}

const Lane *block_shadow(const Block *block, size_t offset) {
  const Lane *lane = offset % WORD_BYTES == 0 ? lane_at(block, offset) : NULL;
  return lane && lane->size ? lane : NULL;
}

void block_overwrite(Block *block, size_t offset, size_t size) {
  if (block->undefined)
    memset(block->undefined + offset, 0, size * sizeof(uint32_t));
  // A double may start in the word before.
  size_t word = offset / WORD_BYTES * WORD_BYTES;
  for (size_t at = word ? word - WORD_BYTES : 0; at < offset + size; at += WORD_BYTES) {
    Lane *lane = lane_at(block, at);
    if (lane && at + lane->size > offset)
      lane->size = 0;
  }
}

Lane block_load(const Block *block, size_t offset, size_t size) {
  const Lane *shadow = block_shadow(block, offset);
  Lane lane = shadow && shadow->size == size ? *shadow : (Lane){0};
  lane.undefined = 0;
  for (size_t i = 0; block->undefined && i < size && !lane.undefined; i++)
    lane.undefined = block->undefined[offset + i];
  return lane;
}

static void put_shadow(Block *block, size_t offset, const Lane *lane) {
  if (offset % WORD_BYTES != 0)
    return;
  Page *page = &block->pages[offset / PAGE_BYTES];
  if (!page->lanes) {
    size_t bytes = block->size < PAGE_BYTES ? block->size : PAGE_BYTES;
    page->lanes = mem_zeroed((bytes + WORD_BYTES - 1) / WORD_BYTES * sizeof(Lane));
  }
  *lane_at(block, offset) = *lane;
}

void block_store(Block *block, size_t offset, size_t size, const Lane *lane) {
  for (size_t i = 0; block->undefined && lane->undefined && i < size; i++)
    block->undefined[offset + i] = lane->undefined;
  if (lane->size == size)
    put_shadow(block, offset, lane);
}

void block_copy(Block *to, size_t to_offset, const Block *from, size_t from_offset, size_t size,
                uint32_t reader) {
  for (size_t i = 0; i < size; i++) {
    const Lane *lane = block_shadow(from, from_offset + i);
    if (lane && i + lane->size <= size)
      put_shadow(to, to_offset + i, lane);
    uint32_t origin = from->undefined ? from->undefined[from_offset + i] : 0;
    if (to->undefined)
      to->undefined[to_offset + i] = origin == NEVER_WRITTEN ? reader : origin;
  }
}
