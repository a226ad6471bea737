// What is known about the contents of each buffer and variable. It is kept in pages, made on
// demand.
#pragma once

#include "simulator/step.h"

#define PAGE_BYTES 256
#define WORD_BYTES 4
// What Block.undefined says of a byte that nothing has written.
#define NEVER_WRITTEN UINT32_MAX

typedef struct History History; // See races.c.

typedef struct {
  Lane *lanes; // For each word, that of the float which starts there.
  History *histories;
  uint8_t history_bytes; // How many bytes share one.
} Page;

typedef struct {
  size_t size;
  Page *pages;
  uint32_t *undefined; // For each byte, as in Lane. NULL if all have always been initialised.
} Block;

// By buffer number.
typedef LIST(Block) Blocks;

// The block that holds a valid place. The address holds until the next call with these blocks.
Block *block_at(Blocks *blocks, const Place *place);
// Forgets all about one.
void blocks_release(Blocks *blocks, size_t buffer);
void blocks_release_all(Blocks *blocks);
void block_undefine(Block *block);

// Each of these takes bytes that lie within the block.
void block_overwrite(Block *block, size_t offset, size_t size);
Lane block_load(const Block *block, size_t offset, size_t size);
// These two follow block_overwrite.
void block_store(Block *block, size_t offset, size_t size, const Lane *lane);
// `reader` is the step that counts as having read what was never written.
void block_copy(Block *to, size_t to_offset, const Block *from, size_t from_offset, size_t size,
                uint32_t reader);
// The float that starts at this word, if it has an error; or NULL.
const Lane *block_shadow(const Block *block, size_t offset);
