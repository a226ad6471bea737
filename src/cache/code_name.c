#include "cache/code_name.h"

#include "base/text.h"

#include <string.h>

#define BEFORE_OWNER ", code of build "
#define OWNER_DIGITS 16

char *code_name(const char *program, const char *kernel, const char *variant, const Digest *build) {
  return mem_format("%s: %s for %s" BEFORE_OWNER "%.*s", program, kernel, variant, OWNER_DIGITS,
                    digest_hex(build).string);
}

const char *code_name_owner(const char *name) {
  size_t size = strlen(name), tail = strlen(BEFORE_OWNER) + OWNER_DIGITS;
  return size > tail && starts_with(name + size - tail, BEFORE_OWNER) ? name + size - OWNER_DIGITS
                                                                      : NULL;
}
