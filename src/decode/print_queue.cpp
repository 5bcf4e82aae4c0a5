#include "decode/print_queue.hpp"

#include "query/scan.hpp"

namespace evtool::decoding {

void PrintQueue::Batch::run() {
  const char* payload = payloads.view().data();
  for (RawEvent& event : events) {
    event.payload = {payload, event.payload.size()};
    payload += event.payload.size();
    if (!print_event(text, event, context)) malformed.push_back(event);
  }
}

std::unique_ptr<PrintQueue::Batch> PrintQueue::write_oldest() {
  auto batch = pipeline_.take();
  sink_.write(batch->text.view());
  for (const RawEvent& event : batch->malformed) query::note_malformed(malformed, event);
  batch->events.clear();
  batch->malformed.clear();
  batch->payloads.truncate(0);
  batch->text.truncate(0);
  return batch;
}

void PrintQueue::submit() {
  pipeline_.submit(std::move(batch_));
  batch_ = pipeline_.full() ? write_oldest() : std::make_unique<Batch>(context_);
}

void PrintQueue::flush() {
  pipeline_.submit(std::move(batch_));
  while (!pipeline_.empty()) batch_ = write_oldest();
}

}  // namespace evtool::decoding
