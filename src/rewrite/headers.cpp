#include "rewrite/headers.hpp"

#include "evtool/error.hpp"
#include "evtool/events.hpp"

namespace evtool::rewrite {

// A layout grows at its end, so the longest holds the others.
void unite_headers(Header& united, const query::ScanResult& scanned) {
  for (const Header& header : scanned.headers) {
    const bool clashes = united.find(200) != nullptr && header.find(200) != nullptr &&
                         WortmannEvent::applies(united, {}) != WortmannEvent::applies(header, {});
    if (clashes)
      throw Error(scanned.log_name +
                  ": a profiling branch and the non-moving collector use the same event ids, so "
                  "their logs cannot be combined");
    for (const EventType& type : header.types) {
      if (united.declare(type)) continue;
      u16& size = std::ranges::find(united.types, type.id, &EventType::id)->size;
      size = std::max(size, type.size);
    }
  }
  // The renumberer writes the usual stop codes, which this declaration announces.
  if (united.find(UserMarker::info.id) != nullptr)
    united.declare(declaration(kind_of<HackBugT9003>));
}

}  // namespace evtool::rewrite
