#include "simulator/step.h"

#include "base/text.h"

#include <llvm-c/Core.h>
#include <string.h>

// Oclgrind's name for the text that it is given, in a worker's directory. That holds gpulua's math
// library, and includes all of the user's code.
#define LIBRARY_FILE "/work/input.cl"
// What a reproducible build puts before the name of a math function.
#define TAKEN_OVER "gpulua_taken_"

static LIST(Step *) steps;
static Step *latest;
static size_t lanes_used;
static LLVMValueRef kernel;

static char *name_of(LLVMValueRef value) {
  size_t size = 0;
  const char *name = LLVMGetValueName2(value, &size);
  return mem_substring(name, size);
}

// Clang moves what a path has in common with its own directory out of the file's name.
static char *file_of(LLVMValueRef value) {
  unsigned size = 0, directory_size = 0;
  const char *name = LLVMGetDebugLocFilename(value, &size);
  const char *directory = LLVMGetDebugLocDirectory(value, &directory_size);
  bool is_whole = size == 0 || directory_size == 0 || *name == '/';
  return is_whole ? mem_substring(size ? name : "", size)
                  : mem_format("%.*s/%.*s", (int)directory_size, directory, (int)size, name);
}

static bool is_float(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
    type = LLVMGetElementType(type);
  return LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

static Step *step_of(const Running *running, LLVMValueRef value) {
  void **note = running->note(value);
  if (*note)
    return *note;
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
  Step *step = *note = *LIST_ADD(&steps) = mem_zeroed(sizeof *step);
  step->value = value;
  step->number = (uint32_t)steps.count;
  step->slot = (uint32_t)lanes_used;
  step->lanes =
      kind == LLVMVectorTypeKind ? LLVMGetVectorSize(LLVMTypeOf(value)) : kind != LLVMVoidTypeKind;
  step->is_aggregate = kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind;
  lanes_used += step->lanes;
  return step;
}

static void add_operand(const Running *running, Step *step, LLVMValueRef value) {
  bool varies = LLVMIsAInstruction(value) || LLVMIsAArgument(value);
  *LIST_ADD(&step->operands) =
      (Operand){value, varies ? step_of(running, value) : NULL, is_float(value),
                LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind};
}

// Unoptimised code reaches memory through the variable that the source names. Clang calls a
// parameter's "NAME.addr", and a local array "KERNEL.NAME".
static char *variable_behind(LLVMValueRef pointer) {
  while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsACastInst(pointer) ||
         LLVMIsALoadInst(pointer) || LLVMIsAConstantExpr(pointer))
    pointer = LLVMGetOperand(pointer, 0);
  if (!LLVMIsAAllocaInst(pointer) && !LLVMIsAGlobalVariable(pointer) && !LLVMIsAArgument(pointer))
    return NULL;
  char *whole = name_of(pointer), *dot = strchr(whole, '.');
  char *name = dot && LLVMIsAGlobalVariable(pointer) ? dot + 1 : whole;
  name = mem_substring(name, strcspn(name, "."));
  free(whole);
  return name;
}

// "_Z10native_logf" gives "native_log", and "llvm.fabs.f32" gives "fabs".
static char *function_name(LLVMValueRef function) {
  char *symbol = name_of(function), *name = symbol;
  size_t size = 0;
  if (starts_with(symbol, "_Z")) {
    size = strtoul(symbol + strspn(symbol, "_ZL"), &name, 10);
  } else {
    name += starts_with(name, "llvm.") ? strlen("llvm.") : 0;
    size = strcspn(name, ".");
  }
  size_t prefix =
      starts_with(name, TAKEN_OVER) && size > strlen(TAKEN_OVER) ? strlen(TAKEN_OVER) : 0;
  name = mem_substring(name + prefix, strnlen(name + prefix, size - prefix));
  free(symbol);
  return name;
}

// The name without what only says how accurately, or for which type, it is computed.
static const Formula *formula_of_function(const char *name) {
  static const char *const prefixes[] = {"native_", "half_", "fast_", "gpu_"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    name += starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
  return formula_named(starts_with(name, "convert_")  ? "convert"
                       : strcmp(name, "fmuladd") == 0 ? "fma"
                                                      : name);
}

static Action action_of_function(const Step *step) {
  static const struct {
    const char *prefix;
    Action action;
  } rows[] = {
      {"vload_half", ACTION_OTHER},
      {"vloada_half", ACTION_OTHER},
      {"vload", ACTION_LOAD},
      {"vstore", ACTION_STORE},
      {"memcpy", ACTION_COPY},
      {"memmove", ACTION_COPY},
      {"select", ACTION_PICK},
      {"bitselect", ACTION_OTHER},
      {"shuffle", ACTION_SHUFFLE},
      {"read_image", ACTION_OTHER},
      {"atom", ACTION_OTHER},
      {"get_group_id", ACTION_GROUP_ID},
      {"get_global_id", ACTION_GLOBAL_ID},
      {"get_num_groups", ACTION_GROUP_COUNT},
      {"get_global_size", ACTION_GLOBAL_SIZE},
      {"get_global_linear_id", ACTION_LINEAR_ID},
  };
  for (size_t i = 0; i < COUNT_OF(rows); i++)
    if (starts_with(step->operation, rows[i].prefix))
      return rows[i].action;
  bool takes_float = step->operands.count > 0 && step->operands.items[0].is_float;
  return takes_float && is_float(step->value) ? ACTION_ARITHMETIC : ACTION_OTHER;
}

static bool names_pixel(LLVMValueRef function, const Step *step) {
  char *symbol = name_of(function);
  bool is_access =
      starts_with(step->operation, "read_image") || starts_with(step->operation, "write_image");
  bool found = is_access && strstr(symbol, "14ocl_image2d_") && !strstr(symbol, "ocl_sampler");
  free(symbol);
  return found;
}

static void read_call(const Running *running, Step *step) {
  LLVMValueRef function = LLVMGetCalledValue(step->value);
  if (LLVMIsAConstantExpr(function))
    function = LLVMGetOperand(function, 0);
  for (unsigned i = 0; i < LLVMGetNumArgOperands(step->value); i++)
    add_operand(running, step, LLVMGetOperand(step->value, i));
  step->operation = function_name(function);
  if (!LLVMIsDeclaration(function)) {
    char *file = file_of(function);
    step->enters_library = ends_with(file, LIBRARY_FILE);
    free(file);
  }
  if (LLVMIsDeclaration(function) || step->enters_library) {
    step->action = action_of_function(step);
    step->formula = formula_of_function(step->operation);
    step->names_pixel = LLVMIsDeclaration(function) && names_pixel(function, step);
    return;
  }
  step->action = ACTION_CALL;
  for (unsigned i = 0; i < LLVMCountParams(function) && i < step->operands.count; i++)
    *LIST_ADD(&step->parameters) = step_of(running, LLVMGetParam(function, i));
}

static void read_instruction(const Running *running, Step *step) {
  static const struct {
    LLVMOpcode opcode;
    Action action;
    const char *operation;
  } rows[] = {
      {LLVMFAdd, ACTION_ARITHMETIC, "add"},
      {LLVMFSub, ACTION_ARITHMETIC, "subtract"},
      {LLVMFMul, ACTION_ARITHMETIC, "multiply"},
      {LLVMFDiv, ACTION_ARITHMETIC, "divide"},
      {LLVMFNeg, ACTION_ARITHMETIC, "negate"},
      {LLVMFPTrunc, ACTION_ARITHMETIC, "convert"},
      {LLVMFPExt, ACTION_ARITHMETIC, "convert"},
      {LLVMSIToFP, ACTION_ARITHMETIC, "convert"},
      {LLVMUIToFP, ACTION_ARITHMETIC, "convert"},
      {LLVMBitCast, ACTION_MOVE, "cast"},
      {LLVMSelect, ACTION_PICK, "select"},
      {LLVMPHI, ACTION_PHI, "select"},
      {LLVMExtractElement, ACTION_EXTRACT, "index"},
      {LLVMInsertElement, ACTION_INSERT, "index"},
      {LLVMShuffleVector, ACTION_SHUFFLE, "shuffle"},
      {LLVMLoad, ACTION_LOAD, "read"},
      {LLVMStore, ACTION_STORE, "write"},
      {LLVMBr, ACTION_BRANCH, "branch"},
      {LLVMSwitch, ACTION_BRANCH, "branch"},
      {LLVMRet, ACTION_RETURN, "return"},
  };
  LLVMOpcode opcode = LLVMGetInstructionOpcode(step->value);
  size_t row = 0;
  while (row < COUNT_OF(rows) && rows[row].opcode != opcode)
    row++;
  step->action = row < COUNT_OF(rows) ? rows[row].action : ACTION_OTHER;
  step->operation = mem_string(row < COUNT_OF(rows) ? rows[row].operation : "use");
  step->formula = formula_named(step->operation);
  step->is_unsigned = opcode == LLVMUIToFP;
  step->is_volatile = opcode == LLVMLoad && LLVMGetVolatile(step->value);
  for (int i = 0; i < LLVMGetNumOperands(step->value); i++)
    add_operand(running, step, LLVMGetOperand(step->value, (unsigned)i));
}

Step *step_running(const Running *running) {
  // Most steps always follow the same one, and looking them up would take a tenth of the time.
  if (latest && latest->value == running->instruction)
    return latest;
  Step *step = latest && latest->next && latest->next->value == running->instruction
                   ? latest->next
                   : step_of(running, running->instruction);
  if (latest)
    latest->next = step;
  latest = step;
  if (step->action != ACTION_UNREAD)
    return step;
  if (LLVMIsACallInst(step->value))
    read_call(running, step);
  else
    read_instruction(running, step);
  // A store's address comes after its value.
  for (size_t i = step->operands.count; i > 0 && !step->variable; i--)
    if (step->operands.items[i - 1].is_pointer && step->action != ACTION_COPY)
      step->variable = variable_behind(step->operands.items[i - 1].value);
  step->file = file_of(step->value);
  step->kernel = name_of(kernel);
  char *function = name_of(LLVMGetBasicBlockParent(LLVMGetInstructionParent(step->value)));
  step->is_support = starts_with(function, "gpu_c64_") || starts_with(function, "gpu_c128_");
  free(function);
  step->line = LLVMGetDebugLocLine(step->value);
  return step;
}

const Step *step_numbered(uint32_t number) {
  return steps.items[number - 1];
}

void steps_note_kernel(LLVMValueRef instruction) {
  kernel = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

size_t steps_lanes(void) {
  return lanes_used;
}

void steps_reset(void) {
  for (size_t i = 0; i < steps.count; i++) {
    Step *step = steps.items[i];
    free(step->operands.items);
    free((void *)step->parameters.items);
    free(step->operation);
    free(step->variable);
    free(step->file);
    free(step->kernel);
    free(step);
  }
  steps.count = lanes_used = 0;
  latest = NULL;
}
