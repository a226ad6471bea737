// PoCL's binaries, and the paths that they lead to in its cache. Integers are little-endian, and a
// file is its path and its bytes, each behind a 32-bit length.
#include "backends/opencl/pocl.h"

#include <endian.h>
#include <string.h>

#define MAGIC "poclbin"
#define FORMAT_OF_3_1 9
#define FORMAT_OF_7_1 11
#define KERNEL_COUNT_AT 20
#define NAME_AT 36
#define NAME_BYTES 41 // With its NUL.
#define SIZES_BYTES (2 * sizeof(uint64_t))

typedef struct {
  Reader name;
  Reader description; // What lies between its two sizes and its files.
} Kernel;

static Reader take(Reader *in, uint64_t size) {
  in->failed |= size > in->left;
  if (in->failed)
    return *in;
  Reader part = wire_reader(in->next, size);
  *in = wire_reader(in->next + size, in->left - size);
  return part;
}

static bool spells(Reader text, const char *string, size_t size) {
  return !text.failed && text.left == size && memcmp(text.next, string, size) == 0;
}

static Kernel next_kernel(Reader *in) {
  uint64_t size = wire_get_u64(in), files_size = wire_get_u64(in);
  in->failed |= size < SIZES_BYTES || files_size > size - SIZES_BYTES;
  Kernel kernel = {.description = take(in, size - SIZES_BYTES - files_size)};
  take(in, files_size);
  Reader fields = kernel.description;
  wire_get_u32(&fields); // The size of its parameters.
  kernel.name = wire_get_view(&fields);
  in->failed |= fields.failed;
  return kernel;
}

bool pocl_binary_open(const Text *bytes, PoclBinary *binary) {
  Reader in = wire_reader(bytes->data, bytes->size);
  bool is_poclbin = spells(take(&in, sizeof MAGIC), MAGIC, sizeof MAGIC);
  wire_get_u64(&in); // The device.
  uint32_t format = wire_get_u32(&in), kernel_count = wire_get_u32(&in);
  wire_get_u64(&in); // Flags.
  uint32_t tree_count = wire_get_u32(&in);
  if (!is_poclbin || (format != FORMAT_OF_3_1 && format != FORMAT_OF_7_1))
    return false;
  *binary = (PoclBinary){.name = take(&in, NAME_BYTES)};
  if (format == FORMAT_OF_7_1)
    wire_get_u64(&in); // The size of the program's variables.
  for (uint32_t i = 0; i < tree_count && !in.failed; i++) {
    Reader tree = take(&in, wire_get_u64(&in));
    Reader path = wire_get_view(&tree);
    if (spells(path, POCL_BITCODE, strlen(POCL_BITCODE)))
      binary->bitcode = wire_get_view(&tree);
    else if (spells(path, POCL_INITIALISER, strlen(POCL_INITIALISER)))
      binary->initialiser = wire_get_view(&tree);
  }
  binary->head = wire_reader(bytes->data, bytes->size - in.left);
  binary->kernels = in;
  for (uint32_t i = 0; i < kernel_count && !in.failed; i++)
    next_kernel(&in);
  return wire_finished(&in) && !binary->bitcode.failed && binary->bitcode.left > 0 &&
         !binary->initialiser.failed;
}

static DigestHex spell_name(const Digest *name) {
  DigestHex spelt = digest_hex(name);
  spelt.string[2] = '/';
  spelt.string[NAME_BYTES - 1] = '\0';
  return spelt;
}

void pocl_binary_rewrite(const PoclBinary *binary, const Digest *name, const char *only,
                         Text *out) {
  text_add_bytes(out, binary->head.next, binary->head.left);
  uint32_t count = 0;
  for (Reader in = binary->kernels; in.left > 0;) {
    Kernel kernel = next_kernel(&in);
    if (only && !spells(kernel.name, only, strlen(only)))
      continue;
    wire_put_u64(out, SIZES_BYTES + kernel.description.left);
    wire_put_u64(out, 0);
    text_add_bytes(out, kernel.description.next, kernel.description.left);
    count++;
  }
  memcpy(out->data + KERNEL_COUNT_AT, &(uint32_t){htole32(count)}, sizeof count);
  if (name) {
    DigestHex spelt = spell_name(name);
    memcpy(out->data + NAME_AT, spelt.string, NAME_BYTES);
  }
}

void pocl_binary_drop_libraries(Text *bytes) {
  PoclBinary binary;
  if (!pocl_binary_open(bytes, &binary))
    return;
  Text bare = {0};
  pocl_binary_rewrite(&binary, NULL, NULL, &bare);
  text_free(bytes);
  *bytes = bare;
}

char *pocl_program_directory(const char *cache, const Digest *name) {
  DigestHex spelt = spell_name(name);
  return mem_format("%s/%s", cache, spelt.string);
}

char *pocl_library_path(const char *program_directory, const char *kernel, const char *variant) {
  return mem_format("%s/%s/%s/%s.so", program_directory, kernel, variant, kernel);
}
