// One HTML file with its code and data inside. web/types.js describes the data.
#pragma once

#include "model/flame.hpp"
#include "output/page/timeline_sketch.hpp"
#include "output/render.hpp"

namespace evtool::output {

struct PageContent {
  std::string title;
  std::string baseline;  // Its name, if there is one.
  bool baseline_is_partial = false;
  std::string window;   // The options that narrow the whole page, as the user gave them.
  std::string filters;  // Those that narrow the samples.
  std::vector<std::string> warnings;  // What is wrong with the log.
  std::vector<model::Report> reports;
  TimelineSketch timeline;
  std::vector<model::Flame> flames;
};

void write_page(const PageContent& content, OutputBuffer& out);

// Text from a log, without control codes and at most `width` wide.
std::string page_text(std::string_view text, std::size_t width);

// Made from the files in web/ at build time. The data goes between the two.
extern const char* const page_before_data;
extern const char* const page_after_data;

}  // namespace evtool::output
