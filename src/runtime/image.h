// Images and samplers. Like a buffer, an image moves to whichever lane a kernel needs it on.
#pragma once

#include "data/array.h"
#include "runtime/context.h"

// What the two have in common.
typedef struct {
  size_t references;
  Context *context;
  DeviceObject **objects; // For each lane, NULL until needed.
} LaneObjects;

typedef struct {
  LaneObjects on;
  size_t lane; // The lane that has the pixels.
  ImageFormat format;
  Layout layout;
} Image;

typedef struct {
  LaneObjects on;
  SamplerSettings settings;
} Sampler;

// Fails for a format that no device has.
bool image_layout(const ImageFormat *format, Layout *layout, Error *error);
// `pixels` has that layout, or is NULL for zeros.
Image *image_new(Context *context, const ImageFormat *format, const void *pixels, Error *error);
void image_release(Image *image);
bool image_read(const Image *image, void *pixels, Error *error);
bool image_write(Image *image, const void *pixels, Error *error);
// Brings the pixels to the lane, and gives what to pass to a kernel.
DeviceObject *image_object(Image *image, size_t lane, Error *error);

Sampler *sampler_new(Context *context, const SamplerSettings *settings, Error *error);
void sampler_release(Sampler *sampler);
DeviceObject *sampler_object(Sampler *sampler, size_t lane, Error *error);
