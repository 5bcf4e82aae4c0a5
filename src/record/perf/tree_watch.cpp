#include "record/perf/tree_watch.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

namespace evtool::record {
namespace {

using std::uint32_t;
using std::uint64_t;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

template <class T>
T field(std::string_view body, std::size_t offset) {
  T value{};
  if (offset <= body.size() && body.size() - offset >= sizeof value)
    std::memcpy(&value, body.data() + offset, sizeof value);
  return value;
}

std::string text_field(std::string_view body, std::size_t offset) {
  body.remove_prefix(std::min(offset, body.size()));
  return std::string(body.substr(0, body.find('\0')));
}

}  // namespace

TreeWatch::TreeWatch(const SampledEvent& event, const std::vector<pid_t>& threads, bool from_exec,
                     bool sampling)
    : sampling_(sampling) {
  // The kernel shares an inherited event's buffer only among events of one CPU.
  const auto cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  for (;; ring_pages_ /= 2) {
    try {
      for (int cpu = 0; cpu < cpus; ++cpu) open_cpu(event, threads, cpu, from_exec);
      break;
    } catch (const std::bad_alloc&) {
      if (ring_pages_ == 1)
        throw Error("the limit on locked memory leaves no room for its buffers");
      rings_.clear();
      trackers_.clear();
      samplers_.clear();
    }
  }
  if (rings_.empty()) throw Error("the process has gone");
}

void TreeWatch::open_cpu(const SampledEvent& event, const std::vector<pid_t>& threads, int cpu,
                         bool from_exec) {
  perf_event_attr sampler = sampling_attributes(event);
  sampler.inherit = 1;
  sampler.enable_on_exec = from_exec && sampling_;
  perf_event_attr tracker = sampler;
  tracker.type = PERF_TYPE_SOFTWARE;
  tracker.config = PERF_COUNT_SW_DUMMY;
  tracker.enable_on_exec = from_exec;
  tracker.mmap = tracker.mmap2 = tracker.comm = tracker.comm_exec = tracker.task =
      tracker.sample_id_all = 1;
  int ring = -1;
  for (const pid_t thread : threads) {
    Fd tracking = open_perf_event(tracker, thread, cpu);
    if (!tracking && (errno == ENODEV || errno == ESRCH))
      continue;  // An offline CPU, or a thread that ended.
    if (!tracking) throw Error(std::strerror(errno));
    // System time counts too, where the user may see it.
    sampler.exclude_kernel = event.is_clock() ? 0 : 1;
    Fd sampling = open_perf_event(sampler, thread, cpu);
    sampler.exclude_kernel = 1;
    if (!sampling) sampling = open_perf_event(sampler, thread, cpu);
    if (!sampling && errno == ESRCH) continue;
    if (!sampling) throw Error(std::strerror(errno));
    if (ring < 0) {
      ring = tracking.get();
      if (!rings_.emplace_back(map_shared(tracking, (1 + ring_pages_) * page_size())))
        throw std::bad_alloc();
    } else {
      ioctl(tracking.get(), PERF_EVENT_IOC_SET_OUTPUT, ring);
    }
    if (ioctl(sampling.get(), PERF_EVENT_IOC_SET_OUTPUT, ring) != 0)
      throw Error(std::strerror(errno));
    if (!from_exec) {
      switch_perf_event(tracking, true);
      switch_perf_event(sampling, sampling_);
    }
    trackers_.push_back(std::move(tracking));
    samplers_.push_back(std::move(sampling));
  }
}

void TreeWatch::set_sampling(bool on) {
  if (std::exchange(sampling_, on) == on) return;
  for (const Fd& sampler : samplers_) switch_perf_event(sampler, on);
}

void TreeWatch::collect() {
  for (const SharedMemory& ring : rings_) read_ring(ring.get(), ring_pages_ * page_size());
}

void TreeWatch::read_ring(char* ring, std::size_t size) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(ring);
  const uint64_t head = std::atomic_ref(control->data_head).load(std::memory_order_acquire);
  const std::string_view data(ring + page_size(), size);
  std::string bytes(data.substr(control->data_tail % size, head - control->data_tail));
  bytes += data.substr(0, head - control->data_tail - bytes.size());
  std::atomic_ref(control->data_tail).store(head, std::memory_order_release);
  for (std::string_view rest = bytes; rest.size() >= sizeof(perf_event_header);) {
    const auto header = field<perf_event_header>(rest, 0);
    if (header.size < sizeof header || header.size > rest.size()) break;
    parse(header, rest.substr(sizeof header, header.size - sizeof header));
    rest.remove_prefix(header.size);
  }
}

// The layouts are those of perf_event_open(2). Records other than samples end with their time.
void TreeWatch::parse(const perf_event_header& header, std::string_view body) {
  using What = TreeRecord::What;
  const auto pid = field<pid_t>(body, 0);
  const auto time_ns = field<uint64_t>(body, body.size() - sizeof(uint64_t));
  switch (header.type) {
    case PERF_RECORD_SAMPLE: {
      const bool user = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
      pending_.push_back({user ? What::sample : What::kernel_sample, time_ns, field<pid_t>(body, 8),
                          field<pid_t>(body, 12), user ? field<uint64_t>(body, 0) : 0});
      break;
    }
    case PERF_RECORD_MMAP2: {
      const auto start = field<uint64_t>(body, 8);
      pending_.push_back({What::map,
                          time_ns,
                          pid,
                          0,
                          0,
                          {start, start + field<uint64_t>(body, 16), field<uint64_t>(body, 24),
                           field<uint64_t>(body, 40), text_field(body, 64)}});
      break;
    }
    case PERF_RECORD_COMM:
      if ((header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0)
        pending_.push_back({What::exec, time_ns, pid, 0, 0, {.path = text_field(body, 8)}});
      break;
    case PERF_RECORD_FORK: {
      const auto parent = field<pid_t>(body, 4);
      pending_.push_back({pid == parent ? What::new_thread : What::fork, time_ns, pid, parent});
      break;
    }
    case PERF_RECORD_EXIT:
      pending_.push_back({What::thread_exit, time_ns, pid});
      break;
    case PERF_RECORD_LOST:
      lost_ += field<uint64_t>(body, 8);
      break;
    default:
      break;
  }
}

std::vector<TreeRecord> TreeWatch::take_until(uint64_t time_ns) {
  std::ranges::stable_sort(pending_, {}, &TreeRecord::time_ns);
  const auto later = std::ranges::upper_bound(pending_, time_ns, {}, &TreeRecord::time_ns);
  std::vector<TreeRecord> taken(std::make_move_iterator(pending_.begin()),
                                std::make_move_iterator(later));
  pending_.erase(pending_.begin(), later);
  return taken;
}

}  // namespace evtool::record
