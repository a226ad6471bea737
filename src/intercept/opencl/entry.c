// What the loader calls.
#include "intercept/opencl/capture/capturing.h"
#include "intercept/opencl/layer.h"

#include <stdatomic.h>
#include <string.h>

#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

#define ENTRIES (sizeof(cl_icd_dispatch) / sizeof(void *))
// Up to the last function of OpenCL 2.1, which the layer may call.
#define FEWEST_ENTRIES (offsetof(cl_icd_dispatch, clSetDefaultDeviceCommandQueue) / sizeof(void *))

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
  static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
    return CL_INVALID_VALUE;
  if (param_value)
    memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret)
    *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
  static cl_icd_dispatch table;
  static atomic_flag is_taken = ATOMIC_FLAG_INIT;
  // If the application brings a loader of its own, the compile library starts the system's too.
  if (!intercept_is_active())
    return CL_INVALID_OPERATION;
  if (num_entries < FEWEST_ENTRIES || atomic_flag_test_and_set(&is_taken)) {
    intercept_record_note(LAYER_API, "A second or an old OpenCL loader was out of sight.");
    return CL_INVALID_OPERATION;
  }
  *num_entries_ret = num_entries < ENTRIES ? num_entries : ENTRIES;
  memcpy(&layer_next, target_dispatch, *num_entries_ret * sizeof(void *));
  table = layer_next;
  layer_add_programs(&table);
  layer_add_build(&table);
  layer_add_link(&table);
  layer_add_queries(&table);
  capturing_install(&table);
  *layer_dispatch_ret = &table;
  return CL_SUCCESS;
}
