#include "record/outside/outside_link.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"

namespace evtool::record {

OutsideLink::OutsideLink(std::unique_ptr<OutsideSampler> sampler, u64 attached_ns, Context& context,
                         ProcessWriters& out, HeapLink* heap)
    : sampler_(std::move(sampler)),
      context_(context),
      out_(out),
      heap_(heap),
      periods_(out.samples, context.sampling.event.period, 0, context.sampling.finds_kernel_time()),
      attached_ns_(attached_ns) {}

void OutsideLink::apply_sampling() {
  if (sampler_) sampler_->set_sampling(context_.sampling.on);
  read();
  periods_.forget_clocks();
}

void OutsideLink::read() {
  if (!sampler_) return;
  const bool has_left = sampler_->tracer().has_left();
  for (auto& any : sampler_->messages().take_all())
    std::visit([&](auto& found) { on(found); }, any);
  if (!has_left) return;
  if (!sampler_->tracer().failure().empty())
    on(message::Lack{"further stacks or GC records", sampler_->tracer().failure()});
  sampler_.reset();
  left_ns_ = now_ns();
}

void OutsideLink::leave() {
  if (!sampler_) return;
  has_left_by_choice_ = is_tracing();
  sampler_->leave();
  read();
}

void OutsideLink::come_back() {
  if (!std::exchange(has_left_by_choice_, false)) return;
  try {
    sampler_ = std::make_unique<OutsideSampler>(out_.log.identity().pid,
                                                OutsideSampler::Moment::running, context_);
    attached_ns_ = now_ns();
    left_ns_ = ~u64{0};
  } catch (const Error& error) {
    on(message::Lack{"further stacks or GC records", error.what()});
  }
}

void OutsideLink::on(const message::Sample& found) {
  periods_.add(found.raw, found.stack, found.clock, 0);
}

void OutsideLink::on(const message::ThreadBegan& found) { periods_.begin_thread(found.thread, {}); }

void OutsideLink::on(const message::ThreadEnded& found) {
  periods_.end_thread(found.thread, found.time_ns, found.clock);
  exit_clock_ = found.process_clock;
}

void OutsideLink::skip_collections_to(u32 number) {
  if (last_collection_ && number != *last_collection_)
    out_.log.write_loss(now_ns(), Loss{0, number - *last_collection_, 0});
  last_collection_ = number;
}

// A running program may collect again before it is watched. That is no loss, as its recording
// begins with the first collection that is seen.
void OutsideLink::on(const message::EarlierCollections& found) {
  if (found.is_from_start || last_collection_) skip_collections_to(found.count);
}

void OutsideLink::on(const message::Collection& found) {
  skip_collections_to(found.number - 1);
  last_collection_ = found.number;
  out_.write_collection(found.end_ns, found.details);
}

void OutsideLink::on(const message::LastDump& found) {
  out_.write_dump(found.dump, terminated_reason);
}

void OutsideLink::on(const message::Throttles& found) {
  out_.log.write_throttles(now_ns(), found.count);
}

void OutsideLink::on(const message::Lack& found) {
  context_.log.note(
      fmt::format("no {} for {}: {}", found.what, out_.log.identity().name(), found.why));
}

}  // namespace evtool::record
