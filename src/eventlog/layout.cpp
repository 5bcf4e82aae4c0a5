#include "eventlog/layout.hpp"

#include "evtool/events.hpp"

namespace evtool {
namespace {

using Applies = bool (*)(const Header&, const EventType&);

constexpr auto dialect_tests =
    table_by_kind(Applies{}, []<class E>(std::type_identity<E>) -> Applies {
      if constexpr (requires { &E::applies; }) {
        return &E::applies;
      } else {
        return nullptr;
      }
    });

Kind kind_for(const Header& header, const EventType& type) {
  Kind usual = unknown_kind;
  for (Kind kind = 1; kind < Kind{event_infos.size()}; ++kind) {
    if (event_infos[kind].id != type.id) continue;
    if (dialect_tests[kind] == nullptr) {
      usual = kind;
    } else if (dialect_tests[kind](header, type)) {
      return kind;
    }
  }
  return usual;
}

// GHC 6.12 counts each thread id as 8 bytes but writes 4, and omits STARTUP's field.
void correct_ghc_6_12(Header& header) {
  const EventType* create = header.find(CreateThread::info.id);
  if (create == nullptr || create->size != 8) return;
  for (EventType& type : header.types) {
    const bool has_thread = type.id <= StealSpark::info.id || type.id == ThreadWakeup::info.id ||
                            type.id == CreateSparkThread::info.id;
    if (has_thread && type.size >= 8 && type.size != variable_size) type.size -= 4;
    if (type.id == Startup::info.id) type.size = 2;
  }
}

}  // namespace

EventLayout::EventLayout(Header header) : header_(std::move(header)) {
  correct_ghc_6_12(header_);
  for (const EventType& type : header_.types) {
    if (type.id >= slots_.size()) slots_.resize(type.id + 1U);
    Slot& slot = slots_[type.id];
    slot.size = type.size;
    slot.kind = kind_for(header_, type);
    // A type that is declared too short for its fields is some other event.
    if (type.size != variable_size &&
        !is_well_formed(slot.kind, std::string(std::min<std::size_t>(type.size, 256), '\0')))
      slot.kind = unknown_kind;
    if (type.id == block_marker_id || type.id == block_process_id) {
      slot.form = Form::framing;
    } else if (type.size != variable_size) {
      slot.form = Form::fixed;
    } else {
      slot.form = slot.kind == kind_of<Ipe> ? Form::ipe : Form::variable;
    }
  }
}

// Since 9.6, GHC states a length that is one more than what it writes.
std::size_t EventLayout::true_ipe_size(std::string_view payload, std::size_t stated) {
  WireReader in(payload.substr(0, stated));
  const std::size_t available = in.rest().size();
  Ipe event;
  read_event(in, event);
  return in.ok() && available - in.rest().size() + 1 == stated ? stated - 1 : stated;
}

}  // namespace evtool
