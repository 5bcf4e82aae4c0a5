#include "agent/snapshot_policy.hpp"

#include "catch.hpp"

namespace evtool::agent {
namespace {

TEST_CASE("snapshots follow new heights of live data, within the memory that there is") {
  constexpr std::uint64_t mib = 1 << 20;
  SnapshotOrders orders{};
  SnapshotPolicy policy;
  const auto after = [&](std::uint64_t live_mib, bool is_major) {
    return policy.decide(orders, live_mib * mib, 2 * live_mib * mib, is_major);
  };
  CHECK(after(100, true) == SnapshotReason::none);
  orders.largest_heap_bytes = 1000 * mib;
  CHECK(after(100, true) == SnapshotReason::major_peak);
  CHECK(after(120, false) == SnapshotReason::none);
  CHECK(after(130, false) == SnapshotReason::minor_peak);
  CHECK(after(100, true) == SnapshotReason::none);
  CHECK(after(105, true) == SnapshotReason::major_peak);
  orders.is_requested = true;
  CHECK(after(10, false) == SnapshotReason::request);
  CHECK_FALSE(orders.is_requested);
  CHECK_FALSE(orders.was_short_of_memory);
  CHECK(after(600, true) == SnapshotReason::none);
  CHECK(orders.was_short_of_memory);
}

}  // namespace
}  // namespace evtool::agent
