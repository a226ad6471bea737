// Reads inline assembly: PTX, AMD's instructions, and labels that name LLVM's intrinsics.
#pragma once

#include "fpguard/screen/lexer.h"

// What one statement holds. All zeroes is empty.
typedef struct {
  Strings fused;
  // The instructions that are approximate, flush subnormals or may be fused later. Where the text
  // cannot be read, the first is INTRINSIC_UNREADABLE.
  Strings relaxed;
} Assembly;

bool assembly_is_keyword(const Token *word);
// Reads the statement whose keyword `after` has just given. With `any_processor`, instructions that
// are plainly neither PTX nor AMD's count as unreadable.
void assembly_read(Lexer after, bool any_processor, Assembly *out);
void assembly_free(Assembly *assembly);
