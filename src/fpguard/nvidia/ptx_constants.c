#include "fpguard/nvidia/ptx_constants.h"

#include "fpguard/nvidia/ptx_lines.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_REGISTERS (1UL << 24)

typedef struct {
  unsigned writes;
  float value; // 0 unless it is known. Only normal numbers count, since the rest cannot go wrong.
} Register;

typedef LIST(Register) Registers;

typedef struct {
  char opcode[16], target[16], a[16], b[16];
} Statement;

// False unless the line is one unguarded instruction that writes one f32 register.
static bool read_statement(const char *line, Statement *out) {
  // sscanf would measure all the rest of the text.
  char copy[128];
  *out = (Statement){0};
  snprintf(copy, sizeof copy, "%.*s", (int)strcspn(line, "\n"), line);
  return strchr(copy, ';') == strrchr(copy, ';') && ends_with(copy, ";") &&
         sscanf(copy, " %15[a-z0-9.] %15[%f0-9], %15[^,;], %15[^,;]", out->opcode, out->target,
                out->a, out->b) >= 3;
}

// NULL for anything but a name such as %f12.
static Register *register_at(Registers *registers, const char *name) {
  size_t number = starts_with(name, "%f") ? strtoul(name + strlen("%f"), NULL, 10) : 0;
  if (number == 0 || number >= MOST_REGISTERS)
    return NULL;
  while (registers->count <= number)
    *LIST_ADD(registers) = (Register){0};
  return &registers->items[number];
}

// A line that cannot be read may write each register that it names.
static void count_writes(const char *line, Registers *registers) {
  Statement statement;
  bool is_plain = read_statement(line, &statement);
  if (starts_with(statement.opcode, "st.") || starts_with(statement.opcode, "setp."))
    return;
  const char *at = is_plain ? statement.target : line;
  for (; *(at += strcspn(at, "%\n")) == '%'; at++) {
    Register *written = register_at(registers, at);
    if (written)
      written->writes++;
  }
}

static float value_of(Registers *registers, const char *operand) {
  const Register *named = register_at(registers, operand);
  uint32_t bits = starts_with(operand, "0f") ? (uint32_t)strtoul(operand + 2, NULL, 16) : 0;
  float value;
  memcpy(&value, &bits, sizeof value);
  return named ? named->value : isnormal(value) ? value : 0;
}

static float evaluate(Registers *registers, const Statement *statement) {
  const char *opcode = statement->opcode;
  float a = value_of(registers, statement->a), b = value_of(registers, statement->b);
  float result = !strcmp(opcode, "mov.f32")      ? a
                 : !strcmp(opcode, "neg.f32")    ? -a
                 : a == 0 || b == 0              ? 0
                 : !strcmp(opcode, "mul.rn.f32") ? a * b
                 : !strcmp(opcode, "add.rn.f32") ? a + b
                 : !strcmp(opcode, "sub.rn.f32") ? a - b
                 : !strcmp(opcode, "div.rn.f32") ? a / b
                                                 : 0;
  return isnormal(result) ? result : 0;
}

// Appends the line, or a move of its result. Returns whether it is the latter.
static bool fold_line(const char *line, Registers *registers, Text *out) {
  Statement statement;
  float value = read_statement(line, &statement) ? evaluate(registers, &statement) : 0;
  Register *target = value != 0 ? register_at(registers, statement.target) : NULL;
  if (target && target->writes == 1)
    target->value = value;
  bool folds = target && statement.b[0];
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (folds)
    text_format(out, "\tmov.f32 \t%s, 0f%08X;\n", statement.target, (unsigned)bits);
  else
    text_add_bytes(out, line, (size_t)(ptx_next_line(line) - line));
  return folds;
}

bool ptx_constants_fold(Text *ptx) {
  const char *line = text_string(ptx);
  if (!strstr(line, "mul.rn.f32"))
    return false;
  Text out = {0};
  bool changed = false;
  while (*line) {
    const char *end = ptx_next_function(line);
    Registers registers = {0};
    for (const char *at = line; at < end; at = ptx_next_line(at))
      count_writes(at, &registers);
    for (; line < end; line = ptx_next_line(line))
      changed |= fold_line(line, &registers, &out);
    free(registers.items);
  }
  // The driver may count a terminator as part of its binary.
  text_add_bytes(&out, line, ptx->size - (size_t)(line - ptx->data));
  text_free(ptx);
  *ptx = out;
  return changed;
}
