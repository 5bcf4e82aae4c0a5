#include "evtool/events.hpp"

#include <bit>

#include "eventlog/event_counts.hpp"
#include "eventlog/layout.hpp"
#include "eventlog/wire_size.hpp"
#include "evtool/writer.hpp"

namespace evtool {
namespace {

static_assert(event_infos.size() <= kind_limit);

template <class... Es>
void declare_all(Header& header, TypeList<Es...> /*list*/) {
  (header.declare(declaration(kind_of<Es>)), ...);
}

}  // namespace

bool is_well_formed(Kind kind, std::string_view payload) {
  using Check = bool (*)(std::string_view);
  static constexpr auto checks =
      table_by_kind(Check{}, []<class E>(std::type_identity<E>) -> Check {
        return [](std::string_view bytes) { return decode<E>(bytes).has_value(); };
      });
  return kind == unknown_kind || checks.at(kind)(payload);
}

EventType declaration(Kind kind) {
  static constexpr auto sizes = table_by_kind(
      variable_size, []<class E>(std::type_identity<E>) { return declared_size<E>(); });
  const EventInfo& info = event_infos.at(kind);
  const std::string prefix = info.id >= first_recording_id ? "evtool " : "";
  return {info.id, sizes[kind], prefix + std::string(info.name), ""};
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
