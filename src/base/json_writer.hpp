// Streaming JSON. The writer places commas; the caller balances the brackets.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <utility>

#include "base/escape.hpp"

namespace evtool {

class JsonWriter {
 public:
  explicit JsonWriter(Buffer& out) : out_(out) {}

  JsonWriter& open(char bracket) {
    separate();
    out_.put(bracket);
    first_ = true;
    return *this;
  }
  JsonWriter& close(char bracket) {
    out_.put(bracket);
    first_ = false;
    return *this;
  }
  JsonWriter& key(std::string_view name) {
    value(name);
    out_.put(':');
    first_ = true;
    return *this;
  }
  // Starts the next item on a new line, so that a file can be read and diffed.
  JsonWriter& line(std::size_t indent) {
    indent_ = indent;
    return *this;
  }

  JsonWriter& value(std::string_view text) {
    separate();
    put_json_string(out_, text);
    return *this;
  }
  template <std::integral Int>
  JsonWriter& value(Int number) {
    if constexpr (std::is_same_v<Int, bool>) {
      return raw(number ? "true" : "false");
    } else {
      return raw(fmt::format_int(number).c_str());
    }
  }
  JsonWriter& value(double number) {
    return std::isfinite(number) ? raw(fmt::format("{}", number)) : null();
  }
  JsonWriter& null() { return raw("null"); }
  // `json` must be one whole value.
  JsonWriter& raw(std::string_view json) {
    separate();
    out_.put(json);
    return *this;
  }

  JsonWriter& member(std::string_view name, const auto& item) { return key(name).value(item); }
  JsonWriter& array(const auto& items) {
    open('[');
    for (const auto& item : items) value(item);
    return close(']');
  }

 private:
  static constexpr std::size_t same_line = ~std::size_t{0};

  void separate() {
    if (!first_) out_.put(',');
    first_ = false;
    if (indent_ == same_line) return;
    out_.put('\n');
    out_.put(std::string(std::exchange(indent_, same_line), ' '));
  }

  Buffer& out_;
  bool first_ = true;
  std::size_t indent_ = same_line;
};

}  // namespace evtool
