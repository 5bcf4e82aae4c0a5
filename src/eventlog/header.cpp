#include "evtool/header.hpp"

#include <algorithm>

#include "eventlog/layout.hpp"

namespace evtool {

const EventType* Header::find(u16 id) const {
  const auto found = std::ranges::find(types, id, &EventType::id);
  return found == types.end() ? nullptr : &*found;
}

bool Header::declare(const EventType& type) {
  if (find(type.id) != nullptr) return false;
  types.push_back(type);
  return true;
}

std::string Header::encode() const {
  std::string bytes(header_magic);
  WireWriter out(bytes);
  for (const EventType& type : types) {
    out.write(CString("etb"));
    out.write(type.id);
    out.write(type.size);
    for (const std::string* text : {&type.description, &type.extension}) {
      out.write(static_cast<u32>(text->size()));
      bytes += *text;
    }
    out.write(CString("ete"));
  }
  return bytes + "hetehdredatb";
}

}  // namespace evtool
