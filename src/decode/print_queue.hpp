// Formats events on worker threads and writes them in order. Formatting costs several times what
// reading and sorting do, and batches are independent.
#pragma once

#include "base/pipeline.hpp"

#include "decode/event_printer.hpp"
#include "evtool/reader.hpp"

namespace evtool::decoding {

class PrintQueue {
 public:
  // `context` must not change while events are queued.
  PrintQueue(const PrintContext& context, ByteSink& sink) : context_(context), sink_(sink) {}

  void add(const RawEvent& event) {
    batch_->events.push_back(event);
    batch_->payloads.put(event.payload);
    if (batch_->events.size() == batch_events || batch_->payloads.size() >= batch_bytes)
        [[unlikely]]
      submit();
  }
  // Returns when all that was added is written.
  void flush();

  Diagnostics malformed;

 private:
  static constexpr std::size_t batch_events = 4096;
  static constexpr std::size_t batch_bytes = std::size_t{256} << 10;

  struct Batch {
    explicit Batch(const PrintContext& with) : context(with) {}
    void run();

    const PrintContext& context;
    std::vector<RawEvent> events;
    Buffer payloads;
    Buffer text;
    std::vector<RawEvent> malformed;
  };
  void submit();

  std::unique_ptr<Batch> write_oldest();

  const PrintContext& context_;
  ByteSink& sink_;
  std::unique_ptr<Batch> batch_ = std::make_unique<Batch>(context_);
  Pipeline<Batch> pipeline_;
};

}  // namespace evtool::decoding
