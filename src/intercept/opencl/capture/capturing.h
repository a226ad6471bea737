// The capture of OpenCL launches. Without --capture, none of this is in the dispatch table.
#pragma once

#include "compile/artifact/artifact.h"
#include "intercept/capture/capture.h"
#include "intercept/opencl/layer.h"

// Wraps the entries of the layer's finished table that a capture needs, if there is one.
void capturing_install(cl_icd_dispatch *table);

// The rest is shared by the files of this folder.

// The table as it was before that.
extern cl_icd_dispatch uncaptured;

// A buffer, sub-buffer or image that a launch was given.
typedef struct {
  cl_mem memory;
  CapturePointer pointer;
  size_t width, height; // Of an image, and otherwise 0.
} GivenBuffer;

typedef LIST(GivenBuffer) GivenBuffers;

// Follows what the application sets on its kernels, which OpenCL has no call to read back.
void settings_install(cl_icd_dispatch *table);
// Adds the kernel's arguments to the capture, or refuses it. Appends each buffer once.
void settings_describe(cl_kernel kernel, const Symbol *symbol, Capture *capture,
                       GivenBuffers *buffers);

// These add an argument, or give what it is if it cannot be captured. The first fills the rest of
// `given` from its `memory`.
const char *objects_add_image(GivenBuffer *given, Capture *capture);
const char *objects_add_sampler(cl_sampler sampler, Capture *capture);

// An application that waits for a captured launch gets a marker, which ends once the outputs are
// saved. These make the marker answer queries as the launch's own event would.
void stand_ins_install(cl_icd_dispatch *table);
// Takes over a reference to `launch`, until the application has released `marker`.
void stand_ins_add(cl_event marker, cl_event launch);

// Begins a capture, with all but its range and its data. NULL if the launch is not wanted.
Capture *describe_launch(cl_command_queue queue, cl_kernel kernel, GivenBuffers *buffers);
