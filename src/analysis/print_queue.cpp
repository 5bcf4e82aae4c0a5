#include "analysis/print_queue.hpp"

#include "analysis/log.hpp"

namespace evtool {

void PrintQueue::Batch::print(const PrintContext& context) {
  const char* payload = payloads.view().data();
  for (RawEvent& event : events) {
    event.payload = {payload, event.payload.size()};
    payload += event.payload.size();
    if (!print_event(text, event, context)) malformed.push_back(event);
  }
}

std::unique_ptr<PrintQueue::Batch> PrintQueue::write(std::unique_ptr<Batch> batch) {
  sink_.write(batch->text.view());
  for (const RawEvent& event : batch->malformed)
    malformed.add(event.offset, malformed_message(event));
  batch->events.clear();
  batch->malformed.clear();
  batch->payloads.truncate(0);
  batch->text.truncate(0);
  return batch;
}

std::unique_ptr<PrintQueue::Batch> PrintQueue::write_oldest() {
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  job.done.get();
  return write(std::move(job.batch));
}

void PrintQueue::submit() {
  constexpr std::size_t most_jobs = 4;
  // With both policies, a batch is formatted here if no thread can be started.
  auto done = std::async(std::launch::async | std::launch::deferred, &Batch::print, batch_.get(),
                         std::cref(context_));
  jobs_.push_back({std::move(batch_), std::move(done)});
  batch_ = jobs_.size() < most_jobs ? std::make_unique<Batch>() : write_oldest();
}

void PrintQueue::flush() {
  while (!jobs_.empty()) write_oldest();
  batch_->print(context_);
  batch_ = write(std::move(batch_));
}

}  // namespace evtool
