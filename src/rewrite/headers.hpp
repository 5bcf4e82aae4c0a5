// One header for events that came under several.
#pragma once

#include "query/scan_result.hpp"

namespace evtool::rewrite {

// Adds the scanned log's event types. Throws Error if they cannot share a header.
void unite_headers(Header& united, const query::ScanResult& scanned);

}  // namespace evtool::rewrite
