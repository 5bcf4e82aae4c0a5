// One HTML file with its code and data inside. web/types.js describes the data.
#pragma once

#include "model/flame.hpp"
#include "output/page/timeline_sketch.hpp"
#include "output/render.hpp"

namespace evtool::output {

struct PageContent {
  std::string title;
  std::string baseline;  // Its name, if there is one.
  std::vector<model::Report> reports;
  TimelineSketch timeline;
  std::optional<model::Flame> flame;
};

void write_page(const PageContent& content, OutputBuffer& out);

// Text from a log, without control codes and at most `width` wide.
std::string page_text(std::string_view text, std::size_t width);

// Made from the files in web/ at build time. The data goes between the two.
extern const char* const page_before_data;
extern const char* const page_after_data;

}  // namespace evtool::output
