#include "fpguard/repairs/amd_encoding.h"

#include <elf.h>
#include <string.h>

enum {
  GFX8 = 1,
  GFX9 = 2,
  GFX10 = 4,
  GFX11 = 8,
  GFX12 = 16,
  GCN = GFX8 | GFX9,
  RDNA = GFX10 | GFX11 | GFX12,
};

// A mask for the first word of an instruction, and the bits under it.
#define VOP1(opcode) 0xfe01fe00, 0x7e000000 | (opcode) << 9
#define UPPER(bits) 0xffff0000, (uint32_t)(bits) << 16

// From AMD's instruction set references. UPPER is for the 64-bit forms.
static const struct {
  const char *opcode;
  unsigned generations;
  uint32_t mask, bits;
} encodings[] = {
    {"v_fma_mixlo_f16", GFX9, UPPER(0xd3a1)},
    {"v_fma_mixlo_f16", RDNA, UPPER(0xcc21)},
    {"v_fma_mixhi_f16", GFX9, UPPER(0xd3a2)},
    {"v_fma_mixhi_f16", RDNA, UPPER(0xcc22)},
    {"v_div_fixup_f16", GCN, UPPER(0xd1ef)},
    {"v_div_fixup_f16", GFX9, UPPER(0xd207)},
    {"v_div_fixup_f16", GFX10, UPPER(0xd75f)},
    {"v_div_fixup_f16", GFX11 | GFX12, UPPER(0xd654)},
    {"v_rcp_f16", GCN, VOP1(0x3d)},
    {"v_rcp_f16", GCN, UPPER(0xd17d)},
    {"v_rcp_f16", RDNA, VOP1(0x54)},
    {"v_rcp_f16", RDNA, UPPER(0xd5d4)},
    {"v_s_rcp_f16", GFX12, UPPER(0xd685)},
    {"v_sqrt_f16", GCN, VOP1(0x3e)},
    {"v_sqrt_f16", GCN, UPPER(0xd17e)},
    {"v_sqrt_f16", RDNA, VOP1(0x55)},
    {"v_sqrt_f16", RDNA, UPPER(0xd5d5)},
    {"v_s_sqrt_f16", GFX12, UPPER(0xd689)},
    {"v_rsq_f16", GCN, VOP1(0x3f)},
    {"v_rsq_f16", GCN, UPPER(0xd17f)},
    {"v_rsq_f16", RDNA, VOP1(0x56)},
    {"v_rsq_f16", RDNA, UPPER(0xd5d6)},

    {AMD_BF16_ROUNDING, GCN | RDNA, 0xffffffff, 0x00007fff},
    {AMD_BF16_ROUNDING, GCN | RDNA, 0xff80ffff, 0xb0007fff}, // s_movk_i32
    {AMD_BF16_ROUNDING, GFX9, UPPER(0xd268)},                // v_cvt_pk_bf16_f32

    {AMD_F16_NARROWING, GCN | RDNA, VOP1(0x0a)},
    {AMD_F16_NARROWING, GCN, UPPER(0xd14a)},
    {AMD_F16_NARROWING, RDNA, UPPER(0xd58a)},
    {AMD_F16_NARROWING, GFX9, UPPER(0xd267)},                   // v_cvt_pk_f16_f32
    {AMD_F16_NARROWING, GFX11 | GFX12, 0xff80ff00, 0xbe806800}, // s_cvt_f16_f32
};

// The metadata names the target, from version 4 of code objects on.
static unsigned generation_of(const Text *binary) {
  static const char lead[] = "amdgcn-amd-amdhsa--gfx";
  static const char *const numbers[] = {"8", "9", "10", "11", "120"};
  const char *target = memmem(binary->data, binary->size, lead, strlen(lead));
  for (size_t i = 0; target && i < COUNT_OF(numbers); i++)
    if (starts_with(target + strlen(lead), numbers[i]))
      return 1U << i;
  return 0;
}

static bool holds(const Text *binary, uint64_t offset, uint64_t size) {
  return offset <= binary->size && size <= binary->size - offset;
}

static bool read_at(const Text *binary, uint64_t offset, void *out, size_t size) {
  return holds(binary, offset, size) && memcpy(out, binary->data + offset, size);
}

static void scan(const char *code, size_t size, unsigned generation, Strings *opcodes) {
  for (size_t row = 0; row < COUNT_OF(encodings); row++) {
    if (!(encodings[row].generations & generation))
      continue;
    bool found = false;
    for (size_t at = 0; !found && at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
      uint32_t word;
      memcpy(&word, code + at, sizeof word);
      found = (word & encodings[row].mask) == encodings[row].bits;
    }
    if (found && !strings_contain(opcodes, encodings[row].opcode))
      strings_add(opcodes, encodings[row].opcode);
  }
}

bool amd_is_code_object(const Text *binary) {
  Elf64_Ehdr header;
  return read_at(binary, 0, &header, sizeof header) &&
         memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU;
}

bool amd_is_from(const Text *binary, const char *compiler) {
  return memmem(text_string(binary), binary->size, compiler, strlen(compiler)) != NULL;
}

bool amd_find_opcodes(const Text *binary, Strings *opcodes) {
  Elf64_Ehdr header;
  unsigned generation = amd_is_code_object(binary) ? generation_of(binary) : 0;
  if (!generation || !read_at(binary, 0, &header, sizeof header) || !header.e_phnum)
    return false;
  for (size_t i = 0; i < header.e_phnum; i++) {
    Elf64_Phdr segment;
    if (!read_at(binary, header.e_phoff + i * sizeof segment, &segment, sizeof segment) ||
        !holds(binary, segment.p_offset, segment.p_filesz))
      return false;
    if (segment.p_flags & PF_X)
      scan(binary->data + segment.p_offset, segment.p_filesz, generation, opcodes);
  }
  return true;
}
