// clCompileProgram and clLinkProgram. The compile library makes only whole programs, so an object
// is its source, and a link builds the sources of its objects. Where those cannot be joined, the
// driver compiles and links them, and the program is unverified.
#include "intercept/opencl/layer.h"

#include <string.h>

// Building the piece screens it, and is all the work of the usual link, which has one object. If it
// does not build, it may only lack what another object defines, and the driver can tell.
static void compile_piece(const LayerProgram *program, cl_device_id device, Piece *piece,
                          DeviceBuild *build) {
  layer_compile(build, device, piece, NULL);
  cl_int status = build->result->error ? CL_COMPILE_PROGRAM_FAILURE : CL_SUCCESS;
  if (status == CL_SUCCESS) {
    intercept_log(build->result, &build->log);
  } else if (strcmp(build->result->error, "compile") == 0) {
    cl_program object = layer_driver_compile(program->context, 1, &device, piece, &status);
    if (status == CL_SUCCESS)
      layer_read_log(object, device, &build->log);
    layer_next.clReleaseProgram(object);
  }
  if (status != CL_SUCCESS) {
    layer_settle(build);
    return;
  }
  build->status = CL_BUILD_SUCCESS;
  build->type = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  layer_copy_pieces(&build->pieces, &(Pieces){.items = piece, .count = 1});
}

// Of two headers with one name, the first counts.
static cl_int read_headers(cl_uint count, const cl_program *programs, const char **names,
                           Pairs *headers) {
  if ((count == 0) != (programs == NULL) || (count == 0) != (names == NULL))
    return CL_INVALID_VALUE;
  for (cl_uint i = 0; i < count; i++) {
    const LayerProgram *header = layer_find(programs[i]);
    if (!header || header->origin != FROM_SOURCE || !names[i])
      return header ? CL_INVALID_VALUE : CL_INVALID_PROGRAM;
    const char *name = names[i] + (starts_with(names[i], "./") ? 2 : 0);
    if (!pairs_get(headers, name))
      pairs_add(headers, name, header->source);
  }
  return CL_SUCCESS;
}

static cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **names, LayerNotify notify, void *user_data) {
  LayerProgram *program = layer_find_ours(handle);
  if (!program)
    return layer_next.clCompileProgram(handle, count, devices, options, header_count, headers,
                                       names, notify, user_data);
  Piece piece = {.source = program->source};
  Attempt attempt;
  cl_int status = !notify && user_data ? CL_INVALID_VALUE
                  : program->origin != FROM_SOURCE
                      ? CL_INVALID_OPERATION
                      : read_headers(header_count, headers, names, &piece.headers);
  if (status == CL_SUCCESS)
    status = layer_begin(&attempt, program, count, devices, options);
  if (status == CL_SUCCESS) {
    for (cl_uint i = 0; i < program->device_count; i++)
      if ((piece.options = attempt.builds[i].options))
        compile_piece(program, program->devices[i], &piece, &attempt.builds[i]);
    status = layer_finish(&attempt) ? CL_SUCCESS : CL_COMPILE_PROGRAM_FAILURE;
    if (notify)
      notify(handle, user_data);
  }
  pairs_free(&piece.headers);
  return status;
}

typedef struct {
  cl_context context;
  cl_uint device_count, input_count;
  const cl_device_id *devices;
  const cl_program *inputs;
  const char *options;
} Link;

// Appends the pieces of our inputs, and gives how many of those have none for the device.
static cl_uint gather(const Link *link, cl_device_id device, Pieces *pieces) {
  cl_uint lacking = 0;
  for (cl_uint i = 0; i < link->input_count; i++) {
    const LayerProgram *input = layer_find_ours(link->inputs[i]);
    const DeviceBuild *build = input ? layer_build_for(input, device) : NULL;
    layer_lock();
    if (build && build->status == CL_BUILD_SUCCESS && build->pieces.count > 0)
      layer_copy_pieces(pieces, &build->pieces);
    else
      lacking += input != NULL;
    layer_unlock();
  }
  return lacking;
}

// The caller frees it.
static char *without_library_options(const char *options) {
  static const char *const words[] = {LIBRARY_OPTION, "-enable-link-options"};
  char *rest = mem_string(options);
  for (size_t i = 0; i < COUNT_OF(words); i++)
    for (char *found; (found = strstr(rest, words[i]));)
      memset(found, ' ', strlen(words[i]));
  return rest;
}

// The result of the compile, and not of the link's hit on it, tells what the cache did.
static void take_result(const Link *link, cl_device_id device, DeviceBuild *build) {
  const LayerProgram *input = link->input_count == 1 ? layer_find(link->inputs[0]) : NULL;
  DeviceBuild *object = input ? layer_build_for(input, device) : NULL;
  layer_lock();
  if (object && object->result && !object->result->error && !build->result->error &&
      strcmp(object->result->key, build->result->key) == 0) {
    gpulua_result_free(build->result);
    build->result = object->result;
    object->result = NULL;
  }
  layer_unlock();
}

// False if the driver must do it.
static bool link_pieces(const Link *link, cl_device_id device, DeviceBuild *build) {
  if (strstr(link->options, LIBRARY_OPTION)) {
    build->status = CL_BUILD_SUCCESS;
    build->type = CL_PROGRAM_BINARY_TYPE_LIBRARY;
    return true;
  }
  Pieces joined = {0};
  bool ok = layer_join(&build->pieces, LIST_ADD(&joined));
  if (ok) {
    char *options = without_library_options(link->options);
    layer_compile(build, device, joined.items, options);
    free(options);
    take_result(link, device, build);
    ok = !build->result->error || strcmp(build->result->error, "compile") != 0;
  }
  layer_free_pieces(&joined);
  layer_free_pieces(&build->pieces);
  return ok;
}

// Fails a link whose options break the policy, whoever would carry it out.
static bool refuses_options(const Link *link, const Attempt *attempt) {
  char *options = without_library_options(link->options);
  const GpuluaResult *result = layer_check_options(options);
  bool refuses = result->error != NULL;
  if (refuses)
    intercept_record(LAYER_API, NULL, result);
  for (cl_uint i = 0; refuses && i < attempt->program->device_count; i++)
    if (attempt->builds[i].status == CL_BUILD_IN_PROGRESS) {
      attempt->builds[i].status = CL_BUILD_ERROR;
      intercept_log(result, &attempt->builds[i].log);
    }
  gpulua_result_free(result);
  free(options);
  return refuses;
}

// Whether every device's objects were compiled with the options of these pieces.
static bool suit_all(const Link *link, const LayerProgram *program, const Pieces *pieces) {
  bool ok = true;
  for (cl_uint i = 0; i < (link->device_count ? link->device_count : program->device_count); i++) {
    Pieces others = {0};
    gather(link, (link->device_count ? link->devices : program->devices)[i], &others);
    for (size_t j = 0; j < others.count && j < pieces->count; j++)
      ok &= strcmp(others.items[j].options, pieces->items[j].options) == 0;
    layer_free_pieces(&others);
  }
  return ok;
}

// The first device's pieces stand for those of all. Gives why they cannot, or NULL.
static const char *make_objects(const Link *link, const LayerProgram *program, cl_device_id first,
                                Handles *objects) {
  Pieces pieces = {0};
  gather(link, first, &pieces);
  const char *obstacle = NULL;
  if (!suit_all(link, program, &pieces))
    obstacle = "this link falls to the driver, and gpulua cannot give it an object whose options "
               "differ between devices; link for one device at a time";
  else if (!layer_driver_compile_all(link->context, link->device_count, link->devices, &pieces,
                                     objects))
    obstacle = "this link falls to the driver, which does not compile one of its sources";
  layer_free_pieces(&pieces);
  return obstacle;
}

// Gives the driver's program in place of `program`, or else fails that one's link.
static cl_program driver_link(const Link *link, LayerProgram *program, cl_device_id first,
                              cl_int *status) {
  Handles objects = {0};
  const char *obstacle = make_objects(link, program, first, &objects);
  if (obstacle) {
    Attempt attempt;
    if (layer_begin(&attempt, program, link->device_count, link->devices, link->options) ==
        CL_SUCCESS) {
      layer_fail(&attempt, obstacle);
      layer_finish(&attempt);
    }
    layer_release_all(&objects);
    *status = CL_LINK_PROGRAM_FAILURE;
    return program->handle;
  }
  layer_release(program->handle);
  size_t own = objects.count;
  for (cl_uint i = 0; i < link->input_count; i++)
    if (!layer_find_ours(link->inputs[i]))
      *LIST_ADD(&objects) = link->inputs[i];
  const char *reason = objects.count > own ? "it links a binary or SPIR-V"
                                           : "its sources cannot be built as one, so the driver "
                                             "compiled and linked them";
  bool is_library = strstr(link->options, LIBRARY_OPTION) != NULL;
  char *options = is_library ? mem_string(link->options) : layer_screened_options(link->options);
  cl_program handle =
      layer_next.clLinkProgram(link->context, link->device_count, link->devices, options,
                               (cl_uint)objects.count, objects.items, NULL, NULL, status);
  if (handle)
    layer_track(handle, link->context, FROM_ELSEWHERE)->reason = reason;
  if (*status == CL_SUCCESS && !is_library)
    layer_record_unverified(handle, reason);
  free(options);
  objects.count = own;
  layer_release_all(&objects);
  return handle;
}

// A device for which no input has an object is left out. One for which only some do is a fault.
static cl_int gather_all(const Link *link, const Attempt *attempt, bool *is_ours) {
  const LayerProgram *program = attempt->program;
  for (cl_uint i = 0; i < link->input_count; i++)
    *is_ours &= layer_find_ours(link->inputs[i]) != NULL;
  bool has_any = false, has_fault = false;
  for (cl_uint i = 0; i < program->device_count; i++) {
    DeviceBuild *build = &attempt->builds[i];
    cl_uint lacking =
        build->status == CL_BUILD_NONE ? 0 : gather(link, program->devices[i], &build->pieces);
    if (lacking == link->input_count)
      layer_free_build(build);
    has_fault |= lacking > 0 && lacking < link->input_count;
    has_any |= build->status != CL_BUILD_NONE;
  }
  return has_any && !has_fault ? CL_SUCCESS : CL_INVALID_OPERATION;
}

// Gives the status, and sets `first` to a device of the link if the driver must carry it out.
static cl_int link_into(const Link *link, LayerProgram *program, cl_device_id *first) {
  Attempt attempt;
  cl_int status = layer_begin(&attempt, program, link->device_count, link->devices, link->options);
  if (status != CL_SUCCESS)
    return status;
  bool is_ours = true;
  status = gather_all(link, &attempt, &is_ours);
  bool goes_on = status == CL_SUCCESS && !refuses_options(link, &attempt);
  for (cl_uint i = 0; i < program->device_count; i++) {
    program->builds[i].status = CL_BUILD_NONE;
    if (goes_on && !*first && attempt.builds[i].status != CL_BUILD_NONE &&
        !(is_ours && link_pieces(link, program->devices[i], &attempt.builds[i])))
      *first = program->devices[i];
  }
  for (cl_uint i = 0; !*first && i < program->device_count; i++)
    if (attempt.builds[i].result)
      layer_settle(&attempt.builds[i]);
  return layer_finish(&attempt) || status != CL_SUCCESS ? status : CL_LINK_PROGRAM_FAILURE;
}

static cl_program link_program(cl_context context, cl_uint device_count,
                               const cl_device_id *devices, const char *options,
                               cl_uint input_count, const cl_program *inputs, LayerNotify notify,
                               void *user_data, cl_int *status_out) {
  const Link link = {context, device_count, input_count, devices, inputs, options ? options : ""};
  cl_int status = !input_count || !inputs || (!notify && user_data) ? CL_INVALID_VALUE : CL_SUCCESS;
  // Only the handle matters.
  cl_program handle =
      status == CL_SUCCESS
          ? layer_next.clCreateProgramWithSource(context, 1, &(const char *){"\n"}, NULL, &status)
          : NULL;
  cl_device_id first = NULL;
  LayerProgram *program = handle ? layer_track(handle, context, FROM_LINK) : NULL;
  if (program)
    status = link_into(&link, program, &first);
  if (first) {
    handle = driver_link(&link, program, first, &status);
  } else if (program && status != CL_SUCCESS && status != CL_LINK_PROGRAM_FAILURE) {
    layer_release(handle);
    handle = NULL;
  }
  // PyOpenCL releases the program of a failed link twice.
  if (handle && status != CL_SUCCESS)
    layer_find(handle)->is_kept = true;
  if (status_out)
    *status_out = status;
  if (handle && notify)
    notify(handle, user_data);
  return handle;
}

void layer_add_link(cl_icd_dispatch *table) {
  table->clCompileProgram = compile_program;
  table->clLinkProgram = link_program;
}
