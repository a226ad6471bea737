// The binary is an ELF file, and one of its sections is an x86-64 object. The encodings are from
// volume 2 of Intel's Software Developer's Manual.
#include "fpguard/repairs/intel_casts.h"

#include "fpguard/repairs/x86.h"

#include <elf.h>
#include <string.h>

// clang-format off
enum { VEX = 0xc4, EVEX = 0x62, JUMP = 0xe9, TRAP = 0xcc, JUMP_SIZE = 5 };
enum { ROUND_F32 = 0x0a, ROUND_F64 = 0x0b, CONVERT_F32 = 0x5b, CONVERT_F64 = 0xe6 };
enum { NO_PREFIX, PREFIX_66, PREFIX_F3 };
// clang-format on

// LLVM's own trunc has the mode 11, and the runtime's built-in functions round only vectors.
#define FAULTY_MODE 3
#define SECTION_ALIGNMENT 64

// A vroundss or vroundsd with the faulty mode, or its EVEX twin.
typedef struct {
  size_t size; // 0 if the bytes are something else.
  bool is_f64;
  bool is_plain; // It has one source, which is a register, and no mask.
  unsigned to, from;
} Rounding;

static Rounding rounding_of(const unsigned char *at, size_t size) {
  bool is_evex = at[0] == EVEX;
  size_t opcode = is_evex ? 4 : 3;
  if ((at[0] != VEX && !is_evex) || size < opcode + 3 || (at[1] & (is_evex ? 0x0f : 0x1f)) != 3 ||
      (at[2] & 7) != (is_evex ? 5 : 1) || (at[opcode] != ROUND_F32 && at[opcode] != ROUND_F64) ||
      at[size - 1] != FAULTY_MODE)
    return (Rounding){0};
  // The prefix holds the high bits of registers, inverted.
  unsigned high = ~at[1] & (is_evex ? 0xf0U : 0xa0U), operands = at[opcode + 1];
  unsigned to = (operands >> 3 & 7) | (high & 0x80) >> 4 | (high & 0x10);
  unsigned from = (operands & 7) | (high & 0x60) >> 2;
  unsigned other = (~at[2] & 0x78U) >> 3 | (is_evex ? (~at[3] & 8U) << 1 : 0);
  bool is_plain = operands >> 6 == 3 && other == from && !(is_evex && (at[3] & 0xf7));
  return (Rounding){size, at[opcode] == ROUND_F64, is_plain, to, from};
}

// Of 128 bits. Only registers from 16 on need EVEX.
static void add_conversion(Text *code, unsigned opcode, unsigned prefix, unsigned to,
                           unsigned from) {
  unsigned high = ~((to & 8) << 4 | (from & 24) << 2 | (to & 16));
  unsigned wide = prefix == PREFIX_66 ? 0x80 : 0;
  if (to >= 16 || from >= 16)
    text_add_bytes(code, (uint8_t[]){EVEX, (high & 0xf0) | 1, (uint8_t)(wide | 0x7c | prefix), 8},
                   4);
  else
    text_add_bytes(code, (uint8_t[]){VEX, (high & 0xe0) | 1, (uint8_t)(0x78 | prefix)}, 3);
  text_add_bytes(code, (uint8_t[]){(uint8_t)opcode, (uint8_t)(0xc0 | (to & 7) << 3 | (from & 7))},
                 2);
}

static void write_jump(Text *code, size_t from, size_t to) {
  uint32_t distance = (uint32_t)(to - from - JUMP_SIZE);
  code->data[from] = (char)JUMP;
  memcpy(code->data + from + 1, &distance, sizeof distance);
}

// The conversions are longer than the rounding, so they follow all other code, and it jumps there.
// Returns false if a rounding is left.
static bool mend_code(Text *code, bool may_edit) {
  bool is_whole = true, is_lost = false;
  for (size_t at = 0, end = code->size, size; at < end; at += is_lost ? 1 : size) {
    const unsigned char *bytes = (const unsigned char *)code->data + at;
    size = x86_instruction_size(bytes, end - at);
    // After an unknown instruction, any byte may begin one, or be part of a constant.
    is_lost |= size == 0;
    Rounding found = rounding_of(bytes, size);
    if (!found.size)
      continue;
    if (!may_edit || !found.is_plain || is_lost) {
      is_whole = false;
      continue;
    }
    memset(code->data + at, TRAP, found.size);
    write_jump(code, at, code->size);
    unsigned opcode = found.is_f64 ? CONVERT_F64 : CONVERT_F32;
    add_conversion(code, opcode, found.is_f64 ? PREFIX_66 : PREFIX_F3, found.to, found.from);
    add_conversion(code, opcode, found.is_f64 ? PREFIX_F3 : NO_PREFIX, found.to, found.to);
    text_extend(code, JUMP_SIZE);
    write_jump(code, code->size - JUMP_SIZE, at + found.size);
  }
  return is_whole;
}

static bool holds(const Text *file, uint64_t offset, uint64_t size) {
  return offset <= file->size && size <= file->size - offset;
}

static bool is_elf(const char *bytes, uint64_t size) {
  return size >= sizeof(Elf64_Ehdr) && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

static Elf64_Shdr section_at(const Text *file, const Elf64_Ehdr *header, size_t index) {
  Elf64_Shdr section;
  memcpy(&section, file->data + header->e_shoff + index * sizeof section, sizeof section);
  return section;
}

// All that follows moves up and stays aligned. The runtime refuses a file with gaps.
static void grow_section(Text *file, Elf64_Ehdr *header, size_t index, Text *bytes) {
  Elf64_Shdr old = section_at(file, header, index);
  while ((bytes->size - old.sh_size) % SECTION_ALIGNMENT)
    text_add_bytes(bytes, "", 1);
  size_t growth = bytes->size - old.sh_size, end = old.sh_offset + old.sh_size;
  for (size_t i = 0; i < header->e_shnum; i++) {
    Elf64_Shdr section = section_at(file, header, i);
    section.sh_size += i == index ? growth : 0;
    section.sh_offset += section.sh_offset >= end ? growth : 0;
    memcpy(file->data + header->e_shoff + i * sizeof section, &section, sizeof section);
  }
  header->e_shoff += header->e_shoff >= end ? growth : 0;
  memcpy(file->data, header, sizeof *header);
  size_t rest = file->size - end;
  text_extend(file, growth);
  memmove(file->data + end + growth, file->data + end, rest);
  memcpy(file->data + old.sh_offset, bytes->data, bytes->size);
}

// It goes one level deep, into the object. Returns false if it finds no code, or leaves a rounding.
static bool mend_file(Text *file, bool is_object, bool may_edit) { // NOLINT(misc-no-recursion)
  Elf64_Ehdr header;
  if (!is_elf(file->data, file->size))
    return false;
  memcpy(&header, file->data, sizeof header);
  if (!holds(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)))
    return false;
  bool has_code = false, is_whole = true;
  size_t room = file->size;
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section = section_at(file, &header, i);
    if (!holds(file, section.sh_offset, section.sh_size) ||
        !(is_object ? section.sh_flags & SHF_EXECINSTR
                    : is_elf(file->data + section.sh_offset, section.sh_size)))
      continue;
    // Sections that overlap could keep this busy.
    if (section.sh_size > room)
      return false;
    room -= section.sh_size;
    Text bytes = {0};
    text_add_bytes(&bytes, file->data + section.sh_offset, section.sh_size);
    has_code = true;
    is_whole &= is_object ? mend_code(&bytes, may_edit) : mend_file(&bytes, true, may_edit);
    if (bytes.size > section.sh_size)
      grow_section(file, &header, i, &bytes);
    text_free(&bytes);
  }
  return has_code && is_whole;
}

bool intel_casts_matter(const Policy *policy, const FpTarget *target) {
  return target->kind == TOOLCHAIN_INTEL_CPU && !(policy->waived & RULE_BIT(RULE_SIGNED_ZEROS));
}

void intel_casts_repair(const Policy *policy, const FpTarget *target, bool is_tested, Text *binary,
                        Caveats *caveats) {
  if (intel_casts_matter(policy, target) && !mend_file(binary, false, is_tested))
    caveats_add(caveats, RULE_BIT(RULE_SIGNED_ZEROS),
                "Intel's runtime may give -0 for `(float)(int)x`, and gpulua cannot repair this "
                "code; write convert_int(x) in place of the inner cast");
}

bool intel_casts_suspect(const Policy *policy, const FpTarget *target, const Text *binary) {
  if (!intel_casts_matter(policy, target))
    return false;
  Text copy = {0};
  text_add_bytes(&copy, text_string(binary), binary->size);
  bool is_sound = mend_file(&copy, false, false);
  text_free(&copy);
  return !is_sound;
}
