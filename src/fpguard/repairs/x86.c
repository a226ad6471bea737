// The opcode maps are from appendix A of volume 2 of Intel's Software Developer's Manual.
#include "fpguard/repairs/x86.h"

#include <stdbool.h>
#include <string.h>

#define MOST_BYTES 15

// What follows each opcode.
//   .  nothing      m  operands         b  1 byte      w  2 bytes       d  4 bytes
//   ?  unknown      B  operands and b   z  2 or 4      q  2, 4 or 8
//   p  a prefix     Z  operands and z   t  as B for a test, else m      T  likewise, as Z
// clang-format off
static const char first_map[] =
    "mmmmbz??mmmmbz??" "mmmmbz??mmmmbz??" "mmmmbzp?mmmmbzp?" "mmmmbzp?mmmmbzp?"
    "pppppppppppppppp" "................" "???mppppzZbB...." "bbbbbbbbbbbbbbbb"
    "BZ?Bmmmmmmmmmmm?" "..........?....." "????....bz......" "bbbbbbbbqqqqqqqq"
    "BBw.??BZ?.w..b?." "mmmm???.mmmmmmmm" "bbbbbbbbdd?b...." "p.pp..tT......mm";
static const char second_map[] =
    "mm???.?????.?m??" "mmmmmmmmmmmmmmmm" "????????mmmmmmmm" "?.??????????????"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBm??..?mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

// Of the byte that names the operands, and what addresses memory after it.
static size_t operands_size(const unsigned char *at) {
  unsigned mode = at[0] >> 6, base = at[0] & 7;
  bool is_indexed = mode != 3 && base == 4;
  bool is_far = mode == 2 || (mode == 0 && (is_indexed ? at[1] & 7 : base) == 5);
  return 1U + is_indexed + (is_far ? 4U : mode == 1);
}

// Steps over the bytes that choose a map of opcodes, and gives its number.
static unsigned take_map(const unsigned char **at, bool has_prefix) {
  const unsigned char *lead = *at;
  if (lead[0] == 0x0f) {
    unsigned map = lead[1] == 0x38 ? 2 : lead[1] == 0x3a ? 3 : 1;
    *at += map == 1 ? 1 : 2;
    return map;
  }
  size_t size = lead[0] == 0xc5 ? 2 : lead[0] == 0xc4 ? 3 : lead[0] == 0x62 ? 4 : 0;
  unsigned map = size == 2 ? 1 : lead[1] & (size == 3 ? 0x1f : 7);
  if (!size || !map || has_prefix)
    return 0;
  *at += size;
  return map;
}

size_t x86_instruction_size(const unsigned char *bytes, size_t left) {
  unsigned char copy[2 * MOST_BYTES] = {0};
  left = left < MOST_BYTES ? left : MOST_BYTES;
  memcpy(copy, bytes, left);
  const unsigned char *at = copy;
  bool is_short = false, is_wide = false;
  for (; first_map[*at] == 'p'; at++) {
    is_short |= *at == 0x66;
    is_wide = (*at & 0xf8) == 0x48;
  }
  unsigned map = take_map(&at, at > copy), opcode = *at++;
  int form = map == 0                           ? first_map[opcode]
             : map == 1                         ? second_map[opcode]
             : map == 3                         ? 'B'
             : map == 2 || map == 5 || map == 6 ? 'm'
                                                : '?';
  if (form == 't' || form == 'T')
    form = *at & 0x30 ? 'm' : form == 't' ? 'B' : 'Z';
  size_t size = (size_t)(at - copy) + (strchr("mBZ", form) ? operands_size(at) : 0);
  if (strchr("zZq", form))
    size += is_wide ? (form == 'q' ? 8U : 4U) : is_short ? 2U : 4U;
  size += form == 'd' ? 4U : form == 'w' ? 2U : form == 'b' || form == 'B';
  return form == '?' || size > left ? 0 : size;
}
