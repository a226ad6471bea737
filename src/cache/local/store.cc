// This is C++ because LevelDB has no read-only mode, and its C interface cannot replace its Env.
extern "C" {
#include "cache/local/store.h"
#include "base/clock.h"
#include "base/threads.h"
}

#include <atomic>
#include <condition_variable>
#include <cstring>
#include <fcntl.h>
#include <functional>
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>
#include <leveldb/write_batch.h>
#include <list>
#include <sys/stat.h>
#include <unistd.h>

using leveldb::Slice;
using leveldb::Status;
using std::string;

#define TABLE_BYTES (8 << 20)
#define WRITE_BUFFER_BYTES (2 << 20)
#define BLOCK_CACHE_BYTES (1 << 20)
#define CACHED_TABLES 74
#define KEPT_TABLES 8
#define KEPT_VALUE_BYTES (64 << 10)
#define FILTER_BITS 10
// A table ends with four varints, which locate two blocks, then padding and this number.
#define FOOTER_SIZE 48
#define FOOTER_VARINTS 4
#define FOOTER_MAGIC "\x57\xfb\x80\x8b\x24\x75\x47\xdb"

namespace {

// No checksum covers a footer, and LevelDB aborts if it cannot allocate the size that one gives.
bool is_absurd_footer(const char *bytes, size_t size, uint64_t offset) {
  if (size != FOOTER_SIZE || memcmp(bytes + size - strlen(FOOTER_MAGIC), FOOTER_MAGIC, 8) != 0)
    return false;
  for (int i = 0; i < FOOTER_VARINTS; i++) {
    uint64_t value = 0;
    unsigned shift = 0;
    for (bool more = true; more && shift < 64; shift += 7) {
      value |= uint64_t(*bytes & 0x7f) << shift;
      more = *bytes++ & 0x80;
    }
    if (shift >= 64 || value > offset)
      return true;
  }
  return false;
}

// Stops a writer at its next read of a table, which ends a repair or a compaction. All that follows
// must fail too, or a repair would take that table for damaged and drop it.
struct Brake {
  std::atomic<bool> is_armed{false}, is_on{false};

  bool check() {
    if (is_armed && interrupt_is_pending())
      is_on = true;
    return is_on;
  }
};

Status interrupted() {
  return Status::IOError("interrupted");
}

// The tables that a reader has open during one series of reads.
struct Descriptors {
  bool are_kept = false;
  std::vector<std::pair<string, int>> kept;

  ssize_t read(const string &path, char *bytes, size_t size, off_t offset) {
    for (const auto &[name, descriptor] : kept)
      if (name == path)
        return pread(descriptor, bytes, size, offset);
    int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
      return -1;
    ssize_t got = pread(descriptor, bytes, size, offset);
    int cause = errno;
    if (kept.size() == KEPT_TABLES)
      close_all();
    if (are_kept)
      kept.emplace_back(path, descriptor);
    else
      close(descriptor);
    errno = cause;
    return got;
  }

  void close_all() {
    for (const auto &table : kept)
      close(table.second);
    kept.clear();
  }
};

// It is open only while it is being read. A mapped table would count as memory, and raise SIGBUS if
// it were cut short. An open one would keep its disk space after another process had deleted it.
struct Table : leveldb::RandomAccessFile {
  string path;
  Brake *brake;
  Descriptors *descriptors;

  Table(string name, Brake *shared, Descriptors *open)
      : path(std::move(name)), brake(shared), descriptors(open) {}

  Status Read(uint64_t offset, size_t size, Slice *result, char *scratch) const override {
    if (brake->check())
      return interrupted();
    ssize_t got = descriptors->read(path, scratch, size, off_t(offset));
    if (got < 0 && errno != ENOENT)
      return Status::IOError(path, strerror(errno));
    if (got != ssize_t(size) || is_absurd_footer(scratch, size, offset))
      return Status::Corruption(path);
    *result = Slice(scratch, size);
    return Status::OK();
  }
};

// A file that LevelDB writes. A reader's has no `file`, and its bytes go nowhere.
struct Output : leveldb::WritableFile {
  string path;
  std::unique_ptr<WritableFile> file;
  bool is_empty = true, is_finished = false;

  Output(string name, WritableFile *opened) : path(std::move(name)), file(opened) {}

  // Failed writes leave unfinished tables and empty logs. LevelDB would remove them only after a
  // write has succeeded, which on a full disk they prevent.
  ~Output() override {
    if (file && (ends_with(path.c_str(), ".ldb") ? !is_finished : is_empty))
      unlink(path.c_str());
  }

  Status Append(const Slice &bytes) override {
    is_empty = false;
    return file ? file->Append(bytes) : Status::OK();
  }

  Status Close() override {
    Status status = file ? file->Close() : Status::OK();
    is_finished = status.ok();
    return status;
  }

  Status Flush() override {
    return file ? file->Flush() : Status::OK();
  }
  // No build waits for the disk. What a power cut leaves half written fails its checksum, and is
  // mended like any other damage.
  Status Sync() override {
    return Flush();
  }
};

// LevelDB's own thread serves the whole process, cannot be waited for, and takes signals.
struct Compactor {
  std::mutex mutex;
  std::condition_variable changed;
  std::list<std::function<void()>> jobs; // The first stays here while it runs.
  pthread_t thread{};
  bool is_started = false, is_stopping = false;

  // Gives an errno.
  int start() {
    int failure = is_started ? 0 : thread_start(&thread, serve, this);
    is_started = failure == 0;
    return failure;
  }

  static void *serve(void *compactor) {
    auto &self = *static_cast<Compactor *>(compactor);
    std::unique_lock<std::mutex> lock(self.mutex);
    while (!self.is_stopping) {
      self.changed.wait(lock, [&] { return !self.jobs.empty(); });
      auto &job = self.jobs.front();
      lock.unlock();
      job();
      lock.lock();
      self.jobs.pop_front();
      self.changed.notify_all();
    }
    return nullptr;
  }

  void add(std::function<void()> job) {
    std::lock_guard<std::mutex> lock(mutex);
    jobs.push_back(std::move(job));
    changed.notify_all();
  }

  void wait() {
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [this] { return jobs.empty(); });
  }

  ~Compactor() {
    add([this] { is_stopping = true; });
    if (is_started)
      pthread_join(thread, nullptr);
  }
};

struct Files : leveldb::EnvWrapper {
  bool writable = false;
  Brake brake;
  Descriptors descriptors;
  Compactor compactor;
  std::list<std::function<void()>> postponed; // A reader's compactions.

  Files() : EnvWrapper(Default()) {}

  void begin(bool will_write) {
    brake.is_armed = writable = will_write;
    brake.is_on = false;
  }

  Status NewRandomAccessFile(const string &path, leveldb::RandomAccessFile **file) override {
    *file = new Table(path, &brake, &descriptors);
    return Status::OK();
  }

  Status NewWritableFile(const string &path, leveldb::WritableFile **result) override {
    leveldb::WritableFile *file = nullptr;
    if (brake.is_on)
      return interrupted();
    if (writable) {
      // LevelDB would let others read it.
      int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
      if (descriptor < 0 || close(descriptor) != 0)
        return Status::IOError(path, strerror(errno));
      if (Status status = NewAppendableFile(path, &file); !status.ok())
        return status;
    } else if (ends_with(path.c_str(), ".ldb")) {
      return Status::NotSupported("a reader does not compact");
    }
    *result = new Output(path, file);
    return Status::OK();
  }

  // A reader sees no log, since it could not turn one into a table.
  Status GetChildren(const string &path, std::vector<string> *names) override {
    Status status = target()->GetChildren(path, names);
    for (string &name : *names)
      if (!writable && ends_with(name.c_str(), ".log"))
        name.clear();
    return status;
  }

  Status RemoveFile(const string &path) override {
    return writable && !brake.is_on ? target()->RemoveFile(path) : Status::OK();
  }

  Status RenameFile(const string &from, const string &to) override {
    if (brake.is_on)
      return interrupted();
    return writable ? target()->RenameFile(from, to) : Status::OK();
  }

  Status CreateDir(const string &path) override {
    bool ok = !writable || mkdir(path.c_str(), 0700) == 0;
    return ok ? Status::OK() : Status::IOError(path, strerror(errno));
  }

  Status LockFile(const string &, leveldb::FileLock **lock) override {
    *lock = nullptr;
    return Status::OK();
  }

  Status NewLogger(const string &, leveldb::Logger **) override {
    return Status::NotSupported("nobody reads the LOG file");
  }

  void Schedule(void (*run)(void *), void *argument) override {
    if (writable)
      compactor.add([=] { run(argument); });
    else
      postponed.emplace_back([=] { run(argument); });
  }
};

} // namespace

struct Store {
  string path, cause, value;
  Files files;
  std::unique_ptr<leveldb::Cache> blocks{leveldb::NewLRUCache(BLOCK_CACHE_BYTES)};
  std::unique_ptr<const leveldb::FilterPolicy> filter{leveldb::NewBloomFilterPolicy(FILTER_BITS)};
  leveldb::Options options;
  leveldb::ReadOptions reading;
  leveldb::WriteBatch batch;
  leveldb::DB *db = nullptr;
  std::unique_ptr<leveldb::Iterator> iterator;
};

static Slice slice_of(const Key &key) {
  return {key.bytes, key.size};
}

static StoreResult judge(Store *store, const Status &status) {
  if (store->files.brake.is_on)
    return STORE_INTERRUPTED;
  if (!status.IsIOError())
    return status.ok() ? STORE_OK : STORE_DAMAGED;
  // The file's name is left out, so that one fault makes one warning.
  string message = status.ToString();
  store->cause = message.substr(message.rfind(": ") + 2);
  return STORE_FAILED;
}

Store *store_new(const char *path) {
  auto *store = new Store;
  store->path = path;
  store->options.env = &store->files;
  store->options.block_cache = store->blocks.get();
  // Each new table spans all the indexes, so a lookup would search every one of them.
  store->options.filter_policy = store->filter.get();
  store->options.create_if_missing = true;
  store->options.paranoid_checks = true;
  store->options.compression = leveldb::kNoCompression;
  store->options.max_file_size = TABLE_BYTES;
  store->options.write_buffer_size = WRITE_BUFFER_BYTES;
  store->options.max_open_files = CACHED_TABLES;
  store->reading.verify_checksums = true;
  return store;
}

void store_free(Store *store) {
  store_close(store);
  delete store;
}

// The old compactor is not destroyed, since that would wait for its thread.
bool store_after_fork(Store *store) {
  bool was_started = store->files.compactor.is_started;
  new (&store->files.compactor) Compactor;
  return was_started;
}

const char *store_cause(const Store *store) {
  return store->cause.c_str();
}

uint64_t store_disk_bytes(Store *store) {
  std::vector<string> names;
  store->files.target()->GetChildren(store->path, &names);
  uint64_t total = 0, size = 0;
  for (const string &name : names)
    if (name[0] != '.' && store->files.GetFileSize(store->path + "/" + name, &size).ok())
      total += size;
  return total;
}

StoreResult store_open(Store *store, bool writable) {
  store->files.begin(writable);
  if (int failure = writable ? store->files.compactor.start() : 0)
    return judge(store, Status::IOError(strerror(failure)));
  return judge(store, leveldb::DB::Open(store->options, store->path, &store->db));
}

bool store_is_open(const Store *store) {
  return store->db != nullptr;
}

// LevelDB does not close until each job has run. A reader's fail as soon as they write a table.
void store_close(Store *store) {
  for (auto &jobs = store->files.postponed; !jobs.empty(); jobs.pop_front())
    jobs.front()();
  store->iterator.reset();
  delete store->db;
  store->db = nullptr;
  store->files.compactor.wait();
  store->files.descriptors.close_all();
}

void store_keep_tables(Store *store, bool keep) {
  store->files.descriptors.close_all();
  store->files.descriptors.are_kept = keep;
}

StoreResult store_repair(Store *store) {
  store->files.begin(true);
  return judge(store, leveldb::RepairDB(store->path, store->options));
}

// Keeps its iterator for the next step, but can go on without it after the store is opened again.
static Status read_next(Store *store, Key *key, Slice *value) {
  auto &at = store->iterator;
  if (!at || key->size == 0) {
    at.reset(store->db->NewIterator(store->reading));
    at->Seek({key->bytes, std::max<size_t>(key->size, 1)});
  }
  if (at->Valid() && at->key() == slice_of(*key))
    at->Next();
  // An iterator steps over what it cannot read, so it is asked after every step.
  Status status = at->status();
  if (!status.ok() || !at->Valid() || at->key().size() > sizeof key->bytes ||
      !at->key().starts_with({key->bytes, 1})) {
    at.reset();
    return status.ok() ? Status::NotFound("") : status;
  }
  key->size = at->key().size();
  memcpy(key->bytes, at->key().data(), key->size);
  *value = at->value();
  return status;
}

StoreResult store_read(Store *store, ReadMode mode, Key *key, Reader *value) {
  store->reading.fill_cache = mode != READ_ONCE;
  if (store->value.capacity() > KEPT_VALUE_BYTES)
    string().swap(store->value);
  Slice bytes;
  Status status = mode == READ_NEXT ? read_next(store, key, &bytes)
                                    : store->db->Get(store->reading, slice_of(*key), &store->value);
  if (mode != READ_NEXT)
    bytes = store->value;
  *value = wire_reader(bytes.data(), bytes.size());
  return status.IsNotFound() ? STORE_ABSENT : judge(store, status);
}

void store_put(Store *store, Key key, Reader value) {
  store->batch.Put(slice_of(key), {value.next, value.left});
}

void store_delete(Store *store, Key key) {
  store->batch.Delete(slice_of(key));
}

StoreResult store_end_batch(Store *store, bool apply) {
  Status status = apply ? store->db->Write({}, &store->batch) : Status::OK();
  store->batch.Clear();
  return judge(store, status);
}

void store_compact(Store *store, Key first, Key last) {
  Slice begin = slice_of(first), end = slice_of(last);
  store->db->CompactRange(&begin, &end);
}

// Compacting an empty range flushes, and an empty batch brings out any error of a compaction.
StoreResult store_settle(Store *store) {
  store_compact(store, Key{}, Key{});
  store->files.compactor.wait();
  return store_end_batch(store, true);
}
