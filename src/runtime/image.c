#include "runtime/image.h"

static size_t first_lane_with_images(const Context *context) {
  for (size_t lane = 0; lane < context->lane_count; lane++)
    if (context->lanes[lane].device->has_images)
      return lane;
  return 0;
}

static const Lane *open_for_images(Context *context, size_t index, Error *error) {
  const Lane *lane = &context->lanes[index];
  if (lane->device->has_images && lane->runtime->make_image)
    return context_open_lane(context, index, error);
  error_format(error, ERROR_UNAVAILABLE, "%s has no images or samplers; OpenCL devices offer them",
               lane->device->id);
  return NULL;
}

static LaneObjects objects_new(Context *context) {
  return (LaneObjects){.references = 1,
                       .context = context_retain(context),
                       .objects = mem_zeroed(context->lane_count * sizeof(DeviceObject *))};
}

// True if that was the last reference.
static bool objects_release(LaneObjects *on, size_t bytes) {
  if (--on->references > 0)
    return false;
  for (size_t i = 0; i < on->context->lane_count; i++) {
    const Lane *lane = &on->context->lanes[i];
    if (on->objects[i])
      queue_retire(lane->queue, lane->runtime->release_object, on->objects[i], bytes);
  }
  free(on->objects);
  context_release(on->context);
  return true;
}

bool image_layout(const ImageFormat *format, Layout *layout, Error *error) {
  size_t size = scalar_size(format->scalar);
  static const char *const needs[] = {"a width", "a width and a height",
                                      "a width, a height and a depth"};
  if (format->width == 0 || format->height == 0 || format->depth == 0)
    return FAIL(error, ERROR_USAGE, "a %u-D image needs %s of at least 1", format->dimensions,
                needs[format->dimensions - 1]);
  if (format->channels != 1 && format->channels != 2 && format->channels != 4)
    return FAIL(error, ERROR_USAGE, "an image has 1, 2 or 4 channels, not %u", format->channels);
  if (size > 4 || format->scalar == SCALAR_BF16 || format->scalar == SCALAR_BOOL)
    return FAIL(error, ERROR_USAGE, "an image cannot hold %s", scalar_name(format->scalar));
  if (format->normalized && (size > 2 || scalar_is_float(format->scalar)))
    return FAIL(error, ERROR_USAGE, "a normalized image holds 8- or 16-bit integers, not %s",
                scalar_name(format->scalar));
  const size_t lengths[] = {format->depth, format->height, format->width, format->channels};
  *layout = (Layout){.type = format->scalar, .rank = format->dimensions + (format->channels > 1)};
  memcpy(layout->lengths, lengths + 3 - format->dimensions, layout->rank * sizeof *lengths);
  return layout_measure(layout, error);
}

// Puts the image on lane `index`: with these pixels, or else with those that it has, or zeros.
static bool move_to(Image *image, size_t index, const void *pixels, Error *error) {
  const Lane *lane = open_for_images(image->on.context, index, error);
  if (!lane || !lane_can_allocate(lane, layout_bytes(&image->layout), error))
    return false;
  DeviceObject **object = &image->on.objects[index];
  if (!*object && queue_reclaim(lane->queue, error))
    *object = lane->runtime->make_image(lane->queue->handle, &image->format, error);
  if (!*object)
    return false;
  Array *staged = pixels ? NULL : array_new(&image->layout, error);
  bool ok = pixels || (staged && (image->lane == index || image_read(image, staged->data, error)));
  ok = ok && queue_finish(lane->queue, error) &&
       lane->runtime->write_image(lane->queue->handle, *object, pixels ? pixels : staged->data,
                                  error);
  array_release(staged);
  if (ok)
    image->lane = index;
  return ok;
}

Image *image_new(Context *context, const ImageFormat *format, const void *pixels, Error *error) {
  Image *image = mem_zeroed(sizeof *image);
  image->on = objects_new(context);
  image->format = *format;
  image->lane = first_lane_with_images(context);
  if (image_layout(format, &image->layout, error) && move_to(image, image->lane, pixels, error))
    return image;
  image_release(image);
  return NULL;
}

void image_release(Image *image) {
  if (image && objects_release(&image->on, layout_bytes(&image->layout)))
    free(image);
}

bool image_read(const Image *image, void *pixels, Error *error) {
  const Lane *lane = &image->on.context->lanes[image->lane];
  return queue_finish(lane->queue, error) &&
         lane->runtime->read_image(lane->queue->handle, image->on.objects[image->lane], pixels,
                                   error);
}

bool image_write(Image *image, const void *pixels, Error *error) {
  return move_to(image, image->lane, pixels, error);
}

DeviceObject *image_object(Image *image, size_t lane, Error *error) {
  return image->lane == lane || move_to(image, lane, NULL, error) ? image->on.objects[lane] : NULL;
}

Sampler *sampler_new(Context *context, const SamplerSettings *settings, Error *error) {
  if (settings->addressing >= ADDRESS_REPEAT && !settings->normalized) {
    error_format(error, ERROR_USAGE, "a repeating sampler needs normalized = true");
    return NULL;
  }
  Sampler *sampler = mem_zeroed(sizeof *sampler);
  sampler->on = objects_new(context);
  sampler->settings = *settings;
  if (sampler_object(sampler, first_lane_with_images(context), error))
    return sampler;
  sampler_release(sampler);
  return NULL;
}

void sampler_release(Sampler *sampler) {
  if (sampler && objects_release(&sampler->on, 0))
    free(sampler);
}

DeviceObject *sampler_object(Sampler *sampler, size_t lane, Error *error) {
  DeviceObject **object = &sampler->on.objects[lane];
  const Lane *opened = *object ? NULL : open_for_images(sampler->on.context, lane, error);
  if (opened)
    *object = opened->runtime->make_sampler(opened->queue->handle, &sampler->settings, error);
  return *object;
}
