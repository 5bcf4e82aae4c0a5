// One report, several renderings.
#pragma once

#include <optional>

#include "base/json_writer.hpp"
#include "evtool/stream.hpp"
#include "model/report.hpp"

namespace evtool::output {

struct RenderOptions {
  std::optional<std::size_t> top;  // Rows of each table; 0 for all.
  std::string table;               // Only this table; `summary` for the metrics.
  bool all_tables = false;
  bool colour = false;
  std::optional<std::size_t> terminal_width;
};

// Collects text and hands it to a sink in large pieces.
class OutputBuffer : public Buffer {
 public:
  explicit OutputBuffer(ByteSink& sink) : sink_(sink) {}
  void flush_if_full() {
    if (size() >= (std::size_t{128} << 10)) flush();
  }
  void flush() {
    sink_.write(view());
    truncate(0);
  }
  // For much text at once, which is not worth copying.
  void write_through(std::string_view text) {
    flush();
    sink_.write(text);
  }

 private:
  ByteSink& sink_;
};

void render_text(const model::Report& report, const RenderOptions& options, OutputBuffer& out);
void render_markdown(const model::Report& report, const RenderOptions& options, OutputBuffer& out);
void render_json(const model::Report& report, const RenderOptions& options, OutputBuffer& out);
void render_csv(const model::Report& report, const RenderOptions& options, OutputBuffer& out);
// Only for the report of a gate.
void render_junit(const model::Report& report, const RenderOptions& options, OutputBuffer& out);

void write_cell(JsonWriter& json, const model::Cell& cell);

}  // namespace evtool::output
