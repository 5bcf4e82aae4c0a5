#include "query/log.hpp"

#include "base/errors.hpp"
#include "base/replay.hpp"
#include "evtool/writer.hpp"
#include "import/import.hpp"
#include "query/scan.hpp"
#include "query/survey.hpp"

namespace evtool::query {

namespace {

struct TemporaryLog final : ByteSink {
  void write(std::string_view bytes) override {
    write_all(file.get(), bytes, "a working file in TMPDIR");
    size += bytes.size();
  }
  Input read_as(const std::string& name) { return {name, std::move(file), size}; }

  Fd file = temporary_file();
  u64 size = 0;
};

}  // namespace

Log Log::from_text(Input text, Selection selection) {
  TemporaryLog events;
  import::Imported imported = import::read_text(text, events);
  Log log(events.read_as(text.name()), std::move(selection));
  log.text_ = std::move(text);
  log.has_text_ = true;
  log.set_imported(std::move(imported));
  return log;
}

Log Log::from_folder(const std::string& folder, Selection selection) {
  TemporaryLog events;
  Writer(events, standard_header()).finish();
  Log log(events.read_as(folder), std::move(selection));
  import::Imported imported;
  imported.has_timings = true;
  log.set_imported(std::move(imported));
  return log;
}

void Log::set_imported(import::Imported imported) {
  const bool has_window = !selection_.from.empty() || !selection_.to.empty();
  if (!imported.is_empty() &&
      (!selection_.process.empty() || (has_window && !imported.has_clock())))
    throw UsageError("--from, --to and --process need a log; " + name_ + " is " +
                     imported.description() + ", with no clock and no processes");
  imported_ = std::make_shared<const import::Imported>(std::move(imported));
}

Input& Log::input() {
  if (!input_ && imported_) {
    TemporaryLog events;
    events.write(closed_events_);
    return input_.emplace(events.read_as(name_));
  }
  Input& input = input_ ? *input_ : input_.emplace(name_, progress_);
  if (is_kept_) input.make_seekable();
  return input;
}

Input* Log::text() {
  if (!has_text_) return nullptr;
  return text_ ? &*text_ : &text_.emplace(name_);
}

void Log::keep() {
  is_kept_ = true;
  if (!index_) index_ = std::make_shared<BlockIndex>();
  input().make_seekable();
}

void Log::close() {
  if (text_ && text_->can_reopen()) text_.reset();
  if (!input_ || !(imported_ || input_->can_reopen())) return;
  if (imported_) closed_events_ = read_up_to(*input_->stream(), input_->size());
  input_.reset();
  index_.reset();
}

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
  if (imported_) return false;
  try {
    return Framer(memory_source(input().head())).layout().declares(block_process_id);
  } catch (const Error&) {
    return true;  // The survey reads further, and reports the fault properly.
  }
}

}  // namespace evtool::query
