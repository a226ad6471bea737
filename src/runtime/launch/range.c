#include "runtime/launch/range.h"

const char *const range_keys[] = {"global", "group",   "grid",        "block", "shared",
                                  "offset", "cluster", "cooperative", NULL};

static size_t dimensions_of(const RangeFields *fields, RangeKey key) {
  return fields->given & 1U << key ? fields->extents[key].dimensions : 0;
}

// It is 0 if the key was not given, and `unused` in a dimension that it leaves out.
static size_t size_of(const RangeFields *fields, RangeKey key, size_t axis, size_t unused) {
  size_t dimensions = dimensions_of(fields, key);
  return axis < dimensions ? fields->extents[key].sizes[axis] : dimensions ? unused : 0;
}

bool range_from_fields(const RangeFields *fields, Range *range, Error *error) {
  const unsigned items = 1U << RANGE_GLOBAL | 1U << RANGE_GROUP,
                 blocks = 1U << RANGE_GRID | 1U << RANGE_BLOCK;
  unsigned sizes = fields->given & (items | blocks);
  if (sizes != 1U << RANGE_GLOBAL && sizes != items && sizes != blocks)
    return FAIL(error, ERROR_USAGE,
                "the range needs `global` and perhaps `group`, or else both `grid` and `block`");
  RangeKey all = sizes == blocks ? RANGE_GRID : RANGE_GLOBAL,
           group = sizes == blocks ? RANGE_BLOCK : RANGE_GROUP;
  size_t of_all = dimensions_of(fields, all), of_group = dimensions_of(fields, group);
  *range = (Range){.dimensions = (unsigned)(of_all > of_group ? of_all : of_group),
                   .is_cooperative = size_of(fields, RANGE_COOPERATIVE, 0, 0),
                   .shared_bytes = size_of(fields, RANGE_SHARED, 0, 0)};
  for (RangeKey key = RANGE_OFFSET; key <= RANGE_CLUSTER; key++)
    if (dimensions_of(fields, key) > range->dimensions)
      return FAIL(error, ERROR_USAGE, "%s has %zu dimensions, but the launch has %u",
                  range_keys[key], dimensions_of(fields, key), range->dimensions);
  for (size_t i = 0; i < 3; i++) {
    range->offset[i] = size_of(fields, RANGE_OFFSET, i, 0);
    range->has_offset |= range->offset[i] > 0;
    range->cluster[i] = size_of(fields, RANGE_CLUSTER, i, 1);
    range->group[i] = size_of(fields, group, i, 1);
    if (__builtin_mul_overflow(size_of(fields, all, i, 1), sizes == blocks ? range->group[i] : 1,
                               &range->global[i]))
      range->global[i] = SIZE_MAX; // range_check refuses it.
  }
  return true;
}

static bool check_group(const Range *range, const Device *device, const char *kernel,
                        size_t max_group, Error *error) {
  size_t items = 1;
  for (unsigned i = 0; i < range->dimensions; i++) {
    size_t group = range->group[i], global = range->global[i];
    if (group > device->max_group_sizes[i])
      return FAIL(error, ERROR_LIMIT,
                  "a group of %zu in dimension %u is more than the %zu that %s allows", group,
                  i + 1, device->max_group_sizes[i], device->id);
    if (global % group != 0)
      return FAIL(error, ERROR_USAGE,
                  "the group size %zu does not divide the global size %zu in dimension %u; round "
                  "it up to %zu, and have kernel %s skip the extra work-items",
                  group, global, i + 1, (global / group + 1) * group, kernel);
    items *= group;
  }
  return items <= max_group ||
         FAIL(error, ERROR_LIMIT,
              "a group of %zu work-items is more than the %zu that kernel %s can have on %s", items,
              max_group, kernel, device->id);
}

static bool check_cluster(const Device *device, const Range *range, Error *error) {
  if (!device->has_clusters)
    return FAIL(error, ERROR_UNAVAILABLE, "%s has no clusters; CUDA offers them from sm_90 on",
                device->id);
  if (range->group[0] == 0)
    return FAIL(error, ERROR_USAGE,
                "`cluster` counts groups, so the range needs `group` or `block`");
  for (unsigned i = 0; i < 3; i++) {
    size_t groups = range->global[i] / range->group[i];
    if (groups % range->cluster[i] != 0)
      return FAIL(error, ERROR_USAGE,
                  "the cluster size %zu does not divide the %zu groups in dimension %u",
                  range->cluster[i], groups, i + 1);
  }
  return true;
}

static bool check_cooperative(const Device *device, Error *error) {
  return device->has_cooperative ||
         FAIL(error, ERROR_UNAVAILABLE,
              "%s has no cooperative launches; CUDA offers them, and HIP with a recent runtime",
              device->id);
}

bool range_check(const Range *range, const Device *device, const char *kernel, size_t max_group,
                 Error *error) {
  int64_t items = 1;
  for (unsigned i = 0; i < range->dimensions; i++) {
    if (__builtin_mul_overflow(items, range->global[i], &items))
      return FAIL(error, ERROR_LIMIT, "a launch must have fewer than 2^63 work-items");
    if (range->offset[i] > 0 && range->global[i] > INT64_MAX - range->offset[i])
      return FAIL(error, ERROR_LIMIT,
                  "`offset` and the size of a launch must add up to less than 2^63");
  }
  if (range->shared_bytes > 0 && device->target.backend->runtime->has_local_arguments)
    return FAIL(error, ERROR_USAGE,
                "`shared` is for HIP and CUDA; in OpenCL, pass gpu.shared(bytes) to a __local "
                "pointer");
  return (range->group[0] == 0 || check_group(range, device, kernel, max_group, error)) &&
         (range->cluster[0] == 0 || check_cluster(device, range, error)) &&
         (!range->is_cooperative || check_cooperative(device, error));
}
