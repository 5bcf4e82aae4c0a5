// Seeded properties of the reader, the writer and time order.
#include <random>

#include "catch.hpp"
#include "eventlog/file_scan.hpp"
#include "eventlog/time_order.hpp"
#include "evtool/writer.hpp"

using namespace evtool;

namespace {

struct Owned {
  explicit Owned(const RawEvent& e)
      : time_ns(e.time_ns), process(e.process), cap(e.cap), id(e.id), payload(e.payload) {}
  u64 time_ns;
  u32 process;
  u16 cap;
  u16 id;
  std::string payload;
  bool operator==(const Owned&) const = default;
};
using Events = std::vector<Owned>;

class Filler {
 public:
  explicit Filler(unsigned seed) : random(seed) {}

  template <std::unsigned_integral Int>
  void fill(Int& value) {
    value = static_cast<Int>(random() >> (random() % 64));
  }
  template <class Int, Role R, Width W>
  void fill(Number<Int, R, W>& number) {
    fill(number.value);
  }
  template <Ending E>
  void fill(String<E>& text) {
    std::string& owned = texts_.emplace_back(random() % 20, '\0');
    for (char& c : owned) c = static_cast<char>(1 + random() % 255);
    text = std::string_view(owned);
  }
  template <class T, Count C>
  void fill(List<T, C>& list) {
    list.resize(3);
    for (T& item : list) fill(item);
  }
  template <class T>
  void fill(std::optional<T>& tail) {
    fill(tail.emplace());
  }

  template <class E>
  std::string payload() {
    E event{};
    E::fields(event, [&](auto, auto& field) { fill(field); });
    if constexpr (std::is_same_v<E, NonmovingHeapCensusLog2>) event.block_bytes = 64;
    std::string bytes;
    encode(event, bytes);
    return bytes;
  }

  std::mt19937_64 random;

 private:
  std::deque<std::string> texts_;
};

constexpr auto makers =
    table_by_kind(static_cast<std::string (Filler::*)()>(nullptr),
                  []<class E>(std::type_identity<E>) { return &Filler::payload<E>; });

// `disorder` is how far back in time an event may go.
auto random_log(unsigned seed, std::size_t count, u64 disorder) {
  Filler filler(seed);
  auto& random = filler.random;
  Header header = standard_header();
  header.declare({777, variable_size, "From the future", "x"});
  StringSink sink;
  Writer writer(sink, header);
  Events events;
  const u64 caps = 1 + random() % 9;
  std::vector<u64> clocks(caps, disorder + 1);
  RawEvent event;
  for (u64 lane = 0; events.size() < count;) {
    if (random() % (1 + count / 20) == 0) lane = random() % caps;
    const auto kind = static_cast<Kind>(random() % makers.size());
    event.id = kind == unknown_kind ? 777 : event_infos[kind].id;
    if (kind == kind_of<Recording> ||
        (kind != unknown_kind &&
         (!header.find(event.id) || *header.find(event.id) != declaration(kind))))
      continue;
    const std::string payload = kind == unknown_kind
                                    ? std::string(random() % 50 == 0 ? 65535 : 3, 'u')
                                    : (filler.*makers[kind])();
    clocks[lane] += random() % 3;
    event = {clocks[lane] - (random() % 8 == 0 ? random() % (disorder + 1) : 0),
             payload,
             0,
             static_cast<u32>(lane / 3),
             static_cast<u16>(lane - 1),
             event.id};
    writer.write(event);
    events.emplace_back(event);
  }
  writer.finish();
  return std::pair(sink.bytes, events);
}

std::pair<Events, bool> read_all(std::string_view bytes) {
  Reader reader(memory_source(bytes));
  Events events;
  for (RawEvent event; reader.next(event);) events.emplace_back(event);
  return {events, reader.diagnostics().complete()};
}

class FileOf {
 public:
  explicit FileOf(std::string_view bytes) { write_all(file_.get(), bytes, "a test file"); }
  [[nodiscard]] Input open() const { return Input("/proc/self/fd/" + std::to_string(file_.get())); }

 private:
  Fd file_ = temporary_file();
};

std::pair<Events, u64> in_time_order(std::string_view bytes, const KindSet& wanted,
                                     std::size_t budget) {
  const FileOf file(bytes);
  Input input = file.open();
  FileScan pass(input, true);
  pass.run(wanted, [](const RawEvent& /*event*/) {});
  TimeOrder order(input, pass.stretches, budget);
  Events events;
  order.for_each([&](const RawEvent& event) { events.emplace_back(event); });
  return {events, order.late()};
}

template <class E>
void check_round_trip(Filler& filler) {
  INFO(E::info.name);
  const std::string payload = filler.payload<E>();
  const auto event = decode<E>(payload);
  REQUIRE(event);
  std::string again;
  encode(event.value_or(E{}), again);
  REQUIRE(again == payload);
  const u16 size = declaration(kind_of<E>).size;
  REQUIRE((size == variable_size || size == payload.size()));
}

}  // namespace

TEST_CASE("every event survives encoding and decoding") {
  Filler filler(1);
  for (int round = 0; round < 20; ++round) {
    [&]<class... Es>(TypeList<Es...>) { (check_round_trip<Es>(filler), ...); }(AllEvents{});
  }
}

TEST_CASE("writing and then reading is the identity") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const auto [bytes, events] = random_log(seed, std::size_t{seed} * 100, 5);
    CAPTURE(seed);
    REQUIRE((read_all(bytes) == std::pair(events, true)));
  }
}

TEST_CASE("every prefix of a log yields a prefix of its events, and says that it is cut") {
  for (unsigned seed = 0; seed < 3; ++seed) {
    const auto [bytes, events] = random_log(seed, 40, 5);
    const std::size_t header_size = bytes.find("datb") + 4;
    std::size_t most = 0;
    for (std::size_t size = header_size; size<bytes.size(); size += bytes.size()> 20'000 ? 37 : 1) {
      const auto [some, complete] = read_all(std::string_view(bytes).substr(0, size));
      CAPTURE(seed, size);
      REQUIRE((!complete && some.size() >= most && some.size() <= events.size() &&
               std::equal(some.begin(), some.end(), events.begin())));
      most = some.size();
    }
    CHECK(read_all(std::string_view(bytes).substr(0, bytes.size() - 2)).first.size() ==
          events.size());
    for (std::size_t size = 0; size < header_size; size += 97)
      CHECK_THROWS_AS(read_all(std::string_view(bytes).substr(0, size)), Error);
  }
}

TEST_CASE("time order equals a stable sort") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    auto [bytes, events] =
        random_log(seed, seed % 3 == 0 ? 50 : 40'000, seed % 2 == 0 ? 5 : 50'000);
    std::ranges::stable_sort(events, {}, &Owned::time_ns);
    CAPTURE(seed);
    REQUIRE(
        (in_time_order(bytes, KindSet(), TimeOrder::default_budget) == std::pair(events, u64{0})));
    REQUIRE((in_time_order(bytes, KindSet().set(), TimeOrder::default_budget) ==
             std::pair(events, u64{0})));
  }
}

TEST_CASE(
    "past its memory budget, time order still delivers every event and admits to being late") {
  const auto [bytes, events] = random_log(5, 60'000, 100'000);
  const auto [delivered, late] = in_time_order(bytes, KindSet(), 1000);
  CHECK(delivered.size() == events.size());
  CHECK(late > 0);
}

TEST_CASE("the parallel pass agrees with the plain reader, on damaged logs too") {
  std::mt19937 random(7);
  const std::string whole = random_log(4, 60'000, 5).first;
  const KindSet wanted = KindSet().set().reset(kind_of<RunThread>).reset(kind_of<UserMsg>);
  for (int round = 0; round < 25; ++round) {
    std::string bytes = whole;
    for (int hit = 0; hit < round % 4; ++hit)
      bytes.replace(10'000 + random() % (bytes.size() - 20'000), 40, 40 - random() % 2,
                    static_cast<char>(random() % 3 * 127));
    auto [expected, complete] = read_all(bytes);
    const std::size_t total = expected.size();
    const auto is_skipped = [](const Owned& e) {
      return e.id == RunThread::info.id || e.id == UserMsg::info.id;
    };
    std::erase_if(expected, is_skipped);

    const FileOf file(bytes);
    Input input = file.open();
    // A pass that wants nothing fills the index, and the last pass uses it.
    BlockIndex index;
    FileScan(input, false, &index).run({}, [](const RawEvent& /*event*/) {});
    for (BlockIndex* used : {static_cast<BlockIndex*>(nullptr), &index}) {
      FileScan pass(input, false, used);
      Events seen;
      pass.run(wanted, [&](const RawEvent& event) { seen.emplace_back(event); });
      std::erase_if(seen, is_skipped);
      EventCounts counts;
      for (const auto& entry : pass.process_counts) counts.add(entry.second);
      CAPTURE(round);
      REQUIRE((seen == expected));
      REQUIRE(counts.total() == total);
      REQUIRE(pass.framer().diagnostics().complete() == complete);
    }
  }
}

TEST_CASE("the writer refuses what its header does not declare") {
  StringSink sink;
  Writer writer(sink, Header{{declaration(kind_of<RunThread>)}});
  CHECK_THROWS_AS(writer.write(1, {}, UserMsg{{"text"}}), Error);
  CHECK_THROWS_AS(writer.write({.payload = "too long", .id = RunThread::info.id}), Error);
  CHECK_THROWS_AS(writer.write(1, {0, 2}, RunThread{{1}}), Error);
}
