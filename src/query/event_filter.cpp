#include "query/event_filter.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "base/errors.hpp"

namespace evtool::query {
namespace {

struct Contents {
  template <class Int, Role R, Width W>
  void add(Number<Int, R, W> number) {
    if constexpr (R == Role::thread) thread = thread ? thread : number.value;
  }
  template <Ending E>
  void add(String<E> text) {
    texts.push_back(text);
  }
  template <class T, Count C>
  void add(const List<T, C>& items) {
    for (const T& item : items) add(item);
  }
  void add(const auto& /*other*/) {}

  std::optional<u32> thread;
  std::vector<std::string_view> texts;
};

Contents contents_of(const RawEvent& event) {
  using Gather = void (*)(std::string_view, Contents&);
  static constexpr auto gatherers =
      table_by_kind(Gather{}, []<class E>(std::type_identity<E>) -> Gather {
        return [](std::string_view payload, Contents& found) {
          if (const auto typed = decode<E>(payload))
            E::fields(*typed, [&](auto, const auto& field) { found.add(field); });
        };
      });
  Contents contents;
  if (event.kind != unknown_kind) gatherers[event.kind](event.payload, contents);
  return contents;
}

std::vector<u32> numbers(const std::vector<std::string>& texts, std::string_view option,
                         bool allow_none) {
  std::vector<u32> all;
  for (const std::string& text : texts) {
    const auto number = allow_none && text == "none" ? no_cap : parse_integer<u32>(text);
    if (!number)
      throw UsageError(fmt::format("{} takes numbers{}, not \"{}\"", option,
                                   allow_none ? " or `none`" : "", text));
    all.push_back(*number);
  }
  return all;
}

bool listed(const std::vector<u32>& list, u32 value) {
  return list.empty() || std::ranges::count(list, value) != 0;
}

}  // namespace

EventFilter::EventFilter(const EventCriteria& criteria, const FrameTable* frames)
    : caps_(numbers(criteria.caps, "--cap", true)),
      threads_(numbers(criteria.threads, "--thread", false)),
      text_(criteria.text),
      frames_(frames),
      allows_all_(criteria.types.empty() && caps_.empty() && threads_.empty() && !text_) {
  if (criteria.types.empty()) kinds_.set();
  for (const std::string& type : criteria.types) {
    const std::string lower = lowercase(type);
    const char* glob = lower.c_str() + (lower.starts_with("event_") ? 6 : 0);
    bool matched = false;
    for (std::size_t kind = 0; kind < event_infos.size(); ++kind) {
      if (fnmatch(glob, std::string(event_infos[kind].name).c_str(), 0) == 0)
        matched = kinds_[kind] = true;
    }
    if (!matched)
      throw UsageError(fmt::format(
          "no event type is called \"{}\"; `evtool info --top 0` lists a log's types", type));
  }
}

bool EventFilter::test(const RawEvent& event) {
  if (event.kind == kind_of<RunThread>) running_[event.cap] = WireReader(event.payload).get<u32>();
  if (!kinds_[event.kind] || !listed(caps_, event.cap)) return false;
  if (threads_.empty() && !text_) return true;
  Contents contents = contents_of(event);
  if (event.kind == kind_of<UserMsg> || event.kind == kind_of<UserMarker> ||
      event.kind == kind_of<UserBinaryMsg>)
    contents.thread = running_[event.cap];
  if (!threads_.empty() && !(contents.thread && listed(threads_, *contents.thread))) return false;
  if (!text_) return true;
  // A weighted sample begins with the fields of a plain one.
  const bool is_sample = event.kind == kind_of<Sample> || event.kind == kind_of<WeightedSample>;
  if (const auto sample =
          is_sample && frames_ != nullptr ? decode<Sample>(event.payload) : std::nullopt) {
    const FrameInfo info = frames_->frame(sample->frame);
    contents.texts = {info.function, info.file};
  }
  return std::ranges::any_of(contents.texts,
                             [&](std::string_view text) { return text_->matches(text); });
}

}  // namespace evtool::query
