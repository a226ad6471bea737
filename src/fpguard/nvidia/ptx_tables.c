#include "fpguard/nvidia/ptx_tables.h"

#include "fpguard/nvidia/ptx_lines.h"

#include <string.h>

#define BETWEEN_WORDS " \t\r,;[]{}+"
#define MOST_REGISTERS (1UL << 24)

// For each of a function's 64-bit registers, whether it points into a table.
typedef LIST(bool) Pointers;

typedef struct {
  const char *opcode;
  size_t target;       // The number of the first operand if that is a 64-bit register, or else 0.
  bool target_points;  // Into a table.
  int pointing_inputs; // How many of the other operands do.
} Statement;

static bool is_table(const char *word, size_t size) {
  return starts_with(word, "gpulua_") && (starts_with(word + size - strlen("_table"), "_table") ||
                                          starts_with(word + size - strlen("_pieces"), "_pieces"));
}

static Statement read_statement(const char *line, const Pointers *pointers) {
  Statement statement = {0};
  for (int operands = 0;;) {
    line += strspn(line, BETWEEN_WORDS);
    size_t size = strcspn(line, BETWEEN_WORDS "\n");
    if (size == 0 || starts_with(line, "//"))
      break;
    size_t number = starts_with(line, "%rd") ? strtoul(line + strlen("%rd"), NULL, 10) + 1 : 0;
    bool points = is_table(line, size) || (number < pointers->count && pointers->items[number]);
    if (!statement.opcode) {
      statement.opcode = *line == '@' ? NULL : line;
    } else if (operands++ == 0) {
      statement.target = number < MOST_REGISTERS ? number : 0;
      statement.target_points = points;
    } else {
      statement.pointing_inputs += points;
    }
    line += size;
  }
  statement.opcode = statement.opcode ? statement.opcode : line;
  return statement;
}

static bool makes_pointer(const Statement *statement) {
  const char *opcode = statement->opcode;
  bool takes_one = starts_with(opcode, "mov.") || starts_with(opcode, "add.");
  return statement->target && (takes_one || starts_with(opcode, "selp.")) &&
         statement->pointing_inputs == (takes_one ? 1 : 2);
}

static void find_pointers(const char *start, const char *end, Pointers *pointers) {
  for (bool grew = true; grew;) {
    grew = false;
    for (const char *line = start; line < end; line = ptx_next_line(line)) {
      Statement statement = read_statement(line, pointers);
      if (statement.target_points || !makes_pointer(&statement))
        continue;
      while (pointers->count <= statement.target)
        *LIST_ADD(pointers) = false;
      pointers->items[statement.target] = grew = true;
    }
  }
}

// Appends the line, with a table's declaration or a load from it moved. False if it cannot be.
static bool move_line(const char *line, const Pointers *pointers, Text *out) {
  Statement statement = read_statement(line, pointers);
  const char *opcode = statement.opcode, *rest = line;
  bool uses_table = statement.target_points || statement.pointing_inputs > 0;
  bool loads = starts_with(opcode, "ld.const.") && !statement.target_points;
  bool declares = starts_with(opcode, ".const ") && ptx_line_has(line, ".b8 gpulua_");
  if (uses_table && (loads || declares)) {
    text_add_bytes(out, line, (size_t)(opcode - line));
    text_add(out, loads ? "ld.global.nc" : ".global");
    rest = opcode + strlen(loads ? "ld.const" : ".const");
  }
  text_add_bytes(out, rest, (size_t)(ptx_next_line(line) - rest));
  return !uses_table || loads || declares || makes_pointer(&statement) ||
         starts_with(opcode, "setp.");
}

void ptx_tables_move(Text *ptx) {
  const char *line = text_string(ptx);
  if (!strstr(line, ".b8 gpulua_"))
    return;
  Text out = {0};
  bool ok = true;
  while (ok && *line) {
    const char *end = ptx_next_function(line);
    Pointers pointers = {0};
    find_pointers(line, end, &pointers);
    for (; ok && line < end; line = ptx_next_line(line))
      ok = move_line(line, &pointers, &out);
    free(pointers.items);
  }
  // The driver may count a terminator as part of its binary.
  text_add_bytes(&out, line, ptx->size - (size_t)(line - ptx->data));
  text_free(ok ? ptx : &out);
  *ptx = ok ? out : *ptx;
}
