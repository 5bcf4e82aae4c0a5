#include "inspect/thread_lists.hpp"

#include <unordered_set>

#include "base/clock.hpp"
#include "rts/waits.hpp"

namespace evtool::inspect {

// A collection of a generation is one of all younger ones too.
std::uint32_t ThreadLists::collections_of(Word generation) const {
  const rts::Generations& generations = *process_.generations();
  std::uint32_t sum = 0;
  for (; generation < generations.count; ++generation)
    sum += generations.collections(process_.memory, generation);
  return sum;
}

void ThreadLists::drop_changed() {
  for (Word index = 0; index < read_at_.size(); ++index) {
    if (read_at_[index] == collections_of(index) &&
        !process_.generations()->is_being_collected(process_.memory, index))
      continue;
    lists_[index].clear();
    read_at_[index].reset();
  }
}

bool ThreadLists::update() {
  const rts::Generations& generations = *process_.generations();
  lists_.resize(generations.count + 1);
  read_at_.resize(generations.count);
  drop_changed();
  for (Word index = 0; index < generations.count; ++index) {
    if (!extend(lists_[index],
                rts::load(process_.memory, generations.at(index) + rts::generation::threads)))
      return false;
    read_at_[index] = collections_of(index);
  }
  return read_private_lists();
}

bool ThreadLists::extend(std::vector<Word>& list, Word head) {
  target::RemoteMemory& memory = process_.memory;
  const rts::RuntimeLayout& layout = process_.layout();
  const Word end = process_.generations()->end_of_queue;
  std::vector<Word> added;
  for (; head != end && (list.empty() || head != list.back());
       head = rts::load(memory, head + layout.tso.global_link)) {
    // Comparing with the thread at half the distance finds any cycle.
    if (rts::closure_type(memory, head) != rts::tso ||
        (!added.empty() && head == added[added.size() / 2]))
      return false;
    added.push_back(head);
    if (rts::is_plain_fork(memory, layout, head) && !rts::is_finished(memory, layout, head))
      first_forked_id_ = std::min(first_forked_id_, rts::load_u32(memory, head + layout.tso.id));
  }
  if (head == end) list.clear();
  list.insert(list.end(), added.rbegin(), added.rend());
  return true;
}

bool ThreadLists::read_private_lists() {
  target::RemoteMemory& memory = process_.memory;
  const auto is_head = [&](Word variable) { return rts::may_head_private_list(memory, variable); };
  if (const std::uint64_t now = now_ns();
      heads_found_ns_ == 0 || now - heads_found_ns_ > second_ns) {
    heads_found_ns_ = now;
    for (Word at = process_.variables().low; at < process_.variables().high; at += rts::word_size) {
      if (is_head(at) && std::ranges::count(private_heads_, at) == 0) private_heads_.push_back(at);
    }
  }
  lists_.back().clear();
  if (private_heads_.empty()) return true;
  std::unordered_set<Word> seen;
  for (const std::vector<Word>& list : lists_) seen.insert(list.begin(), list.end());
  for (const Word variable : private_heads_) {
    std::vector<Word> list;
    // Other variables may point to a thread that has gone, and lead nowhere.
    if (!is_head(variable) || !extend(list, rts::load(memory, variable))) continue;
    std::ranges::copy_if(list, std::back_inserter(lists_.back()),
                         [&](Word thread) { return seen.insert(thread).second; });
  }
  return true;
}

}  // namespace evtool::inspect
