#include "evtool/events.hpp"

#include <bit>

#include "eventlog/layout.hpp"
#include "evtool/writer.hpp"

namespace evtool {
namespace {

// Adds up the sizes of an event's fields, tails included.
struct SizeOf {
  template <std::unsigned_integral Int>
  void add(const Int& /*field*/) {
    size += sizeof(Int);
  }
  template <class Int, Role R>
  void add(const Number<Int, R, Width::fixed>& /*field*/) {
    size += sizeof(Int);
  }
  template <class T>
  void add(const std::optional<T>& /*field*/) {
    add(T{});
  }
  void add(const auto& /*field*/) { variable = true; }

  std::size_t size = 0;
  bool variable = false;
};

template <class E>
u16 declared_size() {
  const E event{};
  SizeOf total;
  E::fields(event, [&](auto, const auto& field) { total.add(field); });
  if (total.variable || E::info.id >= first_recording_id) return variable_size;
  if constexpr (requires { E::wire_size; }) total.size = E::wire_size;
  return static_cast<u16>(total.size);
}

template <class... Es>
void declare_all(Header& header, TypeList<Es...> /*list*/) {
  (header.declare(declaration(kind_of<Es>)), ...);
}

}  // namespace

EventType declaration(Kind kind) {
  using Size = u16 (*)();
  static constexpr auto sizes =
      table_by_kind(Size{[] { return variable_size; }},
                    []<class E>(std::type_identity<E>) -> Size { return declared_size<E>; });
  const EventInfo& info = event_infos.at(kind);
  const std::string prefix = info.id >= first_recording_id ? "evtool " : "";
  return {info.id, sizes[kind](), prefix + std::string(info.name), ""};
}

Header standard_header() {
  Header header;
  declare_all(
      header,
      detail::Concat<SchedulerEvents, ProcessEvents, GcEvents, ProfilingEvents, RecordingEvents>{});
  header.declare(block_process_type());
  return header;
}

// An entry's tag has the form of the address in its high half and the weight's width in its low.
void DebugSamples::read(WireReader& in) {
  in.read(capability);
  in.read(sample_kind);
  in.read(sample_source);
  u64 address = 0;
  while (!in.rest().empty()) {
    const auto tag = in.get<u8>();
    switch (tag >> 4) {
      case 0:
        address += in.get<u8>();
        break;
      case 1:
        address -= in.get<u8>();
        break;
      case 4:
        address += in.get<u32>();
        break;
      case 5:
        address -= in.get<u32>();
        break;
      case 15:
        address = in.get<u64>();
        break;
      default:
        in.fail();
    }
    const unsigned width = tag & 15U;
    if (width != 0 && !std::has_single_bit(width)) in.fail();
    u64 weight = width == 0 ? 1 : 0;
    for (const char byte : in.take(width)) weight = weight << 8 | static_cast<u8>(byte);
    addresses.emplace_back(address);
    weights.push_back(weight);
  }
}

void DebugSamples::write(WireWriter& out) const {
  out.write(capability);
  out.write(sample_kind);
  out.write(sample_source);
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    out.write(u8{0xf8});
    out.write(addresses[i]);
    out.write(i < weights.size() ? weights[i] : u64{1});
  }
}

}  // namespace evtool
