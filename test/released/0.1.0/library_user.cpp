// library_user LOG OUT. Uses the library as a program written for 0.1.0 may. It counts the events
// of LOG and writes three messages to OUT.
#include <evtool/error.hpp>
#include <evtool/events.hpp>
#include <evtool/header.hpp>
#include <evtool/reader.hpp>
#include <evtool/stream.hpp>
#include <evtool/wire.hpp>
#include <evtool/writer.hpp>
#include <fstream>
#include <iostream>
#include <source_location>

namespace {

using namespace evtool;
using namespace std::string_view_literals;

static_assert(no_cap == 0xffff && variable_size == 0xffff && unknown_kind == 0);
static_assert(recording_format >= 1 && first_recording_id == 1000);
static_assert(stop::heap_overflow == 1 && stop::stack_overflow == 2 && stop::yield == 3);
static_assert(stop::blocked == 4 && stop::finished == 5 && stop::foreign_call == 6);
static_assert(stop::mvar == 7 && stop::black_hole == 8 && stop::stm == 12);
static_assert(stop::throw_to == 18 && stop::migrating == 19 && stop::mvar_read == 20);
static_assert(activity::unknown == 0 && activity::haskell == 1 && activity::c_call == 2);
static_assert(activity::gc == 3 && activity::scheduler == 4 && activity::foreign == 5);
static_assert(activity::kernel == 6);
static_assert(stack_state::none == 0 && stack_state::complete == 1 && stack_state::cut == 2);
static_assert(stack_state::incomplete == 3);
static_assert(naming::none == 0 && naming::function == 1 && naming::local == 2);
static_assert(std::is_base_of_v<std::runtime_error, Error>);
static_assert(event_infos[kind_of<UserMsg>].name == "user_msg");
static_assert(ThreadLabel::info.definition == is_definition && !UserMsg::info.definition);
static_assert(table_by_kind(u16{}, []<class E>(std::type_identity<E>) {
                return E::info.id;
              })[kind_of<GcEnd>] == 10);
static_assert(to_big_endian(to_big_endian(u32{7})) == 7);

void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) throw std::logic_error("failed at line " + std::to_string(where.line()));
}

template <class Action>
bool throws_error(Action action) {
  try {
    action();
  } catch (const Error&) {
    return true;
  }
  return false;
}

// Sources and sinks of the user's own must need no new method.
class OneByteSource : public ByteSource {
 public:
  explicit OneByteSource(std::string_view bytes) : rest_(bytes) {}
  std::size_t read(std::span<char> buffer) override {
    const std::size_t size = rest_.copy(buffer.data(), 1);
    rest_.remove_prefix(size);
    return size;
  }
  [[nodiscard]] std::string name() const override { return "bytes"; }
  [[nodiscard]] std::optional<std::string> fault() const override { return std::nullopt; }
  void allow_end(bool /*allowed*/) override {}

 private:
  std::string_view rest_;
};

struct FileSink : ByteSink {
  void write(std::string_view bytes) override { file << bytes; }
  std::ofstream file;
};

struct Messages {
  void on(const RawEvent& /*raw*/, const UserMsg& message) { text += message.text; }
  std::string text;
};
static_assert(Handles<Messages, UserMsg> && !Handles<Messages, GcStart>);

void use_the_wire() {
  std::string bytes;
  WireWriter out(bytes);
  out.write(u16{0x0102});
  out.write(Varint(300));
  out.write(CString("a"));
  out.write(List<u8, Count::one_byte>{7, 8});
  out.write(std::optional<u32>());
  expect(bytes == "\1\2\xac\2a\0\2\7\10"sv);
  WireReader in(bytes);
  expect(in.get<u16>() == 0x0102 && in.get<Varint>().value == 300 && in.get<CString>() == "a"sv);
  expect(in.take(2) == "\2\7" && in.rest().size() == 1 && in.ok());
  u32 too_wide = 1;
  in.read(too_wide);
  expect(too_wide == 0 && !in.ok());
  store_be(bytes.data(), u32{0x61626364});
  expect(bytes.starts_with("abcd") && load_be<u16>(bytes.data()) == 0x6162);
}

void use_events() {
  std::string payload;
  encode(StopThread{.thread = 7, .status = stop::mvar, .extra = 0}, payload);
  const std::optional<StopThread> event = decode<StopThread>(payload);
  expect(event && event->thread == 7 && event->status == stop::mvar && event->extra == 0U);
  expect(!decode<StopThread>("x") && !is_well_formed(kind_of<StopThread>, "x"));
  expect(is_well_formed(kind_of<StopThread>, payload));
  expect(declaration(kind_of<StopThread>).size == payload.size());
  StopThread again;
  WireReader in(payload);
  read_event(in, again);
  std::string names;
  StopThread::fields(again, [&](auto name, auto& /*field*/) { names += name; });
  expect(again.thread == 7 && names.starts_with("threadstatusextra"));
}

void use_headers() {
  Header header;
  const EventType type{.id = 777, .size = 3, .description = "mine", .extension = ""};
  expect(header.declare(type) && !header.declare(type) && header.types.size() == 1);
  expect(*header.find(777) == type && header.find(1) == nullptr && header != standard_header());
  expect(header.encode().starts_with("hdrb") && header.encode().ends_with("datb"));
}

void write_log(ByteSink& sink) {
  Writer writer(sink, standard_header());
  const Place place{.cap = 3, .process = 0};
  writer.write(10, place, UserMsg{{"typed"}});
  writer.write(RawEvent{.time_ns = 20, .payload = "raw", .cap = 3, .id = UserMsg::info.id});
  writer.flush();
  const auto copied = "\0\23\0\0\0\0\0\0\0\36\0\6copied"sv;
  writer.copy(EncodedEvents{.bytes = copied, .first_ns = 30, .last_ns = 30}, place);
  expect(throws_error([&] { writer.write(RawEvent{.id = 777}); }) && !writer.size_of(777));
  writer.declare({777, 3, "mine", ""});
  expect(writer.size_of(777) == 3 && writer.header().find(777) != nullptr);
  writer.finish();
}

void read_back(std::string_view bytes) {
  Reader first(std::make_unique<OneByteSource>(bytes));
  Reader reader = std::move(first);
  expect(reader.header().find(UserMsg::info.id)->size == variable_size);
  Messages messages;
  for (RawEvent raw; reader.next(raw);) {
    expect(raw.kind == kind_of<UserMsg> && raw.id == 19 && raw.cap == 3 && raw.process == 0);
    expect(raw.time_ns % 10 == 0 && bytes.substr(raw.offset + 12).starts_with(raw.payload));
    expect(dispatch(raw, messages));
  }
  expect(messages.text == "typedrawcopied" && reader.diagnostics().complete());

  reader = Reader(memory_source(bytes.substr(0, bytes.size() - 4)));
  for (RawEvent raw; reader.next(raw);) expect(raw.time_ns < 30);
  Diagnostics damage = reader.diagnostics();
  expect(damage.problem_count == 1 && damage.problems.at(0).offset != 0);
  damage.add(5, "mine");
  expect(damage.problems.back() == Problem{.offset = 5, .message = "mine"});
  expect(damage.bytes_lost < bytes.size() && damage.problems.size() < Diagnostics::most_listed);
  expect(throws_error([] { Reader(memory_source("not a log")); }));
}

}  // namespace

int main(int /*argc*/, char** argv) {
  use_the_wire();
  use_events();
  use_headers();
  StringSink memory;
  write_log(memory);
  read_back(memory.bytes);
  FileSink file;
  file.file.open(argv[2], std::ios::binary);
  write_log(file);

  Reader reader(open_source(argv[1]));
  u64 count = 0;
  for (RawEvent raw; reader.next(raw);) ++count;
  std::cout << count << " events\n";
}
