// Any bytes, as a stream of frames, as a request, as a reply, and as damage to good ones.
#include "compile/protocol.h"
#include "fuzz.h"

#include <string.h>

static bool same_bytes(const Text *a, const Text *b) {
  return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

// These append the encoding of what they have decoded, or return false.
static bool recode_request(Reader in, Text *out) {
  Request request = {0};
  bool ok = request_decode(&in, &request);
  if (ok) {
    const Backend backend = {.name = request.backend};
    Target target = request.target;
    target.backend = &backend;
    request_encode(out, &(Job){.kind = request.kind,
                               .target = &target,
                               .policy = &request.policy,
                               .unit = &request.unit,
                               .options = &request.options,
                               .kernels = &request.kernels,
                               .prelude = request.prelude,
                               .wants_served = request.wants_served,
                               .binary = &request.binary,
                               .kernel = request.kernel,
                               .variant = request.variant});
  }
  request_free(&request);
  return ok;
}

static bool recode_reply(Reader in, Text *out) {
  Job job = {0};
  bool worn = false;
  bool ok = reply_decode(&in, &job, &worn);
  if (ok)
    reply_encode(out, &job, worn);
  job_free(&job);
  return ok;
}

// What a decoder accepts must survive being sent again.
static void check(Reader message, bool (*recode)(Reader, Text *)) {
  Text first = {0};
  Text second = {0};
  if (recode(message, &first))
    FUZZ_REQUIRE(recode(wire_reader(first.data, first.size), &second) &&
                 same_bytes(&first, &second));
  text_free(&first);
  text_free(&second);
}

static void good_request(Text *out) {
  Unit unit = {0};
  *LIST_ADD(&unit.roots) = (UnitRoot){.label = mem_string(""), .searched = true};
  *LIST_ADD(&unit.roots) = (UnitRoot){.label = mem_string("a/"), .directory = mem_string("/a")};
  *LIST_ADD(&unit.parts) = (UnitPart){mem_string("k.cl"), 1, mem_string("text")};
  pairs_add(&unit.headers, "a.h", "text");
  Strings words = {0};
  strings_add(&words, "-w");
  const Target target = {.backend = &(Backend){.name = "opencl"}, .locator = "0"};
  request_encode(out, &(Job){.kind = JOB_COMPILE,
                             .target = &target,
                             .policy = &(Policy){.trusted = words},
                             .unit = &unit,
                             .options = &words,
                             .kernels = &words});
  strings_free(&words);
  unit_free(&unit);
}

static void good_reply(Text *out) {
  Job job = {.artifact = artifact_new()};
  Symbol *symbol = artifact_add_symbol(job.artifact, "k", "k");
  *LIST_ADD(&symbol->params) = (Param){.name = mem_string("x"), .kind = PARAM_BUFFER};
  *LIST_ADD(&job.artifact->intrinsics) =
      (Intrinsic){.name = mem_string("fma"), .file = mem_string("k.cl")};
  *LIST_ADD(&job.manifest.paths) =
      (SeenPath){.root = 1, .path = mem_string("a.h"), .kind = SEEN_FILE};
  reply_encode(out, &job, false);
  job_free(&job);
}

static void failed_reply(Text *out) {
  reply_encode(out, &(Job){.error = {.kind = ERROR_COMPILE, .message = "no", .log = "no"}}, true);
}

// Random bytes seldom get deep into a message. Each three give a place and a new value for it.
static void check_damaged(void (*make)(Text *), bool (*recode)(Reader, Text *), const uint8_t *data,
                          size_t size) {
  Text message = {0};
  make(&message);
  for (size_t i = 0; i + 3 <= size; i += 3)
    message.data[(size_t)(data[i] << 8 | data[i + 1]) % message.size] = (char)data[i + 2];
  check(wire_reader(message.data, message.size), recode);
  text_free(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Reader stream = wire_reader(data, size);
  Reader message = stream;
  do {
    check(message, recode_request);
    check(message, recode_reply);
  } while (frame_next(&stream, &message) == FRAME_WHOLE);
  check_damaged(good_request, recode_request, data, size);
  check_damaged(good_reply, recode_reply, data, size);
  check_damaged(failed_reply, recode_reply, data, size);
  return 0;
}
