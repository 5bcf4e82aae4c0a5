#include "query/log.hpp"

#include "evtool/error.hpp"
#include "query/scan.hpp"
#include "query/survey.hpp"

namespace evtool::query {

const Survey& Log::survey() {
  if (!survey_) {
    keep();
    Survey survey;
    survey.finish(scan(LogView(*this), survey));
    survey_ = std::make_shared<const Survey>(std::move(survey));
  }
  return *survey_;
}

bool Log::may_have_processes() {
  try {
    return Framer(memory_source(input_.head())).layout().declares(block_process_id);
  } catch (const Error&) {
    return true;  // The survey reads further, and reports the fault properly.
  }
}

}  // namespace evtool::query
