// A gate's result for a CI system's list of tests: a case for each row of the table `limits`.
#include <algorithm>

#include "base/text.hpp"
#include "output/human.hpp"

namespace evtool::output {

using namespace model;

namespace {

struct TestCase {
  std::string name;
  std::string problem;  // `failure`, `error` or nothing.
  std::string message;
};

std::vector<TestCase> test_cases(const Report& report) {
  std::vector<TestCase> cases;
  const Metric* allowed = report.metric("partial_allowed");
  if (!report.complete && (allowed == nullptr || allowed->value.value() != Cell::Value(true)))
    cases.push_back({"the log is whole", "error", std::string(partial_notice)});
  const Table* limits = report.table("limits");
  if (limits == nullptr) return cases;
  for (const Row& row : limits->rows) {
    const auto text = [&](std::string_view key) {
      return human_cell(row[limits->column(key).value_or(0)], Unit::none);
    };
    const bool passed = row[limits->column("passed").value_or(0)].value() == Cell::Value(true);
    const std::string value = text("value");
    cases.push_back({fmt::format("{} {} {}", text("name"), text("bound"), text("limit")),
                     passed ? "" : "failure",
                     value.empty() ? text("detail") : value + ": " + text("detail")});
  }
  return cases;
}

}  // namespace

void render_junit(const Report& report, const RenderOptions& /*options*/, OutputBuffer& out) {
  const auto cases = test_cases(report);
  const std::string totals =
      fmt::format(R"(name="evtool {}" tests="{}" failures="{}" errors="{}")", report.name,
                  cases.size(), std::ranges::count(cases, "failure", &TestCase::problem),
                  std::ranges::count(cases, "error", &TestCase::problem));
  out.put("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  out.put(fmt::format("<testsuites {0}>\n  <testsuite {0}>\n", totals));
  for (const TestCase& one : cases) {
    out.put(fmt::format("    <testcase classname=\"evtool.{}\" name=\"{}\">\n", report.name,
                        xml_text(one.name)));
    out.put(one.problem.empty()
                ? fmt::format("      <system-out>{}</system-out>\n", xml_text(one.message))
                : fmt::format("      <{0} message=\"{1}\">{1}</{0}>\n", one.problem,
                              xml_text(one.message)));
    out.put("    </testcase>\n");
  }
  out.put("  </testsuite>\n</testsuites>\n");
}

}  // namespace evtool::output
