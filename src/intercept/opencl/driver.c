// Has the driver itself compile, in the application's process, what the compile library cannot.
#include "intercept/opencl/layer.h"

#include <string.h>

static cl_program from_text(cl_context context, const char *text) {
  const char *source = *text ? text : "\n";
  return layer_next.clCreateProgramWithSource(context, 1, &source, NULL, NULL);
}

void layer_release_all(Handles *handles) {
  for (size_t i = 0; i < handles->count; i++)
    if (handles->items[i])
      layer_next.clReleaseProgram(handles->items[i]);
  free((void *)handles->items);
}

cl_program layer_driver_compile(cl_context context, cl_uint count, const cl_device_id *devices,
                                const Piece *piece, cl_int *status) {
  Handles headers = {0};
  LIST(const char *) names = {0};
  for (size_t i = 0; i < piece->headers.count; i++) {
    *LIST_ADD(&headers) = from_text(context, piece->headers.items[i].value);
    *LIST_ADD(&names) = piece->headers.items[i].name;
  }
  cl_program object = from_text(context, piece->source);
  char *options = layer_screened_options(piece->options);
  *status = layer_next.clCompileProgram(object, count, devices, options, (cl_uint)headers.count,
                                        headers.items, names.items, NULL, NULL);
  free(options);
  free((void *)names.items);
  layer_release_all(&headers);
  return object;
}

bool layer_driver_compile_all(cl_context context, cl_uint count, const cl_device_id *devices,
                              const Pieces *pieces, Handles *objects) {
  cl_int status = CL_SUCCESS;
  for (size_t i = 0; status == CL_SUCCESS && i < pieces->count; i++)
    *LIST_ADD(objects) = layer_driver_compile(context, count, devices, &pieces->items[i], &status);
  return status == CL_SUCCESS;
}

cl_program layer_driver_object(cl_context context, cl_device_id device, const DeviceBuild *build) {
  Handles objects = {0};
  bool ok = layer_driver_compile_all(context, 1, &device, &build->pieces, &objects);
  cl_program whole = NULL;
  if (ok && build->type == CL_PROGRAM_BINARY_TYPE_LIBRARY)
    whole = layer_next.clLinkProgram(context, 1, &device, LIBRARY_OPTION, (cl_uint)objects.count,
                                     objects.items, NULL, NULL, NULL);
  else if (ok && objects.count > 0)
    whole = objects.items[--objects.count];
  layer_release_all(&objects);
  return whole;
}

void layer_read_log(cl_program program, cl_device_id device, Text *log) {
  size_t size = 0;
  layer_next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *raw = mem_zeroed(size + 1);
  layer_next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, raw, NULL);
  text_add(log, raw);
  free(raw);
}

void layer_read_binary(cl_program program, Text *binary) {
  size_t bytes = 0;
  layer_next.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, 0, NULL, &bytes);
  size_t count = bytes / sizeof(size_t), *sizes = mem_zeroed(bytes + 1);
  char **places = (char **)mem_zeroed(count * sizeof *places + 1);
  layer_next.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, bytes, sizes, NULL);
  for (size_t i = 0; i < count; i++)
    places[i] = mem_zeroed(sizes[i] + 1);
  cl_int status = layer_next.clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof *places,
                                              (void *)places, NULL);
  for (size_t i = 0; i < count; i++) {
    if (status == CL_SUCCESS && binary->size == 0)
      text_add_bytes(binary, places[i], sizes[i]);
    free(places[i]);
  }
  free((void *)places);
  free(sizes);
}
