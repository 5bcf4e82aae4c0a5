// The cost centres and info tables that a log defines. Look them up after the whole log is read.
#pragma once

#include "base/interner.hpp"
#include "evtool/events.hpp"

namespace evtool::query {

class ProgramNames {
 public:
  struct Entry {
    std::string_view label;
    std::string_view module;
    std::string_view location;
    std::string_view description;  // Of an info table: its type, or else its own name.
  };

  void on(const RawEvent& /*raw*/, const HeapProfCostCentre& e) {
    cost_centres_[e.cost_centre] = store(e.label, e.module, e.location, "");
  }
  void on(const RawEvent& /*raw*/, const Ipe& e) {
    info_tables_[e.info_table] =
        store(e.label, e.module, e.location, e.type_name.empty() ? e.table_name : e.type_name);
  }

  [[nodiscard]] std::optional<Entry> cost_centre(u32 id) const { return find(cost_centres_, id); }
  [[nodiscard]] std::optional<Entry> info_table(u64 key) const { return find(info_tables_, key); }

 private:
  using Stored = std::array<u32, 4>;

  Stored store(std::string_view label, std::string_view module, std::string_view location,
               std::string_view description) {
    return {texts_.intern(label), texts_.intern(module), texts_.intern(location),
            texts_.intern(description)};
  }
  [[nodiscard]] std::optional<Entry> find(const IntMap<Stored>& table, u64 key) const {
    const auto found = table.find(key);
    if (found == table.end()) return std::nullopt;
    const Stored& ids = found->second;
    return Entry{texts_[ids[0]], texts_[ids[1]], texts_[ids[2]], texts_[ids[3]]};
  }

  IntMap<Stored> cost_centres_;
  IntMap<Stored> info_tables_;
  Interner texts_;
};

// A cost-centre stack as a string that can be interned, and back.
inline std::string_view packed_ids(const CostCentreStack& stack) {
  return {reinterpret_cast<const char*>(stack.data()), stack.size() * sizeof(u32)};
}
inline std::vector<u32> unpacked_ids(std::string_view packed) {
  std::vector<u32> ids(packed.size() / sizeof(u32));
  packed.copy(reinterpret_cast<char*>(ids.data()), ids.size() * sizeof(u32));
  return ids;
}

}  // namespace evtool::query
