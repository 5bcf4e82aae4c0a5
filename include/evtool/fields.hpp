// The types that events are declared with. A field's type selects its wire form and its meaning.
// Views point into the payload they were decoded from and live no longer than it does.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace evtool {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

struct EventInfo {
  u16 id;
  std::string_view name;
  // A definition describes the run or names something that later events refer to, so no time
  // window drops it.
  bool definition = false;
};
inline constexpr bool is_definition = true;

// What a number stands for: ids are renumbered when logs are combined, and codes print as words.
enum class Role : u8 {
  number,
  address,
  timestamp,
  thread,
  cap,
  capset,
  stop_status,
  breakdown,
  activity,
  stack_state,
  frame,
  stack,
  string,
  binary,
  measure,
};

enum class Width : u8 { fixed, varint };  // Big-endian, or unsigned LEB128.

template <class Int, Role R, Width W = Width::fixed>
struct Number {
  constexpr Number(Int initial = 0) : value(initial) {}
  constexpr operator Int() const { return value; }
  Int value;
};

using ThreadId = Number<u32, Role::thread>;
using CapNo = Number<u16, Role::cap>;
using CapsetId = Number<u32, Role::capset>;
using Address = Number<u64, Role::address>;
using Varint = Number<u64, Role::number, Width::varint>;

// In evtool's own tables, id 0 means "none".
using FrameId = Number<u32, Role::frame, Width::varint>;
using StackId = Number<u32, Role::stack, Width::varint>;
using StringId = Number<u32, Role::string, Width::varint>;
using BinaryId = Number<u32, Role::binary, Width::varint>;

enum class Ending : u8 { until_nul, rest_as_text, rest_as_bytes };

template <Ending>
struct String : std::string_view {
  using std::string_view::string_view;
  constexpr String(std::string_view view) : std::string_view(view) {}
};
using CString = String<Ending::until_nul>;
using Text = String<Ending::rest_as_text>;
using Bytes = String<Ending::rest_as_bytes>;

enum class Count : u8 { one_byte, varint, rest };

template <class T, Count>
struct List : std::vector<T> {
  using std::vector<T>::vector;
};

// A `std::optional` field is a tail that later writers added.

inline constexpr u16 no_cap = 0xffff;

template <class... Ts>
struct TypeList {};

// Shapes that many events share.
struct NoFields {
  static constexpr void fields(auto& /*e*/, auto&& /*f*/) {}
};
struct ThreadField {
  ThreadId thread;
  static constexpr void fields(auto& e, auto&& f) { f("thread", e.thread); }
};
struct TextField {
  Text text;
  static constexpr void fields(auto& e, auto&& f) { f("text", e.text); }
};

}  // namespace evtool
