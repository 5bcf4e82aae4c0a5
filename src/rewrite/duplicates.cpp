#include "rewrite/duplicates.hpp"

#include "eventlog/definitions.hpp"

namespace evtool::rewrite {

void DuplicateFilter::begin_piece(std::size_t index) {
  index_ = index;
  covered_until_ns_ = index == 0 ? 0 : run_.pieces[index - 1]->until_ns.value_or(0);
}

bool DuplicateFilter::is_new(const RawEvent& event) {
  const Piece& piece = *run_.pieces[index_];
  const bool is_last = index_ + 1 == run_.pieces.size();
  if (event.process == 0 && event.kind == kind_of<Excerpt>) return index_ == 0;
  if (event.process == 0 && event.kind == kind_of<ExcerptEnd>) return is_last;
  if (defines_table_entry(event.kind)) return true;
  // `cut` moved such a definition back to the piece's end. The next piece has its true time.
  if (!is_last && may_come_late(event.kind) && piece.until_ns &&
      event.time_ns + 1 >= *piece.until_ns)
    return false;
  if (lifetime_of(event) != Lifetime::none || event.kind == kind_of<Loss>)
    return is_new_definition(event);
  // Cut pieces may overlap. A rotated file may hold events from before its start, which reached
  // the recorder late and are in no other file.
  return event.time_ns < piece.from_ns || event.time_ns >= covered_until_ns_;
}

bool DuplicateFilter::is_new_definition(const RawEvent& event) {
  // The recorder gives these the time at which each file begins. Others keep their own.
  const bool is_retimed = event.kind == kind_of<Recording> || event.kind == kind_of<Process>;
  u64 hash = std::hash<std::string_view>()(event.payload);
  for (const u64 part :
       {pack(event.process, event.cap), u64{event.id}, is_retimed ? 0 : event.time_ns})
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 + part;
  return first_piece_.try_emplace(hash, index_).first->second == index_;
}

}  // namespace evtool::rewrite
