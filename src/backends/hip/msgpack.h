// Reads as much of MessagePack as AMD's metadata uses. A fault sets `failed` in the reader.
#ifndef GPULUA_BACKENDS_HIP_MSGPACK_H
#define GPULUA_BACKENDS_HIP_MSGPACK_H

#include "base/wire.h"

// Each takes a reader that is at a value.

// A reader at the value of `key` in a map. It has failed if there is none.
Reader msgpack_field(Reader map, const char *key);
// Steps into an array and gives its length; 0 for anything else.
size_t msgpack_array(Reader *in);
void msgpack_skip(Reader *in);
// The caller frees it. NULL for anything else.
char *msgpack_string(Reader in);
// An integer from 0 to INT32_MAX; -1 for anything else.
int32_t msgpack_count(Reader in);

#endif
