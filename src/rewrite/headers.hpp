// One header for events that came under several.
#pragma once

#include "query/scan_result.hpp"

namespace evtool {

// Adds the scanned log's event types. Throws Error if they cannot share a header.
void unite_headers(Header& united, const ScanResult& scanned);

}  // namespace evtool
