// A log's table of event types. The format has no version number: layouts follow from this table.
#pragma once

#include <string>
#include <vector>

#include "evtool/fields.hpp"

namespace evtool {

inline constexpr u16 variable_size = 0xffff;

struct EventType {
  u16 id = 0;
  u16 size = 0;  // Of the payload, or `variable_size`.
  std::string description;
  std::string extension;
  bool operator==(const EventType&) const = default;
};

struct Header {
  std::vector<EventType> types;

  [[nodiscard]] const EventType* find(u16 id) const;
  // Adds `type` unless its id is declared already. Returns whether it did.
  bool declare(const EventType& type);
  // From `hdrb` to `datb`.
  [[nodiscard]] std::string encode() const;
  bool operator==(const Header&) const = default;
};

}  // namespace evtool
