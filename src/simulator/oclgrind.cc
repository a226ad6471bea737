// The C++ side of the plug-in, which only translates Oclgrind's events.
#include "simulator/events.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <oclgrind/Context.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

using namespace oclgrind;

namespace {

std::unordered_map<LLVMValueRef, void *> notes;

void **note_of(LLVMValueRef value) {
  return &notes[value];
}

Actual operand_of(const Running *running, LLVMValueRef operand) {
  TypedValue value = static_cast<const WorkItem *>(running->item)
                         ->getOperand(reinterpret_cast<const llvm::Value *>(operand));
  return {value.size, value.num, value.data};
}

void size_of_image(Actual image, size_t size[2]) {
  const Image *described = nullptr;
  memcpy(&described, image.data, sizeof(void *));
  size[0] = described->desc.image_width;
  size[1] = described->desc.image_height;
}

Running running_of(const WorkItem *item, const llvm::Instruction *instruction) {
  Size3 local = item ? item->getLocalID() : Size3(0, 0, 0);
  auto *value = reinterpret_cast<LLVMValueRef>(const_cast<llvm::Instruction *>(instruction));
  return {item, {local.x, local.y, local.z}, value, operand_of, size_of_image, note_of};
}

Running running_of(const WorkItem *item) {
  return running_of(item, item->getCurrentInstruction());
}

// An address has its buffer's number in the upper bits, so a negative index borrows from that.
Place place_of(const Memory *memory, size_t address, size_t size) {
  size_t span = memory->extractOffset(SIZE_MAX) + 1;
  size_t start = (address + span / 2) & ~(span - 1), offset = address - start;
  const Memory::Buffer *buffer = memory->isAddressValid(start) ? memory->getBuffer(start) : nullptr;
  bool is_valid = buffer && offset < buffer->size && size <= buffer->size - offset;
  return {static_cast<Space>(memory->getAddressSpace()),
          memory->extractBuffer(start),
          buffer ? buffer->size : 0,
          static_cast<int64_t>(offset),
          size,
          is_valid ? buffer->data + offset : nullptr};
}

class Checker : public Plugin {
public:
  using Plugin::Plugin;

  bool isThreadSafe() const override {
    return false;
  }

  void kernelBegin(const KernelInvocation *invocation) override {
    launch = invocation;
    Size3 size = invocation->getLocalSize();
    const size_t sizes[] = {size.x, size.y, size.z};
    Size3 first = invocation->getGlobalOffset();
    const size_t offset[] = {first.x, first.y, first.z};
    if (on_launch(sizes, offset))
      notes.clear();
  }

  void kernelEnd(const KernelInvocation *) override {
    launch = nullptr;
  }

  void workGroupBegin(const WorkGroup *group) override {
    Size3 id = group->getGroupID();
    const size_t ids[] = {id.x, id.y, id.z};
    on_group(ids);
  }

  void workGroupBarrier(const WorkGroup *, uint32_t flags) override {
    on_barrier(flags & CLK_LOCAL_MEM_FENCE, flags & CLK_GLOBAL_MEM_FENCE);
  }

  void workItemBegin(const WorkItem *item) override {
    Running running = running_of(item);
    on_item_begin(&running);
  }

  void workItemComplete(const WorkItem *item) override {
    Running running = running_of(item, nullptr);
    on_item_end(&running);
  }

  // Oclgrind catches this error, and abandons the launch.
  void instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                           const TypedValue &result) override {
    Running running = running_of(item, instruction);
    if (!on_instruction(&running, {result.size, result.num, result.data}))
      throw FatalError("the time is up", __FILE__, __LINE__); // NOLINT(cert-err60-cpp)
  }

  void memoryLoad(const Memory *memory, const WorkItem *item, size_t at, size_t size) override {
    pass(running_of(item), {place_of(memory, at, size), false, false, nullptr});
  }

  void memoryStore(const Memory *memory, const WorkItem *item, size_t at, size_t size,
                   const uint8_t *data) override {
    pass(running_of(item), {place_of(memory, at, size), true, false, data});
  }

  void memoryAtomicLoad(const Memory *memory, const WorkItem *item, AtomicOp op, size_t at,
                        size_t size) override {
    if (op != AtomicXchg)
      pass(running_of(item), {place_of(memory, at, size), false, true, nullptr});
  }

  void memoryAtomicStore(const Memory *memory, const WorkItem *item, AtomicOp, size_t at,
                         size_t size) override {
    pass(running_of(item), {place_of(memory, at, size), true, true, nullptr});
  }

  void memoryLoad(const Memory *memory, const WorkGroup *group, size_t at, size_t size) override {
    pass(running_of(nullptr, group->getCurrentBarrier()),
         {place_of(memory, at, size), false, false, nullptr});
  }

  void memoryStore(const Memory *memory, const WorkGroup *group, size_t at, size_t size,
                   const uint8_t *data) override {
    pass(running_of(nullptr, group->getCurrentBarrier()),
         {place_of(memory, at, size), true, false, data});
  }

  void hostMemoryLoad(const Memory *memory, size_t at, size_t size) override {
    Access access = {place_of(memory, at, size), false, false, nullptr};
    on_access(nullptr, &access);
  }

  void hostMemoryStore(const Memory *memory, size_t at, size_t size, const uint8_t *data) override {
    Access access = {place_of(memory, at, size), true, false, data};
    on_access(nullptr, &access);
  }

  void memoryAllocated(const Memory *memory, size_t address, size_t size, cl_mem_flags,
                       const uint8_t *contents) override {
    const WorkItem *item = launch ? launch->getCurrentWorkItem() : nullptr;
    if (!item)
      return;
    Running running = running_of(item);
    Place place = place_of(memory, address, size), source = {};
    // A struct that is passed by value is copied from what an argument of the call points to.
    bool is_call = contents && LLVMIsACallInst(running.instruction);
    for (unsigned i = 0; is_call && i < LLVMGetNumArgOperands(running.instruction); i++) {
      Actual argument = operand_of(&running, LLVMGetOperand(running.instruction, i));
      size_t from = 0;
      memcpy(&from, argument.data, std::min<size_t>(argument.size, sizeof from));
      if (place_of(memory, from, size).bytes == contents)
        source = place_of(memory, from, size);
    }
    on_variable(&running, &place, source.bytes ? &source : nullptr, contents != nullptr);
  }

  void memoryDeallocated(const Memory *memory, size_t address) override {
    if (memory->getAddressSpace() == AddrSpaceGlobal)
      on_release(memory->extractBuffer(address));
  }

  void log(MessageType type, const char *message) override {
    if (!launch || type != ERROR)
      return;
    // After a fatal error, or a barrier that only some reach, there may be no item.
    const WorkItem *item = launch->getCurrentWorkItem();
    const WorkGroup *group = launch->getCurrentWorkGroup();
    Running running =
        item ? running_of(item) : running_of(nullptr, group ? group->getCurrentBarrier() : nullptr);
    on_error(&running, message);
  }

private:
  const KernelInvocation *launch = nullptr;

  static void pass(const Running &running, const Access &access) {
    on_access(&running, &access);
  }
};

std::map<const Context *, std::unique_ptr<Checker>> &checkers() {
  // Contexts may outlive this library's static objects.
  static auto *all = new std::map<const Context *, std::unique_ptr<Checker>>;
  return *all;
}

} // namespace

// The plug-in is not linked with Oclgrind, so that a package need not depend on it. Another version
// than the one it was built for has other classes, and gets no events.
extern "C" __attribute__((visibility("default"))) void initializePlugins(Context *context) {
  if (!dlopen(OCLGRIND_LIBRARY, RTLD_NOW | RTLD_NOLOAD))
    return;
  context->registerPlugin((checkers()[context] = std::make_unique<Checker>(context)).get());
  on_attach();
}

extern "C" __attribute__((visibility("default"))) void releasePlugins(Context *context) {
  context->unregisterPlugin(checkers()[context].get());
  checkers().erase(context);
}
