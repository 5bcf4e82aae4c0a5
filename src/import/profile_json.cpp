// .prof files from `+RTS -pj`. They are read as a stream of tokens, as a document in memory would
// take many times the file's size.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/escape.hpp"
#include "base/interner.hpp"
#include "base/plain_text.hpp"
#include "base/text.hpp"
#include "import/import.hpp"
#include "import/importers.hpp"
#include "import/words.hpp"

namespace evtool::import {
namespace {

class ProfileJsonReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  ProfileJsonReader(std::string file, std::string_view text, Imported& imported)
      : file_(std::move(file)),
        text_(text),
        imported_(imported),
        tree_(imported.profile.emplace()) {}

  void finish() {
    if (tree_.nodes.empty()) throw Error(file_ + ": the JSON has no \"profile\"");
    for (CostCentreTree::Node& node : tree_.nodes) {
      const auto centre = centres_.find(node.centre);
      if (centre == centres_.end())
        throw Error(fmt::format("{}: \"cost_centres\" lacks the id {}", file_, node.centre));
      node.centre = centre->second;
    }
  }

  bool start_object(std::size_t /*size*/) override {
    const Open above = open_.empty() ? Open{} : open_.back();
    Open next{Within::other, above.index};
    if (open_.empty()) {
      next.within = Within::document;
    } else if (above.within == Within::centres) {
      next = {Within::centre, static_cast<u32>(tree_.centres.size())};
      tree_.centres.emplace_back();
    } else if (above.within == Within::children ||
               (above.within == Within::document && key_ == "profile" && tree_.nodes.empty())) {
      next = {Within::node, static_cast<u32>(tree_.nodes.size())};
      tree_.nodes.push_back({above.index});
    }
    open_.push_back(next);
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    const Within next = is(Within::document, "cost_centres") ? Within::centres
                        : is(Within::document, "arguments")  ? Within::arguments
                        : is(Within::node, "children")       ? Within::children
                                                             : Within::other;
    open_.push_back({next, open_.empty() ? 0 : open_.back().index});
    return true;
  }
  bool end_object() override {
    open_.pop_back();
    return true;
  }
  bool end_array() override { return end_object(); }
  bool key(string_t& name) override {
    key_ = name;
    return true;
  }

  bool string(string_t& text) override {
    if (is(Within::centre, "label")) tree_.centres.back().label = text;
    if (is(Within::centre, "module")) tree_.centres.back().module = text;
    if (is(Within::centre, "src_loc")) tree_.centres.back().location = text;
    if (is(Within::arguments, "arguments")) imported_.command.push_back(text);
    return true;
  }
  bool number_unsigned(number_unsigned_t number) override {
    const auto figure = static_cast<Figure>(number);
    if (is(Within::document, "tick_interval")) tree_.tick_ns = whole(1000 * figure);
    if (is(Within::centre, "id")) centres_[static_cast<u32>(number)] = open_.back().index;
    if (is(Within::node, "id")) tree_.nodes[open_.back().index].centre = static_cast<u32>(number);
    if (is(Within::node, "ticks")) tree_.nodes[open_.back().index].ticks = whole(figure);
    if (is(Within::node, "alloc")) tree_.nodes[open_.back().index].bytes = whole(figure);
    return true;
  }
  bool number_integer(number_integer_t /*number*/) override { return true; }
  bool number_float(number_float_t /*number*/, const string_t& /*text*/) override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool null() override { return true; }
  bool binary(binary_t& /*bytes*/) override { return true; }

  bool parse_error(std::size_t offset, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    const auto lines =
        std::ranges::count(text_.substr(0, std::min(offset, text_.size()) - 1), '\n');
    throw LinePlace{file_, static_cast<u64>(lines) + 1}.error(
        offset >= text_.size() ? "the JSON is cut short"
                               : "the JSON is not valid at " + shorten(printable(token), 40));
  }

 private:
  enum class Within : u8 { other, document, arguments, centres, centre, node, children };
  struct Open {
    Within within = Within::other;
    u32 index = 0;  // Of the centre or the node.
  };

  [[nodiscard]] bool is(Within within, std::string_view name) const {
    return !open_.empty() && open_.back().within == within && key_ == name;
  }

  std::string file_;
  std::string_view text_;
  Imported& imported_;
  CostCentreTree& tree_;
  std::vector<Open> open_;
  std::string key_;
  IntMap<u32> centres_;  // By the file's id.
};

}  // namespace

bool is_profile_json(std::string_view head) {
  return head.starts_with('{') && contains(head, "\"cost_centres\"");
}

void read_profile_json(ByteSource& text, Imported& imported) {
  const std::string json = evtool::read_text(text, text.name(), largest_text);
  ProfileJsonReader reader(text.name(), json, imported);
  nlohmann::json::sax_parse(json, &reader);
  reader.finish();
}

}  // namespace evtool::import
