// Records the code that the application hands to a driver or a runtime.
#include "base/file.h"
#include "base/limits.h"
#include "intercept/capture/capture.h"
#include "intercept/rtc/hooks.h"

#include <errno.h>
#include <link.h>
#include <string.h>

// The files whose precompiled kernels have been recorded.
static Strings holders;

static uint64_t larger(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

// Only for an image that a compiler made or a driver accepted. Its tables come last.
size_t image_size(const char *image) {
  if (strncmp(image, ELFMAG, SELFMAG) != 0)
    return strchr("/. \t\r\n", image[0]) ? strlen(image) : 0;
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  if (header.e_ident[EI_CLASS] != ELFCLASS64)
    return 0;
  uint64_t size = larger(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize,
                         header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize);
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section;
    memcpy(&section, image + header.e_shoff + i * sizeof section, sizeof section);
    if (section.sh_type == SHT_PROGBITS)
      size = larger(size, section.sh_offset + section.sh_size);
  }
  return size;
}

typedef struct {
  uintptr_t address;
  const char *path;
} Search;

static int look_in(struct dl_phdr_info *file, size_t size, void *context) {
  (void)size;
  Search *search = context;
  for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_LOAD &&
        search->address - file->dlpi_addr - segment->p_vaddr < segment->p_memsz)
      search->path = *file->dlpi_name ? file->dlpi_name : program_invocation_name;
  return search->path != NULL;
}

// A library may hold hundreds of modules, and gets one record. False if the image is in no file.
static bool record_holder(const char *api, const void *image) {
  Search search = {(uintptr_t)image, NULL};
  if (!dl_iterate_phdr(look_in, &search))
    return false;
  hooks_lock();
  bool is_new = !strings_contain(&holders, search.path);
  if (is_new)
    strings_add(&holders, search.path);
  hooks_unlock();
  if (is_new)
    intercept_record_unverified(api, basename(search.path),
                                "it holds precompiled kernels, which gpulua did not build");
  return true;
}

intptr_t answer_load(const Call *call) {
  const char *api = call->binding->is_hip ? "hip" : "cuda";
  Hook hook = call->binding->hook;
  intptr_t status = call_forward(call);
  if (hook == HOOK_REGISTER) {
    if (!record_holder(api, call->words[0]))
      intercept_record_unverified(api, NULL, "it arrived as a fat binary");
    return status;
  }
  const char *image = call->words[1], *name = NULL;
  if ((int)status != STATUS_OK || !image)
    return status;
  Text file = {0};
  Error unreadable = {0};
  if (hook == HOOK_LOAD_FILE) {
    name = basename(image);
    file_read(image, LIMIT_BINARY_BYTES, &file, NULL, &unreadable);
    image = text_string(&file);
  }
  size_t size = name ? file.size : image_size(image);
  if (name && size && strncmp(image, ELFMAG, SELFMAG) != 0)
    size = strlen(image);
  Pairs kept = {0};
  if (intercept_recall(image, size, &kept) || !record_holder(api, image))
    intercept_record_binary(api, name, image, size);
  if (capture_is_on())
    handles_add_module(*(void **)call->words[0], &kept);
  pairs_free(&kept);
  error_free(&unreadable);
  text_free(&file);
  return status;
}
